package profile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
)

// Launcher is the agent.Launcher of a command that has no adapter.
type Launcher struct {
	// Profile is nil if the command has no profile either.
	Profile *Profile
}

// Name is empty, because only an agent with an adapter has a subcommand.
func (Launcher) Name() string { return "" }

// Inspect ignores the arguments, because a profile does not describe them.
func (Launcher) Inspect([]string) agent.Invocation {
	return agent.Invocation{NoSessions: true, Standalone: true}
}

// AddHooks points the command at the brief's file, and adds the hooks that the profile names. If the
// hooks cannot be added, the command still runs.
func (l Launcher) AddHooks(_ context.Context, setup agent.Setup) (agent.HookedCommand, error) {
	p := cmp.Or(l.Profile, &Profile{})
	briefed := agent.HookedCommand{
		Args: addFlags(setup.Args, p.Brief.Args.replace(briefPlaceholder, setup.BriefFile)),
		Env:  []string{store.BriefVariable + "=" + setup.BriefFile},
	}
	for _, name := range slices.Sorted(maps.Keys(p.Brief.Env)) {
		briefed.Env = append(briefed.Env, name+"="+strings.ReplaceAll(p.Brief.Env[name], briefPlaceholder, setup.BriefFile))
	}
	if p.Hooks == "" {
		return briefed, nil
	}
	setup.Args, setup.Env = briefed.Args, slices.Concat(setup.Env, briefed.Env)
	setup.Hook = []string{setup.Hook[0], "hook", p.Hooks}
	hooked, err := agent.HookedCommand{}, setup.HookErr
	if err == nil {
		hooked, err = registry.HookAdders()[p.Hooks](setup)
	}
	if err != nil {
		briefed.HooksOff = err.Error()
		return briefed, nil
	}
	hooked.Env = append(briefed.Env, hooked.Env...)
	return hooked, nil
}

// Continue adds the profile's resume arguments, unless a new conversation is wanted.
func (l Launcher) Continue(args []string, next agent.Continuation) []string {
	if l.Profile == nil || next.Session == "" && !next.OrLatest {
		return args
	}
	given := func(flag string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") })
	}
	resume := l.Profile.Resume
	added := resume.Args
	if added.contain(sessionPlaceholder) && (next.Session == "" || slices.ContainsFunc(resume.ChosenBy, given)) {
		added = resume.Latest
	}
	if len(added) > 0 && given(added[0]) || slices.ContainsFunc(resume.Unless, given) {
		return args // Many programs refuse a flag that comes twice.
	}
	return addFlags(args, added.replace(sessionPlaceholder, next.Session))
}

// addFlags puts flags at the end of args, but before a `--`.
func addFlags(args, flags []string) []string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	return slices.Concat(args[:end], flags, args[end:])
}
