package host

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/profile"
	"reanchor/internal/host/policy"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/self"
	"reanchor/protocol"
)

// Plan is what the host carries out. It reaches a host process through a pipe, never argv or disk.
type Plan struct {
	Program string
	Args    []string // without argv[0]
	Env     []string
	Dir     string
	Launch  string // the launch's directory; empty to record nothing
	PTY     string // auto, always or never
	// Agent names the adapter, if there is one. Given are the person's own arguments, from which
	// those of a restart are made.
	Agent string
	Given []string
	// Screen has the profile, if there is one.
	Screen ScreenConfig
}

// ScreenConfig is what a launch wants of its screen.
type ScreenConfig struct {
	Profile *profile.Profile
	// Fallback is set for a known agent, whose screen is read only while no hook has been heard.
	Fallback bool
	// Prompt is the one among such an agent's arguments. With LateHooks, none runs before a prompt.
	Prompt    string
	LateHooks bool
}

// How often the host looks at two files' sizes. No hook runs when a response hangs or, in Codex,
// when a turn fails, and no timer knows that the machine has slept.
const (
	PollInterval     = time.Second
	IdlePollInterval = 3 * time.Second
)

// SetupTimeout bounds what a launch waits for before it starts the agent regardless.
const SetupTimeout = 30 * time.Second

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
		Hook: []string{program, "hook", name}, HookIsRestored: self.Kept(), Scratch: launch.Dir, Cache: run.Store().Cache(),
	}, nil
}

// WithTrail lets us know args again, should the last of programs be a shim that hands them back.
func WithTrail(env, args []string, programs ...string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, self.TrailVariable+"=") })
	return append(env, self.Trail(args, programs...))
}

// Continuation resumes the run's session if it still exists, unless a fresh one is wanted.
func Continuation(s *state.State, fresh bool, prompt string, headless bool) agent.Continuation {
	if prompt == "" && headless {
		prompt = policy.Prompt(policy.ContinuePrompt)
	}
	fresh = fresh || s.Supervision.Expected == protocol.Fresh // The last one died before it had a session.
	// A transcript that the agent never named may still be there.
	if transcript := s.Context(s.Session, "").Transcript; fresh || transcript != "" && FileSize(transcript) == 0 {
		next := agent.Continuation{Prompt: prompt}
		if s.PursuingGoal && prompt != "" {
			next.Goal = s.Objective.Goal
		}
		return next
	}
	return agent.Continuation{Session: s.Session, Prompt: prompt}
}

// ContinuationDir is where the session began, unless the agent's own arguments lead there.
func ContinuationDir(s *state.State, invocation agent.Invocation) string {
	if invocation.ChoosesDir {
		return s.Dir
	}
	return cmp.Or(s.Supervision.Place.Dir, s.Dir)
}

func FileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
