package loop

import (
	"fmt"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/host"
	"reanchor/protocol"
)

// withProfileHooks adds the hooks that a profile names. Without them the command still runs.
func (s *runLoop) withProfileHooks(p host.Plan) host.Plan {
	if p.Screen.Profile == nil || p.Screen.Profile.Hooks == "" {
		return p
	}
	name := p.Screen.Profile.Hooks
	var attachment agent.Attachment
	setup, err := host.HookSetup(p, name, p.Args)
	if err == nil {
		attachment, err = registry.Attachers()[name](setup)
	}
	if err != nil {
		warning := fmt.Sprintf("cannot add our hooks to %s: %v. It runs without briefs and the guard", name, err)
		s.log.Record(protocol.Event{Kind: protocol.Warned, Text: warning})
		host.Warnf("%s", warning)
		return p
	}
	p.Args, p.Env = attachment.Args, slices.Concat(p.Env, attachment.Env)
	return p
}
