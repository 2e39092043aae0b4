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
	// pipeGrace is how long a program's leftover processes may keep its output open.
	pipeGrace = time.Second
	keptBytes = 1500
)

var errTimeout = errors.New("it did not end")

// runInOwnEnv runs a program in our own directory and environment.
func runInOwnEnv(ctx context.Context, limit time.Duration, program string, args ...string) (string, error) {
	return runCommand(ctx, limit, "", nil, program, args...)
}

// runCommand returns the end of a program's standard output, and after a failure that of its standard error too.
func runCommand(ctx context.Context, limit time.Duration, dir string, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr tailBuffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, env, &stdout, &stderr, pipeGrace
	// A new session keeps it off the user's terminal.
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

// resolveShims returns the agent's real program, and a PATH on which it runs with any home. The trial cannot use a
// version manager's shim, which needs the user's home and may set the user's real API keys.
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

// shimTarget returns the program that a shim runs, or program itself if it is not a shim.
func shimTarget(ctx context.Context, limit time.Duration, program string) string {
	target, _ := filepath.EvalSymlinks(program) // After an error, only the path is examined.
	if filepath.Base(filepath.Dir(program)) != "shims" && filepath.Base(target) != "volta-shim" {
		return program
	}
	for _, m := range []struct{ name, verb string }{
		{"mise", "which"}, {"asdf", "which"}, {"volta", "which"}, {"nodenv", "which"}, {"proto", "bin"},
	} {
		if !strings.Contains(program+target, m.name) {
			continue
		}
		// The manager may be on PATH, next to the target of its shims, or in the bin directory beside them.
		managers := []string{m.name, filepath.Join(filepath.Dir(target), m.name), filepath.Join(filepath.Dir(program), "..", "bin", m.name)}
		for _, manager := range managers {
			if own, err := runInOwnEnv(ctx, limit, manager, m.verb, filepath.Base(program)); err == nil && filepath.IsAbs(own) {
				return own
			}
		}
	}
	return program
}
