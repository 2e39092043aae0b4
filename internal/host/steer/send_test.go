package steer

import (
	"strings"
	"testing"

	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

func TestAnAgentWithAnOpenDialogIsNotSaidToBeWorking(t *testing.T) {
	var s state.State
	want := func(words string, events ...protocol.Event) {
		t.Helper()
		for _, e := range events {
			e.Session = "s"
			s.Apply(e)
		}
		if why, _ := whyWaiting(&s, &s); !strings.Contains(why, words) {
			t.Errorf("got %q, want %q in it", why, words)
		}
	}
	want("is working", event.Launched(&protocol.Launch{ID: "l", Agent: "claude"}), event.HostStarted(protocol.Process{ProcessID: protocol.ProcessID{PID: 1}}),
		event.SessionStarted(""), event.Of(protocol.TurnBegan))
	want("has a dialog open", event.DialogOpened("call", "Bash", "git push"))
	want("is working", event.CommandEnded("call", ""))
}
