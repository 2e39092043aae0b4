package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"reanchor/internal/agent"
	"reanchor/internal/agent/profile"
	"reanchor/internal/agent/registry"
	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/host"
	"reanchor/internal/host/attach"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/store/debuglog"
	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// job is a launch that is being prepared.
type job struct {
	command       []string
	program       string
	dir, worktree string
	config        config.Config
	launcher      agent.Launcher
	invocation    agent.Invocation
	screen        host.ScreenConfig
	// profileName is empty for an agent with an adapter, whose own name finds its profile.
	profileName string
	// interactive is set for an agent with an adapter that will show its screen.
	interactive bool
	// triedShims are the programs through which a launch of ours has come back to us.
	triedShims []string
	// launch stays zero if the launch cannot be recorded, and unrecordedCause then says why.
	launch          store.Launch
	unrecordedCause string
}

// newJob finds the agent and its program. A relative path to the program starts at typedIn, if that is set.
func newJob(options Options, settings config.Config, dir, typedIn string) (j *job, status int, err error) {
	settings.Unattended = settings.Unattended || settings.Detach
	j = &job{command: options.Command, dir: dir, worktree: store.Worktree(dir), config: settings}
	name := cmp.Or(options.Agent, filepath.Base(j.command[0]))
	if adapter, err := registry.Find(name); err == nil {
		j.useAdapter(adapter)
	} else if err := j.useProfile(name, options.Agent != ""); err != nil {
		return nil, 0, err
	}
	if err := checkPhases(&j.config, j.invocation, dir); err != nil {
		return nil, 0, err
	}
	path := j.command[0]
	if strings.Contains(path, "/") && !filepath.IsAbs(path) && typedIn != "" {
		path = filepath.Join(typedIn, path)
	}
	j.program, status, err = findProgram(path, j.triedShims)
	return j, status, err
}

func (j *job) args() []string { return j.command[1:] }

func (j *job) useAdapter(adapter agent.Launcher) {
	j.launcher, j.invocation, j.triedShims = adapter, adapter.Inspect(j.args()), self.TriedPrograms(j.args())
	hasTerminal := terminal.Is(os.Stdout) || j.config.PTY == "always" || j.config.Detach
	j.invocation.Headless = j.invocation.Headless || !hasTerminal
	j.interactive = !j.invocation.Headless
	j.screen = host.ScreenConfig{Fallback: true, Prompt: j.invocation.Prompt, LateHooks: j.invocation.LateHooks}
	if !j.interactive || j.invocation.Passthrough {
		return
	}
	if err := j.loadProfile(adapter.Name()); err != nil {
		host.Warn(err.Error()) // The profile is only a fallback for the hooks.
	}
}

// useProfile sets up a command without an adapter. It needs no profile, unless --agent named one.
func (j *job) useProfile(name string, required bool) error {
	if err := j.loadProfile(name); err != nil {
		return fmt.Errorf("%w; fix or remove the profile", err)
	}
	if j.screen.Profile != nil {
		j.profileName = j.screen.Profile.Name
	} else if required {
		names := slices.Compact(slices.Sorted(slices.Values(append(registry.Names(), profile.Names(j.worktree)...))))
		return fmt.Errorf("unknown agent %q; use one of %s, or write a profile for it", name, strings.Join(names, ", "))
	}
	j.launcher = profile.Launcher{Profile: j.screen.Profile}
	j.invocation = j.launcher.Inspect(j.args())
	return nil
}

func (j *job) loadProfile(name string) error {
	found, warnings, err := profile.Find(name, j.worktree)
	host.Warn(warnings...)
	j.screen.Profile = found
	return err
}

func findProgram(name string, triedShims []string) (path string, status int, err error) {
	path, err = self.LookPastShims(name, triedShims...)
	switch {
	case errors.Is(err, self.ErrOnlyShim):
		const advice = "install it, or add its directory to PATH after the directory of the link to reanchor"
		return "", process.ExitNotFound, fmt.Errorf("%s %w, and PATH has no other %s; %s", path, err, filepath.Base(name), advice)
	case err == nil || errors.Is(err, exec.ErrDot):
		path, err = filepath.Abs(path)
		return path, 0, err
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		advice := "check its name and your PATH"
		if slices.Contains(registry.Names(), name) {
			advice = fmt.Sprintf("install it, or give its path: `reanchor run --agent %s -- /path/to/%[1]s`", name)
		}
		return "", process.ExitNotFound, fmt.Errorf("%s was not found; %s", name, advice)
	}
	return "", process.ExitNotExecutable, fmt.Errorf("cannot run %s: %w; it must be an executable file", name, errors.Unwrap(err))
}

// execAgent replaces this process with the agent. It is for a subcommand that starts no conversation,
// and for a launch that is already supervised.
func (j *job) execAgent() (int, error) {
	err := syscall.Exec(j.program, j.command, host.WithTrail(os.Environ(), j.args(), append(j.triedShims, j.program)...))
	return process.ExitNotExecutable, fmt.Errorf("cannot run %s: %w", j.program, err)
}

// approvalWarnings lists the actions that an unattended run is asked for, and that a reset will block.
func (j *job) approvalWarnings() (warnings []string) {
	prompt, pursuingGoal := strings.CutPrefix(j.invocation.Prompt, "/goal ")
	unattended := j.invocation.Headless || j.config.Unattended || pursuingGoal
	if j.invocation.NoSessions || !unattended {
		return nil
	}
	objective := &state.State{Pins: append([]string{j.config.Goal, prompt}, j.config.Pins...)}
	afterReset := approval.Input{Mode: j.config.Guard, Expired: true, Words: func() approval.Words { return approval.WordsOf(objective) }}
	// The goal names no target, so any grant for the action may cover it, and a ban on one target may not.
	afterReset.Forbid = slices.DeleteFunc(j.config.Forbid.Steps(), func(ban protocol.Step) bool { return ban.Target != "" })
	for _, grant := range j.config.Allow.Steps() {
		afterReset.Allow = append(afterReset.Allow, protocol.Step{Action: grant.Action})
	}
	for _, step := range approval.StepsAskedFor(objective.Pins) {
		action := step.Action
		switch verdict, _ := approval.Decide(afterReset, step); verdict {
		case approval.Hold:
			warnings = append(warnings, fmt.Sprintf("the goal asks for a %s, which needs approval after a context reset, "+
				"and nobody will be there to give it; add --allow %[1]s to approve it now", action))
		case approval.Forbid:
			warnings = append(warnings, fmt.Sprintf("the goal asks for a %s, which --forbid %[1]s denies", action))
		}
	}
	return warnings
}

// prepareNewRun records a new run and returns its plan. If something fails here, the agent still
// starts, and the person is told what it runs without.
func (j *job) prepareNewRun() host.Plan {
	ctx, cancel := context.WithTimeout(context.Background(), host.SetupTimeout)
	defer cancel()
	stateDir, err := store.DefaultStateDir()
	if err == nil {
		err = j.recordNewRun(ctx, stateDir)
	}
	if err != nil {
		j.useTemporaryStateDir(ctx, err)
	}
	return j.plan(ctx, j.args())
}

// useTemporaryStateDir keeps the guard working when the state directory cannot be written.
func (j *job) useTemporaryStateDir(ctx context.Context, cause error) {
	const advice = "free some space, or set REANCHOR_STATE_DIR to a directory that you can write in"
	if !j.invocation.NoSessions && !j.config.Detach {
		dir, err := os.MkdirTemp("", "reanchor-state-")
		if err == nil {
			err = j.recordNewRun(ctx, store.StateDir{Dir: dir})
		}
		if err == nil {
			host.Warnf("%v. This run is stored in %s instead; set REANCHOR_STATE_DIR to that for other commands to find it. Before the next run, %s", cause, dir, advice)
			return
		}
		_ = os.RemoveAll(dir)
	}
	j.unrecordedCause = fmt.Sprintf("%v; %s", cause, advice)
}

func (j *job) recordNewRun(ctx context.Context, stateDir store.StateDir) error {
	run, err := stateDir.NewRun()
	if err != nil {
		return err
	}
	return j.recordLaunch(ctx, run)
}

// recordLaunch creates a launch of run, and records it together with the further events.
func (j *job) recordLaunch(ctx context.Context, run store.Run, further ...protocol.Event) error {
	defer spawn.Watch()() // There is no host yet to watch git.
	launch, err := run.Store().NewLaunch(run)
	if err != nil {
		return err
	}
	if err := launch.SaveConfig(j.config); err != nil {
		return err
	}
	launched := &protocol.Launch{
		ID: launch.ID(), Run: run.ID(), Name: j.config.Name,
		Agent: j.launcher.Name(), Profile: j.profileName, Command: j.command, Headless: j.invocation.Headless,
		Dir: j.dir, Worktree: j.worktree, Goal: j.config.Goal, Pins: j.config.Pins, Config: j.config.Freeze(),
		Protected: j.protectedPaths(ctx),
	}
	launched.Starter, _ = procs.Identify(os.Getpid()) // Without it, the run counts as live only once the host starts.
	events := event.List(event.Launched(launched))
	if j.invocation.NoSessions { // Otherwise the first hook does this, so that the launch need not wait for git.
		if baseline, found := probe.Baseline(ctx, j.dir, nil, "", func() config.Config { return j.config }); found {
			events = append(events, baseline)
		}
		events = append(events, probe.Locate(ctx, j.dir).Event())
	}
	if err := run.Record(slices.Concat(events, further, warnOfOtherRuns(run, j.worktree))...); err != nil {
		return err
	}
	j.launch = launch
	host.Warn(debuglog.Begin(run, j.command)...)
	return nil
}

// warnOfOtherRuns notifies each live run that shares the worktree, and returns the notices for our own agent.
func warnOfOtherRuns(own store.Run, worktree string) (notices []protocol.Event) {
	noticeOf := func(other store.Run) protocol.Event {
		return event.Posted("Another run (" + other.ID() + ") is also working in this worktree. " +
			"Files may change under you: do not revert, stash or commit changes that are not yours.")
	}
	for _, other := range own.Store().LiveRuns() {
		if other.Run != own && other.Worktree == worktree {
			host.Warnf("run %s is also active in this worktree, so the two may undo each other's changes; "+
				"use `git worktree add` to give each run its own worktree", other.ID())
			_ = other.Record(noticeOf(own)) // That run reports a broken journal itself.
			notices = append(notices, noticeOf(other.Run))
		}
	}
	return notices
}

// plan returns the plan that starts the program with args, and with our hooks if the launch is recorded.
func (j *job) plan(ctx context.Context, args []string) host.Plan {
	defer spawn.Watch()() // An adapter may run the agent to ask about its hooks.
	plan := host.Plan{Program: j.program, Args: args, Given: j.args(), Dir: j.dir, PTY: j.config.PTY, Screen: j.screen}
	plan.Env = host.WithoutVariables(os.Environ(), store.LaunchVariable, store.InboxVariable, store.BriefVariable)
	if !j.invocation.Standalone {
		plan.Env = host.WithTrail(plan.Env, args, j.program)
	}
	plan.HookedAgent = j.hookedAgent()
	if j.launch == (store.Launch{}) {
		plan.HooksOff = j.unrecordedCause
		return plan
	}
	_ = self.Keep() // Without a copy, the hooks run the installed file.
	plan.Launch = j.launch.Dir
	plan.Env = append(plan.Env, j.launch.Marker(), store.InboxVariable+"="+string(inbox.Make(j.launch.ID())))
	return j.addHooks(ctx, plan)
}

func (j *job) start(start starter, plan host.Plan) (int, error) {
	if plan.HooksOff != "" && plan.HookedAgent.IsRestricted {
		return 0, j.refuse(plan)
	}
	if plan.HooksOff != "" && j.config.Detach {
		host.Warn(plan.HookedAgent.Warning(plan.HooksOff)) // The host's own warning goes only to its log.
	}
	return start(plan, attach.Options{Detach: j.config.Detach, Unattended: j.config.Unattended, DetachKey: j.config.DetachKey, Interactive: j.interactive})
}
