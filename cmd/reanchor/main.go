package main

import (
	"errors"
	"fmt"
	"os"

	"reanchor/internal/text/redact"
	"reanchor/recovery"
	"reanchor/supervisor"
)

func main() {
	reexecIfLinked()
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	// These come before the command tree is built: a hook runs on every tool call, and a launch's
	// arguments are mostly the agent's.
	switch {
	case len(args) == 2 && args[0] == "hook" && args[1] != "--help" && args[1] != "-h":
		return hook(args[1], recovery.Hook)
	case len(args) == 3 && args[0] == "hook" && args[2] == "--installed":
		return hook(args[1], recovery.InstalledHook)
	case len(args) == 1 && args[0] == "host":
		return supervisor.Host()
	}
	if status, launched := launch(args); launched {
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

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// failure is an error that is a finding and not a misuse.
type failure struct{ error }

func printError(err error) { fmt.Fprintln(os.Stderr, "reanchor: "+redact.Plain(err.Error())) }
