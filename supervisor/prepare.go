package supervisor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"reanchor/internal/agent/profile"
	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/store/inbox"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// execAgent replaces this process with the agent, for a subcommand that starts no conversation, or a
// launch that is already supervised.
func (j *job) execAgent() (int, error) {
	err := syscall.Exec(j.program, j.command, host.WithTrail(os.Environ(), j.command[1:], append(j.tried, j.program)...))
	return process.ExitNotExecutable, fmt.Errorf("cannot run %s: %w", j.program, err)
}

// prepare makes the plan of a new run. Whatever fails here, the agent still starts: the person is
// told what they are going without.
func (j *job) prepare() host.Plan {
	ctx, cancel := context.WithTimeout(context.Background(), host.SetupTimeout)
	defer cancel()
	stateDir, err := store.DefaultStateDir()
	if err == nil {
		err = j.beginIn(ctx, stateDir)
	}
	const advice = "free some space, or set REANCHOR_STATE_DIR to a directory that you can write in"
	switch {
	case err == nil:
	case j.adapter != nil && !j.config.Detach && j.beginInTemp(ctx):
		run, _ := j.launch.Run() // It has just been bound.
		host.Warnf("%v. This run is kept in %s, which other commands need as REANCHOR_STATE_DIR; for the next, %s", err, run.Store().Dir, advice)
	default:
		host.Warnf("%v. The agent runs without briefs or the guard; %s", err, advice)
	}
	return j.plan(ctx, j.command[1:])
}

func (j *job) beginIn(ctx context.Context, stateDir store.StateDir) error {
	run, err := stateDir.NewRun()
	if err != nil {
		return err
	}
	return j.begin(ctx, run)
}

// beginInTemp gives the run a state directory of its own, since without any there is no guard.
func (j *job) beginInTemp(ctx context.Context) bool {
	dir, err := os.MkdirTemp("", "reanchor-state-")
	if err == nil && j.beginIn(ctx, store.StateDir{Dir: dir}) != nil {
		_ = os.RemoveAll(dir)
		return false
	}
	return err == nil
}

// plan starts the program with args, and with our hooks if the launch is on record.
func (j *job) plan(ctx context.Context, args []string) host.Plan {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, store.LaunchVariable+"=") || strings.HasPrefix(entry, inbox.Variable+"=") ||
			strings.HasPrefix(entry, profile.BriefVariable+"=")
	})
	if j.adapter != nil {
		env = host.WithTrail(env, args, j.program)
	}
	p := host.Plan{Program: j.program, Args: args, Given: j.command[1:], Env: env, Dir: j.dir, PTY: j.config.PTY, Screen: j.watching()}
	if j.launch == (store.Launch{}) {
		return p
	}
	_ = self.Keep() // Without a copy, the hooks run the installed file.
	p.Launch, p.Env = j.launch.Dir, append(p.Env, j.launch.Marker(), inbox.Variable+"="+string(inbox.Make(j.launch.ID())))
	if j.adapter == nil {
		return p
	}
	if terminal.Is(os.Stderr) {
		defer host.AnnounceWait(ctx, j.adapter.Name()+" to accept our hooks", 0)()
	}
	p, err := host.WithHooks(ctx, j.adapter, p, args, j.invocation.Headless)
	switch {
	case err != nil:
		host.Warnf("cannot add our hooks to %s: %v. It %s", j.adapter.Name(), err, j.withoutHooks())
	case j.invocation.HooksOff != "":
		host.Warnf("%s turns hooks off, so %s %s; leave it out to have them", j.invocation.HooksOff, j.adapter.Name(), j.withoutHooks())
	default:
		j.hooked, p.Agent = true, j.adapter.Name()
	}
	return p
}

// begin records a new launch of run, and then the further events.
func (j *job) begin(ctx context.Context, run store.Run, further ...protocol.Event) error {
	launch, err := run.Store().NewLaunch(run)
	if err != nil {
		return err
	}
	if err := launch.SaveConfig(j.config); err != nil {
		return err
	}
	launched := &protocol.Launch{
		ID: launch.ID(), Run: run.ID(), Name: j.config.Name, Agent: j.agentName(), Profile: j.profileName(), Command: j.command, Dir: j.dir, Worktree: j.worktree,
		Headless: j.invocation.Headless, Goal: j.config.Goal, Pins: j.config.Pins, Config: j.config.Freeze(),
	}
	launched.Starter, _ = procs.Identify(os.Getpid()) // Without it the run is live from the host's start.
	events := []protocol.Event{{Kind: protocol.Launched, Launch: launched}}
	if j.adapter == nil {
		// A known agent's first hook does this, which keeps git off the launch's path.
		if baseline, found := probe.Baseline(ctx, j.dir, nil, "", func() config.Config { return j.config }); found {
			events = append(events, baseline)
		}
		events = append(events, probe.Locate(ctx, j.dir).Event())
	}
	if err := run.Record(slices.Concat(events, further, j.meetNeighbours(run))...); err != nil {
		return err
	}
	j.launch = launch
	return nil
}

// meetNeighbours warns of the other runs in the worktree, tells their agents, and gives the word for ours.
func (j *job) meetNeighbours(own store.Run) (letters []protocol.Event) {
	letter := func(other store.Run) protocol.Event {
		return protocol.Event{Kind: protocol.Posted, Text: "Another run (" + other.ID() + ") works in this worktree too. Files may change under you: do not revert, stash or commit changes that are not yours."}
	}
	for _, other := range own.Store().LiveRuns() {
		if other.Run != own && other.Worktree == j.worktree {
			host.Warnf("run %s is live in this worktree too, and each may undo the other's changes; `git worktree add` gives it one of its own", other.ID())
			_ = other.Record(letter(own)) // That run's fault is not ours to tell.
			letters = append(letters, letter(other.Run))
		}
	}
	return letters
}

// heldOvernight warns of what an unattended run is asked to do and will not be able to after a reset.
func (j *job) heldOvernight() []string {
	prompt, pursuing := strings.CutPrefix(j.invocation.Prompt, "/goal ")
	if j.adapter == nil || !j.invocation.Headless && !j.config.Unattended && !pursuing {
		return nil
	}
	objective := append([]string{j.config.Goal, prompt}, j.config.Pins...)
	situation := approval.Input{
		Mode: j.config.Guard, Forbid: j.config.Forbid.Steps(), Expired: true,
		WantsCommits: func() bool { return approval.WantsCommits(objective) },
	}
	// The goal names no target, so a grant or a ban for one target says nothing against it.
	situation.Forbid = slices.DeleteFunc(situation.Forbid, func(ban protocol.Step) bool { return ban.Target != "" })
	for _, grant := range j.config.Allow.Steps() {
		situation.Allow = append(situation.Allow, protocol.Step{Action: grant.Action})
	}
	var warnings []string
	for _, action := range approval.Read(strings.Join(objective, "\n")).Asked {
		switch approval.Decide(situation, protocol.Step{Action: action}) {
		case approval.Hold:
			warnings = append(warnings, fmt.Sprintf("the goal asks for a %s, which is held after a reset, and nobody will be there to approve it; add --allow %[1]s to let it", action))
		case approval.Forbid:
			warnings = append(warnings, fmt.Sprintf("the goal asks for a %s, which --forbid %[1]s denies", action))
		}
	}
	return warnings
}
