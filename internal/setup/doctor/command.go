package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const (
	// pipeGrace is how long what a program left behind may keep its output open.
	pipeGrace = time.Second
	keptBytes = 1500
)

// errTimeout means that a step ran out of time.
var errTimeout = errors.New("it did not end")

// runInOwnEnv runs a program where we are, with the person's own environment.
func runInOwnEnv(ctx context.Context, limit time.Duration, program string, args ...string) (string, error) {
	return runCommand(ctx, limit, "", nil, program, args...)
}

// runCommand gives the end of what a program printed: on standard output, or on both if it failed.
func runCommand(ctx context.Context, limit time.Duration, dir string, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr tailBuffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, env, &stdout, &stderr, pipeGrace
	// A session of its own keeps it from the person's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("%w within %s", errTimeout, limit)
	}
	return strings.TrimSpace(stdout.String() + "\n" + stderr.String()), err
}

// tailBuffer keeps the end of what is written to it.
type tailBuffer struct{ kept string }

func (t *tailBuffer) Write(p []byte) (int, error) {
	t.kept = text.Tail(t.kept+string(p), keptBytes)
	return len(p), nil
}

func (t *tailBuffer) String() string { return strings.TrimSpace(redact.Plain(t.kept)) }

// resolveShims gives the agent's own program and a PATH on which it runs with any home. A version
// manager's shim finds its versions through the person's home, and may set their keys on the way,
// so the manager is asked beforehand.
func resolveShims(ctx context.Context, limit time.Duration, program string) (own, path string) {
	path = os.Getenv("PATH")
	for _, helper := range []string{"git", "node"} {
		if shim, err := exec.LookPath(helper); err == nil {
			if own := shimTarget(ctx, limit, shim); own != shim {
				path = filepath.Dir(own) + string(filepath.ListSeparator) + path
			}
		}
	}
	return shimTarget(ctx, limit, program), path
}

// shimTarget gives the program that a shim stands for, and any other program as it is.
func shimTarget(ctx context.Context, limit time.Duration, program string) string {
	target, _ := filepath.EvalSymlinks(program) // without one, the path alone tells
	if filepath.Base(filepath.Dir(program)) != "shims" && filepath.Base(target) != "volta-shim" {
		return program
	}
	for _, m := range []struct{ name, verb string }{
		{"mise", "which"}, {"asdf", "which"}, {"volta", "which"}, {"nodenv", "which"}, {"proto", "bin"},
	} {
		if !strings.Contains(program+target, m.name) {
			continue
		}
		// A manager that is not on PATH is what its shims link to, or is in the bin beside them.
		managers := []string{m.name, filepath.Join(filepath.Dir(target), m.name), filepath.Join(filepath.Dir(program), "..", "bin", m.name)}
		for _, manager := range managers {
			if own, err := runInOwnEnv(ctx, limit, manager, m.verb, filepath.Base(program)); err == nil && filepath.IsAbs(own) {
				return own
			}
		}
	}
	return program
}
