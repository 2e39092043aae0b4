package supervisor

import (
	"syscall"
	"testing"

	"reanchor/internal/store/state"
	"reanchor/internal/testkit/storetest"
)

func TestAnAgentThatOutlivedItsHostIsEndedBeforeAResume(t *testing.T) {
	var s state.State
	var endedBy func() syscall.Signal
	s.AgentProcess, endedBy = storetest.StartSleeper(t)
	endStrayAgent(&s)
	if sig := endedBy(); sig != syscall.SIGHUP && sig != syscall.SIGTERM {
		t.Errorf("the agent got %v", sig)
	}
}
