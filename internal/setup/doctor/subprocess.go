package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/sys/netns"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const (
	networkCheck check = "network"
	trialCheck   check = "rehearsal"

	// TrialCommand is the hidden subcommand that calls TrialMain.
	TrialCommand = "rehearse"
	// cleanupTime is how long an interrupted trial gets to clean up.
	cleanupTime = 20 * time.Second
)

// trialOptions is passed to the trial's subprocess. The trial needs its own process because the model must share the
// agent's network namespace, and a running program cannot move into one.
type trialOptions struct {
	Self, Agent, Program string
	Limit                time.Duration
	// NoNamespace says why there is no namespace, if there is none.
	NoNamespace string
}

// runTrial runs an agent's trial in a network namespace, or without one if that fails.
func runTrial(ctx context.Context, o Options, name, program string, emit func(Finding)) {
	program, path := resolveShims(ctx, o.Limit, program)
	options := trialOptions{Self: o.Self, Agent: name, Program: program, Limit: o.Limit}
	// Some systems grant the namespace and then refuse its loopback.
	began, err := options.runInSubprocess(ctx, path, emit, func(cmd *exec.Cmd) error { return netns.Start(cmd, syscall.SIGTERM) })
	if !began {
		options.NoNamespace = err.Error()
		_, err = options.runInSubprocess(ctx, path, emit, (*exec.Cmd).Start)
	}
	if err != nil {
		emit(trialCheck.finding(Failed, "the test ended unexpectedly: %v", err).withFix("Run the doctor again. If this recurs, it is a bug in reanchor."))
	}
}

// runInSubprocess runs TrialMain in a subprocess, and forwards its findings. It fails if there are none.
func (o trialOptions) runInSubprocess(
	ctx context.Context, path string, emit func(Finding), start func(*exec.Cmd) error,
) (began bool, err error) {
	encoded, _ := json.Marshal(o) // strings and numbers always encode
	var stderr tailBuffer
	cmd := exec.CommandContext(ctx, o.Self, TrialCommand, string(encoded))
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), "PATH="+path), &stderr, cleanupTime
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = start(cmd)
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return false, failed.Err
	} else if err != nil {
		return false, err
	}
	for findings := json.NewDecoder(stdout); ; began = true {
		var f Finding
		if findings.Decode(&f) != nil {
			break
		}
		emit(f)
	}
	err = cmd.Wait()
	if err == nil && !began {
		err = errors.New("it could not start")
	}
	if err != nil && stderr.String() != "" {
		err = errors.New(stderr.String())
	}
	return began, err
}

// TrialMain runs a trial with JSON-encoded options, and writes each finding as a line of JSON.
func TrialMain(ctx context.Context, encoded string, out io.Writer) error {
	var o trialOptions
	if err := json.Unmarshal([]byte(encoded), &o); err != nil {
		return fmt.Errorf("only `reanchor doctor` runs this: %w", err)
	}
	network := networkCheck.finding(Warning, "no network namespace (%s): only its settings keep the agent offline", o.NoNamespace)
	if o.NoNamespace == "" {
		if err := netns.RaiseLoopback(); err != nil {
			return fmt.Errorf("cannot bring up loopback: %w", err)
		}
		network = networkCheck.finding(OK, "offline, in a network namespace")
	}
	emit := func(f Finding) {
		if ctx.Err() == nil {
			_ = json.NewEncoder(out).Encode(f) // If the reader is gone, SIGPIPE cancels ctx.
		}
	}
	emit(network)
	t := trial{trialOptions: o}
	if err := t.setUp(ctx); err != nil {
		emit(trialCheck.finding(Failed, "cannot set it up: %v", err).withFix("Point TMPDIR at a writable directory with free space."))
	} else {
		t.runChecks(ctx, emit)
	}
	if err := t.cleanUp(); err != nil {
		emit(trialCheck.finding(Failed, "cannot clean up: %v", err).withFix("End those processes, and remove %s.", t.dir))
	}
	return nil
}

const (
	// pipeGrace is how long a program's leftover processes may keep its output open.
	pipeGrace = time.Second
	keptBytes = 1500
)

var errTimeout = errors.New("it did not finish")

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

type tailBuffer struct{ kept string }

func (t *tailBuffer) Write(p []byte) (int, error) {
	t.kept = text.Tail(t.kept+string(p), keptBytes)
	return len(p), nil
}

func (t *tailBuffer) String() string { return strings.TrimSpace(redact.Plain(t.kept)) }

// resolveShims returns the agent's real program, and a PATH on which it runs with any home. The trial cannot use a
// version manager's shim, which needs the user's home and may set the user's real API keys.
func resolveShims(ctx context.Context, limit time.Duration, program string) (resolved, path string) {
	path = os.Getenv("PATH")
	for _, helper := range []string{"git", "node"} {
		if shim, err := exec.LookPath(helper); err == nil {
			if resolved := shimTarget(ctx, limit, shim); resolved != shim {
				path = filepath.Dir(resolved) + string(filepath.ListSeparator) + path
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
			if resolved, err := runInOwnEnv(ctx, limit, manager, m.verb, filepath.Base(program)); err == nil && filepath.IsAbs(resolved) {
				return resolved
			}
		}
	}
	return program
}
