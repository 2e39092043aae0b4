package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
	"reanchor/internal/store/wake"
)

// runHook returns 0 for every agent, because another status would disturb it or discard the answer. The two
// special hooks are not agents, and use status 2 to pass a message.
func runHook(name string, handle func(string, io.Reader, io.Writer) error) int {
	switch name {
	case "wake":
		return awaitWake()
	case agent.KilledHook:
		_, _ = io.Copy(io.Discard, os.Stdin) // The agent reports a failure if it cannot write the payload.
		fmt.Fprintln(os.Stderr, agent.KilledText)
		return 2
	}
	if err := handle(name, os.Stdin, os.Stdout); err != nil {
		printError(fmt.Errorf("hook: %w; the agent goes on", err))
	}
	return 0
}

// awaitWake waits for a prompt from the host. It prints the prompt and returns 2, which makes the agent start a
// turn.
func awaitWake() int {
	parentAlive := wake.ParentAlive()
	launch, supervised := store.CurrentLaunch()
	if !supervised || !mayWait(launch) {
		return 0
	}
	go func() { _, _ = io.Copy(io.Discard, os.Stdin) }() // The payload is not needed.
	text, sent := wake.Await(launch.Dir, parentAlive)
	if !sent {
		return 0
	}
	fmt.Fprint(os.Stderr, text)
	return 2
}

// mayWait reports whether the agent keeps working while this hook waits.
func mayWait(launch store.Launch) bool {
	run, err := launch.Run()
	if err != nil {
		return false
	}
	now, err := run.Current()
	if err != nil {
		return false
	}
	adapter, err := registry.Find(now.Agent)
	checker, canCheck := adapter.(agent.InteractiveChecker)
	return err == nil && (!canCheck || checker.IsInteractive())
}

func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "hook AGENT",
		Short:   "Answer one of an agent's hooks (the agent runs this)",
		Example: "  reanchor hook claude < payload.json\n  reanchor hook generic < event.json    # your own agent; see docs/own-agent.md",
		Run:     showHelp,
	}
}
