package process

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestAChildWhosePIDWasNeverReportedIsFoundByItsToken(t *testing.T) {
	start := func(token string) protocol.ProcessID {
		cmd := exec.Command("sleep", "600")
		cmd.Env = append(os.Environ(), spawn.TokenVariable+"="+token)
		fixture.Must(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		id, err := procs.Identify(cmd.Process.Pid)
		fixture.Must(t, err)
		return id
	}
	session, err := unix.Getsid(0)
	fixture.Must(t, err)
	since, token := time.Now(), t.TempDir()
	agent := start(token + "agent")
	command := start(token + "command")
	unrelated := start(token + "unrelated")
	EndAbandoned([]spawn.Child{
		{Token: token + "agent", Since: since, Session: session, IsAgent: true},
		{Token: token + "command", Since: since, Session: session},
		{Token: token + "never started", Since: since, Session: session},
	})
	if procs.Alive(agent) || procs.Alive(command) || !procs.Alive(unrelated) {
		t.Errorf("alive: agent %v, command %v, unrelated %v", procs.Alive(agent), procs.Alive(command), procs.Alive(unrelated))
	}
}
