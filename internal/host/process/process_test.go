package process

import (
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestSignallingTheJobSparesOurOwnCommandsAsTheyStart(t *testing.T) {
	agent := exec.Command("true")
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = agent.Wait() }() // Until then its pid is not reused.

	var over atomic.Bool
	var signalling sync.WaitGroup
	signalling.Go(func() {
		for !over.Load() {
			SignalHostedJob(agent.Process.Pid, syscall.SIGKILL)
		}
	})
	defer signalling.Wait()
	defer over.Store(true)
	for i := range 300 {
		notifier := exec.Command("true")
		notifier.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := notifier.Run(); err != nil {
			t.Fatalf("command %d: %v", i, err)
		}
	}
}
