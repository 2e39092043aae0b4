package fakeagent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// useTool runs a call unless a hook blocks it. A tool that the agent does not know does nothing.
func (c *conversation) useTool(ctx context.Context, call *call) {
	if reason := c.handle(event{kind: toolStarting, call: call}).block; reason != "" {
		c.add(message{Role: "user", Content: reason})
		return
	}
	switch {
	case call.background && call.command != "":
		c.running = append(c.running, c.startCommand(context.Background(), call))
	case call.command != "":
		c.startCommand(ctx, call).finish()
	case call.task != "":
		call.subagent = c.startSubagent(call.task)
	case call.Name == "update_goal":
		c.Goal = ""
	}
	result := call.output
	if call.exit != 0 {
		result += fmt.Sprint("\nProcess exited with code ", call.exit)
	}
	c.add(message{Role: "user", Content: result})
	c.handle(event{kind: toolEnded, call: call})
	c.reportBackgroundEnds()
}

// job is a command that has been started.
type job struct {
	call *call
	cmd  *exec.Cmd
	// output is a file, since a daemon would keep a pipe open.
	output *os.File
	done   chan struct{}
}

func (c *conversation) startCommand(ctx context.Context, call *call) *job {
	output, err := os.CreateTemp(c.dataFile(""), "output")
	must(err)
	j := &job{call, exec.CommandContext(ctx, "bash", "-c", call.command), output, make(chan struct{})}
	j.cmd.Env, j.cmd.Stdout, j.cmd.Stderr = append(os.Environ(), c.signature.CommandVar+"="+c.Session), output, output
	j.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	must(errors.Join(os.Remove(output.Name()), j.cmd.Start()))
	go func() {
		defer close(j.done)
		_ = j.cmd.Wait() // The status tells.
	}()
	return j
}

// finish waits for the command, and gives its call the result.
func (j *job) finish() {
	<-j.done
	defer j.output.Close()
	kept := make([]byte, 64<<10)
	n, _ := j.output.ReadAt(kept, 0) // Most output ends sooner.
	j.call.output, j.call.exit = string(kept[:n]), j.cmd.ProcessState.ExitCode()
}

func (c *conversation) reportBackgroundEnds() {
	c.running = slices.DeleteFunc(c.running, func(j *job) bool {
		if j.cmd.Process.Signal(syscall.Signal(0)) == nil {
			return false
		}
		j.finish()
		c.handle(event{kind: backgroundEnded, call: j.call})
		return true
	})
}

// startSubagent lets a subagent work beside its parent, and returns its id.
func (c *conversation) startSubagent(task string) (id string) {
	sub := &conversation{process: c.process, Session: c.Session, subagent: newID(), task: task}
	sub.add(message{Role: "user", Content: task})
	sub.handle(event{kind: subagentStarted, text: task})
	c.subagents.Go(func() {
		_, err := sub.turn(context.Background())
		must(err)
		sub.handle(event{kind: subagentEnded})
	})
	return sub.subagent
}
