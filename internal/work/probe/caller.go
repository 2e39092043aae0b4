package probe

import (
	"fmt"
	"os"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
)

// OfCaller loads the named run, or the default run for dir. An agent gets only its own; verb says what it may do there.
func OfCaller(name, dir, verb string) (loaded Run, byAgent bool, err error) {
	run, byAgent := callersRun()
	switch {
	case !byAgent && store.RequirePerson() != nil:
		return Run{}, true, fmt.Errorf("this process was started under a supervised agent whose run cannot be found, and an agent can %s only its own run", verb)
	case !byAgent:
		run, err = store.FindRun(name, dir, registry.Signatures()...)
		if err != nil {
			return Run{}, false, err
		}
	case name != "":
		// The answer is the same whether or not that run exists.
		if named, err := store.FindRun(name, dir); err != nil || named.ID() != run.ID() {
			return Run{}, true, fmt.Errorf("an agent can %s only its own run, which is %s; leave out --run", verb, run.ID())
		}
	}
	loaded, err = OfRun(run)
	return loaded, byAgent, err
}

// callersRun returns the run whose agent started this process, if one did.
func callersRun() (run store.Run, found bool) {
	entry, _, enclosed := store.Enclosing(registry.Signatures()...)
	if launch, inside := store.CurrentLaunch(); inside && (!enclosed || !entry.Unsupervised) {
		if run, err := launch.Run(); err == nil {
			return run, true
		}
	}
	// A sandbox hides the ancestors, and several sessions may share one process.
	if run, found := runOfCallersSession(); found {
		return run, true
	}
	return entry.Run, enclosed
}

func runOfCallersSession() (run store.Run, found bool) {
	stateDir, err := store.DefaultStateDir()
	if err != nil {
		return store.Run{}, false
	}
	for _, adapter := range registry.All() {
		namer, namesSession := adapter.(agent.SessionNamer)
		if !namesSession {
			continue
		}
		if session := namer.SessionOfCommand(os.Environ()); session != "" {
			if entry, err := stateDir.Latest(func(e store.Entry) bool { return e.HasSession(session) }); err == nil {
				return entry.Run, true
			}
		}
	}
	return store.Run{}, false
}
