package supervisor

import (
	"context"
	"fmt"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
	"reanchor/internal/sys/self"
	"reanchor/protocol"
)

// WithHooks is the plan that starts the agent with args and our hooks.
func WithHooks(ctx context.Context, adapter agent.Adapter, p Plan, args []string, headless bool) (Plan, error) {
	setup, err := HookSetup(p, adapter.Name(), args)
	if err != nil {
		return p, err
	}
	if !headless {
		setup.Wake = []string{setup.Hook[0], "hook", "wake"}
	}
	attachment, err := adapter.Attach(ctx, setup)
	if err == nil {
		p.Args, p.Env = attachment.Args, WithTrail(slices.Concat(p.Env, attachment.Env), attachment.Args, p.Program)
	}
	return p, err
}

// withProfileHooks adds the hooks that a profile names. Without them the command still runs.
func (s *runLoop) withProfileHooks(p Plan) Plan {
	if p.Screen.Profile == nil || p.Screen.Profile.Hooks == "" {
		return p
	}
	name := p.Screen.Profile.Hooks
	var attachment agent.Attachment
	setup, err := HookSetup(p, name, p.Args)
	if err == nil {
		attachment, err = registry.Attachers()[name](setup)
	}
	if err != nil {
		warning := fmt.Sprintf("cannot add our hooks to %s: %v. It runs without briefs and the guard", name, err)
		s.log.Record(protocol.Event{Kind: protocol.Warned, Text: warning})
		Warnf("%s", warning)
		return p
	}
	p.Args, p.Env = attachment.Args, slices.Concat(p.Env, attachment.Env)
	return p
}

// HookSetup is what it takes to add `reanchor hook NAME` to the plan's program, started with args.
func HookSetup(p Plan, name string, args []string) (agent.Setup, error) {
	program, err := self.Path()
	if err != nil {
		return agent.Setup{}, err
	}
	launch := store.OpenLaunch(p.Launch)
	run, err := launch.Run()
	if err != nil {
		return agent.Setup{}, err
	}
	return agent.Setup{
		Program: p.Program, Args: args, Env: p.Env, Dir: p.Dir,
		Hook: []string{program, "hook", name}, Lasting: self.Kept(), Scratch: launch.Dir, Cache: run.Store().Cache(),
	}, nil
}
