package loop

import (
	"os"
	"os/exec"
	"syscall"

	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/spawn"
)

// sleepBlocker keeps the machine awake by running macOS's caffeinate.
type sleepBlocker struct {
	program string // empty on a system without it
	stop    func() // nil while the machine may sleep
}

// set returns an error only once, because it does not try again.
func (b *sleepBlocker) set(awake bool) error {
	switch {
	case awake && b.stop == nil && b.program != "":
		return b.start()
	case !awake && b.stop != nil:
		b.stop()
		b.stop = nil
	}
	return nil
}

func (b *sleepBlocker) start() error {
	cmd := exec.Command(b.program, procs.CaffeinateArgs(os.Getpid())...)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true} // Ctrl-C is meant for the agent.
	wait, err := spawn.Start(cmd)
	if err != nil {
		b.program = ""
		return err
	}
	b.stop = func() { _, _ = cmd.Process.Kill(), wait() }
	return nil
}
