package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store/debuglog"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/text/redact"
	"reanchor/recovery"
	"reanchor/supervisor"
)

func main() {
	reexecIfLinked()
	spawn.EnableCleaner(self.Path)
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	// Hooks and launches are handled before the command tree is built. A hook runs on every tool call and must
	// be fast, and most of a launch's arguments are the agent's.
	switch {
	case len(args) == 2 && args[0] == "hook" && args[1] != "--help" && args[1] != "-h":
		return runHook(args[1], recovery.Hook)
	case len(args) == 3 && args[0] == "hook" && args[2] == "--installed":
		return runHook(args[1], recovery.InstalledHook)
	case len(args) == 1 && args[0] == "host":
		return supervisor.Host()
	}
	if status, launched := tryLaunch(args); launched {
		return status
	}
	root := rootCommand()
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	printError(err)
	if _, ok := errors.AsType[failure](err); ok {
		return 1
	}
	return 2
}

// exitStatus is an error that sets the exit status and prints nothing.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// failure is an error that exits 1. Any other error is a usage error, and exits 2.
type failure struct{ error }

func asFailure(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

func warn(messages ...string) {
	for _, message := range messages {
		fmt.Fprintln(os.Stderr, "reanchor: "+redact.Plain(message))
	}
}

func printError(err error) { warn(err.Error()) }

// reexecIfLinked turns `claude ARG...`, where claude is a link to reanchor, into `reanchor claude ARG...`. It
// needs an exec because hooks and process lists rely on reanchor's own path.
func reexecIfLinked() {
	name := filepath.Base(os.Args[0])
	if name == "reanchor" || !slices.Contains(registry.Names(), name) {
		return
	}
	own, err := os.Executable()
	if err == nil {
		own, err = filepath.EvalSymlinks(own)
	}
	if err == nil && filepath.Base(own) == name {
		return // This is a copy and not a link, so its hooks use this name too.
	}
	if err == nil {
		err = syscall.Exec(own, append([]string{own, name}, os.Args[1:]...), os.Environ())
	}
	printError(fmt.Errorf("cannot follow the link %s: %w; use `reanchor %s`", os.Args[0], err, name))
	os.Exit(125)
}

// runHook returns 0 unless the answer asks for 2, because another status would disturb the agent or discard the
// answer. The two special hooks are not agents, and use status 2 to pass a message.
func runHook(name string, handle func(string, io.Reader, io.Writer) error) int {
	switch name {
	case "wake":
		status, result := awaitWake(), "woke the agent with a prompt"
		if status == 0 {
			result = "ended without waking the agent"
		}
		debuglog.Write("wake hook", result)
		return status
	case agent.KilledHook:
		_, _ = io.Copy(io.Discard, os.Stdin) // The agent reports a failure if it cannot write the payload.
		fmt.Fprintln(os.Stderr, agent.KilledText)
		debuglog.Write("fallback hook", "denied a tool call, because the hook that should have judged it died")
		return 2
	}
	out := hookOutput{Writer: os.Stdout}
	if err := handle(name, os.Stdin, &out); err != nil && out.status == 0 {
		printError(fmt.Errorf("hook: %w; the agent continues", err))
	}
	return out.status
}

// hookOutput is an agent.Blocker.
type hookOutput struct {
	io.Writer
	status int
}

func (o *hookOutput) Block(reason string) {
	fmt.Fprintln(os.Stderr, reason)
	o.status = 2
}

func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "hook AGENT",
		Short:   "Answer one of an agent's hooks (the agent runs this)",
		Example: "  reanchor hook claude < payload.json\n  reanchor hook generic < event.json    # your own agent; see docs/reference/generic-hook.md",
		Run:     showHelp,
	}
}
