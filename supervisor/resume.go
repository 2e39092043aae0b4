package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/generic"
	"reanchor/internal/agent/registry"
	"reanchor/internal/brief"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/procs"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

func resume(name string, options Options, start starter) (int, error) {
	if err := store.RequirePerson(); err != nil {
		return 0, err // An agent could otherwise take over the run's grants.
	}
	dir, err := store.WorkingDir()
	if err != nil {
		return 0, err
	}
	found, err := store.FindRun(name, dir, registry.Signatures()...)
	if err != nil {
		return 0, err
	}
	run, err := probe.OfRun(found)
	if err != nil {
		return 0, err
	}
	j, status, err := jobOf(run, dir, options)
	if err != nil {
		return status, err
	}
	said, err := messageEvents(run, options)
	if err != nil {
		return 0, err
	}
	return continueRun(j, run, said, start)
}

// jobOf rebuilds the job of a run's latest launch, and applies the options to it.
func jobOf(run probe.Run, dir string, options Options) (j *job, status int, err error) {
	latest, settings := run.State.Latest, run.Config
	if len(latest.Command) == 0 {
		return nil, 0, fmt.Errorf("the journal of run %s is missing its first events, so the run's command is unknown; "+
			"launch the agent with its own resume flag", run.Run.ID())
	}
	onDisk, _ := config.Load(cmp.Or(latest.Worktree, latest.Dir)) // Its warnings are about settings that this run does not use.
	if err := onDisk.Refusal(); err != nil {
		return nil, 0, err
	}
	if settings.Unreadable != "" {
		settings = onDisk // The run had installed hooks and no flags, and its file has been mended since.
	}
	// The first hook reads these files again.
	settings.Repositories = slices.DeleteFunc(settings.Repositories, func(r config.Repository) bool { return r.Unreadable != "" })
	if kept := slices.DeleteFunc(slices.Clone(settings.Notify), redact.HasMask); len(kept) < len(settings.Notify) {
		host.Warnf("a --notify value contained a secret, so it was not stored; pass --notify again to get those notifications")
		settings.Notify = kept
	}
	warnings, err := applyFlags(&settings, options.Flags, dir)
	if err != nil {
		return nil, 0, err
	}
	host.Warn(warnings...)
	options.Agent = cmp.Or(options.Agent, latest.Agent)
	if options.Agent == generic.Name {
		return nil, 0, fmt.Errorf("run %s was not started by reanchor, so its command is unknown; "+
			"start your agent again, and send session_start with its session and the reason resume", run.Run.ID())
	}
	options.Command, err = commandFor(run.State, options)
	if err != nil {
		return nil, 0, err
	}
	options.Agent = cmp.Or(options.Agent, latest.Profile)
	if settings.Tasks != "" {
		settings.Tasks = agent.AbsPath(dir, settings.Tasks)
	}
	if fsutil.Exists(latest.Dir) {
		dir = latest.Dir // The command may be typed anywhere, and the run's repository and profile are there.
	}
	j, status, err = newJob(options, settings, dir, latest.Dir)
	if err != nil {
		return nil, status, err
	}
	needed := slices.Concat(j.launcher.Continue(j.args(), agent.Continuation{}), []string{settings.Until, settings.Verify})
	if slices.ContainsFunc(needed, redact.HasMask) {
		return nil, 0, errors.New("the run's command line contained a secret, so it was not stored; " +
			"run the original command again with --continue")
	}
	return j, 0, nil
}

// commandFor returns the command line that the run last had for the agent. It makes a new one if the
// agent is new to the run or gets other arguments, because one agent's flags mean nothing to another.
func commandFor(s *state.State, options Options) ([]string, error) {
	last, known := s.CommandOf[options.Agent]
	if known && len(options.Command) == 0 {
		return last, nil
	}
	adapter, err := registry.Find(options.Agent)
	if err != nil {
		return nil, err
	}
	program := options.Agent
	if len(last) > 0 {
		program = last[0]
	}
	return append([]string{program}, adapter.Continue(options.Command, agent.Continuation{Headless: s.Headless})...), nil
}

// findUnfinishedRun returns the run that --continue means.
func findUnfinishedRun(j *job) (run probe.Run, found bool) {
	stateDir, err := store.DefaultStateDir()
	if err != nil {
		return run, false
	}
	entry, err := stateDir.Latest(func(e store.Entry) bool {
		sameJob := e.Name == j.config.Name && (e.Name != "" || e.Worktree == j.worktree)
		return e.Err == nil && sameJob && e.Agent == j.launcher.Name()
	})
	if err != nil {
		return run, false
	}
	ending := entry.Supervision.Ending.Reason
	// Such an agent may exit 0 too.
	interrupted := entry.InTurn || ending == protocol.Stopped || ending == protocol.Blocked || ending == protocol.Question
	if entry.Exit != nil && *entry.Exit == 0 && !interrupted && len(entry.Unread) == 0 {
		return run, false
	}
	run, err = probe.OfRun(entry.Run)
	return run, err == nil
}

// continueRun starts the job as a further launch of run. said has the events of the messages that come with it.
func continueRun(j *job, run probe.Run, said []protocol.Event, start starter) (int, error) {
	if flag := j.invocation.NoRestart; flag != "" {
		return 0, fmt.Errorf("a run with %s cannot be resumed; start it again from the program that controlled it", flag)
	}
	ctx, cancel := context.WithTimeout(context.Background(), host.SetupTimeout)
	defer cancel()
	if dir := host.ContinuationDir(run.State, j.invocation); probe.Locate(ctx, dir).Dir != "" {
		j.dir, j.worktree = dir, store.Worktree(dir)
	}
	if current := &run.State.Current; !run.Run.Live(current) { // Its worker has been idle, or the run would be live.
		if _, err := host.StopInBackground(current); err != nil {
			return 0, err
		}
	}
	args, events, whyFresh := chooseSession(ctx, j, run, len(said)+len(run.State.Unread) > 0)
	events = slices.Concat(revocations(run.State), said, events)
	claimed, err := run.Run.Claim(func() error { return j.recordLaunch(ctx, run.Run, events...) })
	switch {
	case err != nil:
		return 0, err
	case !claimed:
		return 0, fmt.Errorf("run %s is still running; view it with `reanchor attach %[1]s`, send it a message with `reanchor say --run %[1]s TEXT`, "+
			"or end it with `reanchor stop %[1]s`", run.Run.ID())
	}
	endStrayAgent(run.State)
	announceResume(ctx, j, run, whyFresh)
	return j.start(start, j.plan(ctx, args))
}

// chooseSession returns the agent's arguments and the events to record. If the run's session cannot
// be resumed, it also returns the reason.
func chooseSession(ctx context.Context, j *job, run probe.Run, hasInput bool) (args []string, events []protocol.Event, whyFresh string) {
	s := run.State
	whyFresh = policy.Moved(s, probe.Locate(ctx, s.Supervision.Place.Dir))
	if j.invocation.NoSessions {
		next, reset := host.CommandContinuation(j.screen.Profile, s, protocol.Resume)
		return j.launcher.Continue(j.args(), next), reset, whyFresh
	}
	if s.Session == "" {
		return j.args(), nil, whyFresh
	}
	var prompt string
	if name := j.launcher.Name(); name != s.Agent {
		prompt, whyFresh = policy.Prompt(policy.TakeOverPrompt), cmp.Or(whyFresh, name+" takes over from "+s.Agent)
	} else if hasInput && !s.InTurn {
		prompt = policy.Prompt(policy.InputPrompt)
	} else if s.InTurn || s.PursuingGoal || j.config.Unattended {
		prompt = policy.Prompt(policy.ContinuePrompt)
	}
	next := host.Continuation(s, whyFresh != "", prompt, j.invocation.Headless)
	if next.Session == "" {
		whyFresh = cmp.Or(whyFresh, "its session no longer exists")
		events = event.List(
			event.Restarting(protocol.Fresh, whyFresh, 0),
			event.Posted("This run is resumed in a fresh session, because "+whyFresh+". Check that the objective still applies here."),
			event.Posted(handoff.ForNextSession(ctx, run)))
	}
	return j.launcher.Continue(j.args(), next), events, whyFresh
}

// revocations repeats the run's revocations, because the new launch repeats its grants.
func revocations(s *state.State) (events []protocol.Event) {
	if s.Ledger.HasSentGrants() {
		return nil // The ledger keeps them. Repeated, they would also revoke the approvals that came later.
	}
	for _, revoked := range s.Ledger.Revocations {
		events = append(events, event.Revoked(revoked.Step))
	}
	return events
}

// endStrayAgent ends an agent that outlived its host, because a session must have only one writer.
func endStrayAgent(s *state.State) {
	if pid := s.AgentProcess.PID; procs.Alive(s.AgentProcess) && pid != os.Getpid() {
		process.EndAbandonedAgent(pid)
	}
}

func announceResume(ctx context.Context, j *job, run probe.Run, whyFresh string) {
	host.Warnf("resuming run %s in %s", run.Run.ID(), j.dir)
	if whyFresh != "" {
		host.Warnf("%s, so this is a fresh session with the brief", whyFresh)
	}
	if len(j.config.Allow) > 0 {
		var grants []string
		for _, step := range j.config.Allow.Steps() {
			grants = append(grants, step.String())
		}
		host.Warnf("still allowed: %s", strings.Join(grants, ", "))
	}
	live := probe.Activity{Processes: probe.ReadActivity(ctx, run.Run, run.State).Processes}
	for _, line := range brief.ActivityLines(live, time.Now()) {
		host.Warnf("still running: %s", line)
	}
}
