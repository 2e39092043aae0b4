package subprocess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/text/redact"
)

const (
	exitTimedOut = 124
	// maxOutput bounds the reported output, which keeps its start and its end.
	maxOutput = 4 << 10
	// maxHeadOrTail is much larger, so that masking sees whole secrets.
	maxHeadOrTail = 64 << 10
	// pipeGrace is how long a leftover process may keep the output open.
	pipeGrace = time.Second

	// afterFirstLine holds the command back until its pid is known to the cleaner, which can then always find it.
	afterFirstLine = `read -r _ && exec /bin/sh -c "$1"`
)

type Task struct {
	Command, Dir, Input string
	Limit               time.Duration
}

// Result is how a task ended. Output is masked, plain and short.
type Result struct {
	Exit   int
	Output string
	// Unmasked has much more of the output. It must never be shown or stored.
	Unmasked string
}

// Run runs the task in a new session, and then kills what is left of that. The task ends too if we are killed.
func (t Task) Run(ctx context.Context) Result {
	ctx, cancel := context.WithTimeout(ctx, t.Limit)
	defer cancel()
	var output headTailBuffer
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", afterFirstLine, "/bin/sh", t.Command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.Dir, &output, &output
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, pipeGrace
	cmd.Cancel = func() error {
		procs.KillCommand(cmd.Process.Pid)
		return nil
	}
	err := runWithInput(cmd, "\n"+t.Input)
	if cmd.ProcessState == nil {
		return Result{Exit: 127, Output: fmt.Sprintf("cannot run it: %v", err)}
	}
	_ = cmd.Cancel() // Most often nothing is left.

	result := Result{cmd.ProcessState.ExitCode(), redact.Masked(redact.Plain(output.String()), maxOutput), output.String()}
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case status.Signaled() && errors.Is(ctx.Err(), context.DeadlineExceeded):
		result.Exit, result.Output = exitTimedOut, fmt.Sprintf("%s\n(killed at its time limit of %s)", result.Output, t.Limit)
	case status.Signaled():
		result.Exit = 128 + int(status.Signal())
	}
	return result
}

// runWithInput sends the input only once the start has returned.
func runWithInput(cmd *exec.Cmd, input string) error {
	defer spawn.Watch()()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	wait, err := spawn.Start(cmd)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.WriteString(stdin, input) // The command need not read it.
		_ = stdin.Close()
	}()
	return wait()
}

type headTailBuffer struct{ head, tail []byte }

func (b *headTailBuffer) Write(p []byte) (int, error) {
	n := min(len(p), maxHeadOrTail-len(b.head))
	b.head, b.tail = append(b.head, p[:n]...), append(b.tail, p[n:]...)
	b.tail = b.tail[max(len(b.tail)-maxHeadOrTail, 0):]
	return len(p), nil
}

func (b *headTailBuffer) String() string { return string(b.head) + string(b.tail) }
