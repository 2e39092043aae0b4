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
	"reanchor/internal/agent/registry"
	"reanchor/internal/host/policy"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/self"
	"reanchor/protocol"
)

const (
	// The host polls the sizes of the journal and the transcript, because no hook runs when a response
	// hangs or a Codex turn fails, and no timer knows that the machine has slept.
	PollInterval     = time.Second
	IdlePollInterval = 3 * time.Second
	// SetupTimeout limits each step of preparing a start.
	SetupTimeout = 30 * time.Second
)

// Plan is what the host carries out. It reaches a host process through a pipe, never argv or disk.
type Plan struct {
	Program string
	Args    []string // without argv[0]
	Env     []string
	Dir     string
	Launch  string // the launch's directory; empty to record nothing
	PTY     string // auto, always or never
	// Agent names the adapter. It is empty if there is none, or if its hooks could not be added.
	Agent string
	// HooksOff says why the command runs without our hooks, if the person is to be told that.
	HooksOff    string
	HookedAgent policy.HookedAgent
	// Given are the person's own arguments, from which those of a restart are made.
	Given  []string
	Screen ScreenConfig
}

// ScreenConfig says whether and how the agent's screen is read.
type ScreenConfig struct {
	Profile *profile.Profile // nil if there is none
	// Fallback is set for an agent with an adapter, whose screen is read only until a hook has run.
	Fallback bool
	// Prompt is the prompt among that agent's arguments. With LateHooks, no hook runs before a prompt.
	Prompt    string
	LateHooks bool
}

// Launcher returns the agent's adapter, or else the launcher of its profile.
func (p Plan) Launcher() agent.Launcher {
	if adapter, err := registry.Find(p.Agent); err == nil {
		return adapter
	}
	return profile.Launcher{Profile: p.Screen.Profile}
}

// WithHooks returns the plan that starts the agent with args and our hooks.
func (p Plan) WithHooks(ctx context.Context, launcher agent.Launcher, args []string, headless bool) (Plan, error) {
	launch, invocation := store.OpenLaunch(p.Launch), launcher.Inspect(args)
	program, programErr := self.Path()
	command, commandErr := self.Command()
	run, runErr := launch.Run()
	hookErr := cmp.Or(programErr, commandErr, runErr)
	if hookErr != nil && !invocation.NoSessions {
		return p, hookErr
	}
	setup := agent.Setup{
		Program: p.Program, Args: args, Env: p.Env, Dir: p.Dir,
		Hook: []string{program, "hook", launcher.Name()}, HookIsRestored: self.Kept(), Command: command,
		Scratch: launch.Dir, Cache: run.Store().Cache(), BriefFile: launch.BriefFile(), HookErr: hookErr,
	}
	if !headless {
		setup.Wake = []string{program, "hook", "wake"}
	}
	if reader, ok := launcher.(agent.HookSettingsReader); ok {
		if err := reader.CheckHookSettings(setup); err != nil {
			return p, err
		}
	}
	hooked, err := launcher.AddHooks(ctx, setup)
	if err != nil {
		return p, err
	}
	p.Args, p.Env = hooked.Args, slices.Concat(p.Env, hooked.Env)
	if !invocation.Standalone {
		p.Env = WithTrail(p.Env, p.Args, p.Program)
	}
	p.HooksOff = cmp.Or(hooked.HooksOff, p.HooksOff)
	return p, nil
}

// WithTrail notes in env that programs were started with args. If the last one is a shim that calls
// reanchor again, the nested call recognises this launch and looks further along PATH.
func WithTrail(env, args []string, programs ...string) []string {
	return append(WithoutVariables(env, self.TrailVariable), self.Trail(args, programs...))
}

// WithoutVariables returns a copy of env without the named variables.
func WithoutVariables(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// Continuation resumes the run's session if it still exists, unless a fresh one is wanted.
func Continuation(s *state.State, fresh bool, prompt string, headless bool) agent.Continuation {
	if prompt == "" && headless {
		prompt = policy.Prompt(policy.ContinuePrompt)
	}
	diedBeforeFreshSession := s.Supervision.ExpectedReset == protocol.Fresh
	if session, exists := storedSession(&s.Current); exists && !fresh && !diedBeforeFreshSession {
		return agent.Continuation{Session: session, Prompt: prompt, WasPrompt: s.WasPrompt}
	}
	next := agent.Continuation{Prompt: prompt, WasPrompt: s.WasPrompt}
	if s.PursuingGoal && prompt != "" {
		next.Goal = s.Objective.Goal
	}
	return next
}

// storedSession returns the session whose transcript has the conversation. One that has moved is stored anew only with its next prompt.
func storedSession(current *state.Current) (session string, exists bool) {
	if transcript := current.Context(current.Session, "").Transcript; transcript == "" || FileSize(transcript) > 0 {
		return current.Session, true // One that was never named may still exist.
	}
	for _, earlier := range current.Contexts {
		if earlier.MovedTo == current.Session && FileSize(earlier.Transcript) > 0 {
			return earlier.Session, true
		}
	}
	return "", false
}

// CommandContinuation is Continuation for a command without an adapter. It also returns the Reset
// event to record, unless the command has no profile or its own hooks report the reset.
func CommandContinuation(p *profile.Profile, s *state.State, reason protocol.Reason) (next agent.Continuation, reset []protocol.Event) {
	if p != nil && !s.HookSeen {
		reset = append(reset, event.Reset(reason))
	}
	if reason != protocol.Fresh {
		next = agent.Continuation{Session: s.ResumeID(), OrLatest: true}
	}
	return next, reset
}

// ContinuationDir returns the directory where the session began, unless the agent's arguments lead there.
func ContinuationDir(s *state.State, invocation agent.Invocation) string {
	if invocation.ChoosesDir {
		return s.Dir
	}
	return cmp.Or(s.Supervision.Place.Dir, s.Dir)
}

// FileSize returns 0 for a file that is missing.
func FileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
