package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/generic"
	"reanchor/internal/agent/registry"
	"reanchor/internal/brief"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/host/loop"
	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// Resume takes up a run that is not live, in the mode that it had, and gives the exit status.
// Without a name it is the worktree's latest run. The options' Flags are laid over the run's own.
// Their Agent takes over from the run's, and their Command has only that agent's arguments.
func Resume(name string, options Options) int {
	return reportError(resume(name, options, (*job).start))
}

func resume(name string, options Options, start starter) (int, error) {
	if err := store.RequirePerson(); err != nil {
		return process.ExitFault, err // The run's grants would be the agent's to take.
	}
	dir, err := store.WorkingDir()
	if err != nil {
		return process.ExitFault, err
	}
	run, err := store.FindRun(name, dir)
	if err != nil {
		return process.ExitFault, err
	}
	subject, err := probe.OfRun(run)
	if err != nil {
		return process.ExitFault, err
	}
	j, status, err := jobOf(subject, dir, options)
	if err != nil {
		return status, err
	}
	return j.takeUp(subject, start)
}

// jobOf is the job that a run's latest launch had.
func jobOf(subject probe.Run, dir string, options Options) (j *job, status int, err error) {
	latest, c := subject.State.Latest, subject.Config
	if len(latest.Command) == 0 {
		return nil, process.ExitFault, fmt.Errorf("the journal of run %s has lost its start, so its command is not known; launch the agent with its own resume flag", subject.Run.ID())
	}
	if kept := slices.DeleteFunc(slices.Clone(c.Notify), redact.HasMask); len(kept) < len(c.Notify) {
		host.Warnf("a notifier held a secret, which was not stored; give --notify again to have it")
		c.Notify = kept
	}
	if err := config.Flags(&c).Parse(options.Flags); err != nil {
		return nil, process.ExitFault, err
	}
	options.Agent = cmp.Or(options.Agent, latest.Agent)
	if options.Agent == generic.Name {
		return nil, process.ExitFault, fmt.Errorf("run %s had no wrapper, so its command is not known; start your agent again, and send session_start with its session and the reason resume", subject.Run.ID())
	}
	options.Command, err = commandFor(subject.State, options)
	if err != nil {
		return nil, process.ExitFault, err
	}
	options.Agent = cmp.Or(options.Agent, latest.Profile)
	j, status, err = newJob(options, c, dir, latest.Dir)
	if err != nil {
		return nil, status, err
	}
	needed := j.command
	if j.adapter != nil {
		needed = j.adapter.Continue(j.command[1:], agent.Continuation{})
	}
	if slices.ContainsFunc(slices.Concat(needed, []string{c.Until, c.Verify}), redact.HasMask) {
		return nil, process.ExitFault, errors.New("the run's command line held a secret, which was not stored; launch it again as you did, with --continue")
	}
	return j, 0, nil
}

// commandFor is the command line that the run last had for an agent, unless that gets other
// arguments or is new to the run. One agent's flags mean nothing to another.
func commandFor(s *state.State, options Options) ([]string, error) {
	last, had := s.CommandOf[options.Agent]
	if had && len(options.Command) == 0 {
		return last, nil
	}
	adapter, err := registry.Find(options.Agent)
	if err != nil {
		return nil, err
	}
	next := agent.Continuation{Headless: s.Headless}
	return append([]string{append(last, options.Agent)[0]}, adapter.Continue(options.Command, next)...), nil
}

// unfinished finds the run that --continue means.
func (j *job) unfinished() (probe.Run, bool) {
	stateDir, err := store.DefaultStateDir()
	if err != nil {
		return probe.Run{}, false
	}
	entry, err := stateDir.Latest(func(e store.Entry) bool {
		return e.Err == nil && e.Name == j.config.Name && (e.Name != "" || e.Worktree == j.worktree) && e.Agent == j.agentName()
	})
	// An agent that is stopped or interrupted may exit 0 too.
	if err != nil || entry.Exit != nil && *entry.Exit == 0 && !entry.InTurn && entry.Supervision.Ending.Reason != protocol.Stopped {
		return probe.Run{}, false
	}
	subject, err := probe.OfRun(entry.Run)
	return subject, err == nil
}

// takeUp starts the job as a further launch of a run.
func (j *job) takeUp(subject probe.Run, start starter) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), host.SetupTimeout)
	defer cancel()
	s, run := subject.State, subject.Run
	if j.invocation.NoRestart != "" {
		return process.ExitFault, fmt.Errorf("a run with %s cannot be resumed; start it again from the program that drove it", j.invocation.NoRestart)
	}
	here := probe.Locate(ctx, s.Supervision.Place.Dir)
	moved := policy.Moved(s, here)
	if dir := host.ContinuationDir(s, j.invocation); probe.Locate(ctx, dir).Dir != "" {
		j.dir, j.worktree = dir, store.Worktree(dir)
	}
	args, events := j.command[1:], revocations(s)
	if j.adapter != nil && s.Session != "" {
		prompt := ""
		if s.InTurn || s.PursuingGoal || j.config.Unattended {
			prompt = policy.Prompt(policy.ContinuePrompt)
		}
		if j.agentName() != s.Agent {
			moved, prompt = cmp.Or(moved, j.agentName()+" takes over from "+s.Agent), policy.Prompt(policy.TakeOverPrompt)
		}
		next := host.Continuation(s, moved != "", prompt, j.invocation.Headless)
		args = j.adapter.Continue(args, next)
		if next.Session == "" {
			moved = cmp.Or(moved, "its session is gone")
			events = append(events, protocol.Event{Kind: protocol.Restarting, Reason: protocol.Fresh, Text: moved},
				protocol.Event{Kind: protocol.Posted, Text: "This run is resumed in a fresh session, because " + moved + ". Check that the objective still applies here."},
				protocol.Event{Kind: protocol.Posted, Text: handoff.ForNextSession(ctx, subject)})
		}
	}
	if j.adapter == nil {
		var reset []protocol.Event
		args, reset = loop.ResumedBy(j.profile, args, s, protocol.Resume)
		events = append(events, reset...)
	}
	claimed, err := run.Claim(func() error { return j.begin(ctx, run, events...) })
	switch {
	case err != nil:
		return process.ExitFault, err
	case !claimed:
		return process.ExitFault, fmt.Errorf("run %s is live; see it with `reanchor attach` or `reanchor log -f`, or end it with `reanchor stop`", run.ID())
	}
	endStrayAgent(s)
	host.Warnf("resuming run %s in %s", run.ID(), j.dir)
	if moved != "" {
		host.Warnf("%s, so this is a fresh session with the brief", moved)
	}
	if len(j.config.Allow) > 0 {
		host.Warnf("still allowed: %s", strings.Join(names(j.config.Allow.Steps()), ", "))
	}
	for _, process := range probe.ReadActivity(ctx, run, s).Processes {
		host.Warnf("still running: %s", brief.ProcessLine(process, time.Now()))
	}
	return start(j, j.plan(ctx, args))
}

// revocations repeats those of the run, since its grants stand too.
func revocations(s *state.State) (events []protocol.Event) {
	for _, revoked := range s.Ledger.Revocations {
		events = append(events, protocol.Event{Kind: protocol.Revoked, Steps: []protocol.Step{revoked.Step}})
	}
	return events
}

func names(steps []protocol.Step) (all []string) {
	for _, step := range steps {
		all = append(all, step.String())
	}
	return all
}

// endStrayAgent ends an agent that outlived all of its supervisors: a session takes only one writer.
func endStrayAgent(s *state.State) {
	if pid := s.AgentProcess.PID; procs.Alive(s.AgentProcess) && pid != os.Getpid() {
		process.EndAbandonedAgent(pid, func(sig syscall.Signal) { process.Signal(pid, sig) })
	}
}
