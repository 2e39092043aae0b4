package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
	"reanchor/internal/store/wake"
	"reanchor/internal/sys/procs"
)

// moveTimeout is how long a worker waits for the hook beside this one to record that it has the run's conversation.
const moveTimeout = 10 * time.Second

// awaitWake waits for a prompt from the host. It prints the prompt and returns 2, which makes the agent start a
// turn. Only the process that has the run's conversation waits.
func awaitWake() int {
	parentAlive := wake.ParentAlive()
	go func() { _, _ = io.Copy(io.Discard, os.Stdin) }() // The payload is not needed.
	launch, supervised := store.CurrentLaunch()
	worker := currentWorker()
	if worker != nil {
		launch, supervised = store.OpenLaunch(worker.Scratch), !worker.IsTeammate
	}
	if !supervised || !mayWait(launch.CurrentOrEmpty().Agent) {
		return 0
	}
	caller, _ := procs.Caller()
	hasConversation := func() bool {
		owner := launch.CurrentOrEmpty().HookProcess
		return owner == caller.ProcessID || worker == nil && !procs.Alive(owner)
	}
	for began := time.Now(); worker != nil && launch.Locked() && !hasConversation() && time.Since(began) < moveTimeout; {
		time.Sleep(store.PollInterval)
	}
	wanted := func(rung bool) bool {
		return parentAlive() && (worker == nil || launch.Locked()) && (!rung || hasConversation())
	}
	if !wanted(true) {
		return 0
	}
	text, sent := wake.Await(launch.Dir, wanted)
	if !sent {
		return 0
	}
	fmt.Fprint(os.Stderr, text)
	return 2
}

func currentWorker() *agent.Worker {
	for _, adapter := range registry.All() {
		if runner, ok := adapter.(agent.WorkerRunner); ok && runner.CurrentWorker() != nil {
			return runner.CurrentWorker()
		}
	}
	return nil
}

// mayWait reports whether the agent keeps working while this hook waits.
func mayWait(name string) bool {
	adapter, err := registry.Find(name)
	checker, canCheck := adapter.(agent.InteractiveChecker)
	return err == nil && (!canCheck || checker.IsInteractive())
}
