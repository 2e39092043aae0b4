package loop

import (
	"cmp"
	"context"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/brief"
	"reanchor/internal/host"
	"reanchor/internal/host/notify"
	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const escapeKey = "\x1b"

// runLoop carries out what a policy.Watch orders, from the agent's first start to the launch's end.
type runLoop struct {
	*agentHost
	plan       host.Plan
	launch     store.Launch
	adapter    agent.Adapter // nil for any other command
	invocation agent.Invocation
	watch      policy.State
	feed       feed
	result     lastResult
	file       briefFile
	// servers are those that the agent waited for at the latest look at its commands.
	servers []protocol.ProcessID
	// origin is when the launch began, by the wall clock as it last stood.
	origin time.Time
	// restarted is set once the first process has been replaced.
	restarted bool
}

// newShift reads what the launch was asked for. A launch with no record gets one start and no more.
func newShift(h *agentHost, p host.Plan) *runLoop {
	s := &runLoop{agentHost: h, plan: p, launch: store.OpenLaunch(p.Launch)}
	s.adapter, _ = registry.Find(p.Agent)
	if s.adapter != nil {
		s.invocation = s.adapter.Inspect(p.Given)
	}
	s.feed = feed{launch: s.launch, adapter: s.adapter, began: h.clock().Wall, transcripts: map[string]*transcript{}}
	subject, err := s.subject()
	if err != nil {
		return s
	}
	s.origin, s.feed.run, s.feed.offset = s.feed.began, subject.Run, host.FileSize(subject.Run.Journal().Path)
	s.watch.Policy = policy.Policy{
		Config: subject.Config, HasAdapter: subject.State.Agent != "", Hooked: s.adapter != nil,
		Headless: subject.State.Headless, Irreplaceable: s.invocation.NoRestart != "",
		Resumable: p.Screen.Profile.CanResume() && !p.Screen.Fallback,
	}
	s.watch.Inherit(subject.State)
	return s
}

func (s *runLoop) subject() (probe.Run, error) {
	if s.plan.Launch == "" {
		return probe.Run{}, store.ErrNone
	}
	return probe.OfLaunch(s.launch)
}

func (s *runLoop) work() (status int, err error) {
	p, order := s.open()
	for order.Op == policy.Restart {
		p = s.withBrief(p)
		s.handleWaitingEvents()
		if s.stopRequested() {
			order = s.stopped()
			break
		}
		s.watch.Started(s.clock(), order.Fresh, order.Prompt != "")
		status, err = s.startAgent(p, s.redirect)
		if err != nil {
			order = policy.Decision{Op: policy.End, Status: status}
			break
		}
		order = s.advance(s.attend())
		if order.Op == policy.Restart {
			p, order = s.relieve(order)
		}
	}
	return s.conclude(s.closePhase(order)), err
}

// first describes the start that the launch's own arguments make.
func (s *runLoop) first() policy.Decision {
	order := policy.Decision{Op: policy.Restart}
	if s.adapter != nil {
		order.Prompt = s.adapter.Inspect(s.plan.Args).Prompt
	}
	if subject, err := s.subject(); err == nil {
		order.Fresh = subject.State.Supervision.Expected == protocol.Fresh
		s.beside(func() {
			subject.Run.Store().PruneDaily(int(subject.Config.KeepRuns), time.Duration(subject.Config.KeepFor))
		})
	}
	return order
}

// attend sees one process of the agent's to its end, and gives what follows: Restart or End.
func (s *runLoop) attend() policy.Decision {
	var order policy.Decision
	for order.Op == policy.Nothing && !s.agentOver() {
		pace := host.IdlePollInterval
		if s.watch.Busy() || s.keepsBrief() {
			pace = host.PollInterval
		}
		s.serve(s.agentOver, time.After(pace))
		if !s.agentOver() && s.state.phase != leaving && s.plan.Launch != "" {
			order = s.carryOut(s.watch.Tick(s.look()))
		}
	}
	if s.agentOver() && order.Op == policy.Restart {
		order = policy.Decision{} // It left while that was decided, perhaps because the person quit.
	}
	s.dismiss()
	status := s.state.status
	s.log.Record(protocol.Event{Kind: protocol.AgentExited, Exit: &status})
	survivors(s.log, s.prober)
	s.log.RecordNotes()
	s.closeAgent(status)
	look := s.look()
	switch {
	case s.stopRequested():
		return policy.Decision{Op: policy.End, Status: status, Reason: protocol.Stopped}
	case order.Op == policy.Dismiss:
		return s.carryOut(s.watch.Exited(0, look))
	case order.Op == policy.Nothing:
		return s.carryOut(s.watch.Exited(status, look))
	}
	return order
}

// carryOut does all of an order that leaves the agent's process as it is, and gives the rest.
func (s *runLoop) carryOut(order policy.Decision) policy.Decision {
	s.log.Record(order.Record...)
	for _, notice := range order.Notices {
		s.notify(notice)
	}
	switch order.Op {
	case policy.Check:
		return s.carryOut(s.checkRound())
	case policy.EndServers:
		for _, server := range s.servers {
			s.processes.EndServer(server)
		}
		return policy.Decision{}
	case policy.Escape:
		s.seat.SendKeys(escapeKey) // Where it cannot, the next step ends the agent instead.
		return policy.Decision{}
	case policy.Wake:
		if s.processes.Wake(s.launch, order.Prompt) {
			return policy.Decision{}
		}
		order.Op = policy.Restart
	}
	return order
}

// checkRound runs --until.
func (s *runLoop) checkRound() policy.Decision {
	if s.stopRequested() {
		return s.stopped()
	}
	subject, err := s.subject()
	if err != nil {
		return policy.Decision{Op: policy.End, Status: process.ExitFault, Reason: protocol.GaveUp, Cause: err.Error()}
	}
	ctx := context.Background()
	if timeout := time.Duration(s.watch.Timeout); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout-s.clock().Elapsed)
		defer cancel()
	}
	var verified protocol.Event
	if s.agentOver() {
		defer announceCheck(ctx, subject, s.watch.Until)()
	}
	s.await(ctx, func(ctx context.Context) {
		verified, _ = s.prober.Verify(ctx, subject, s.watch.Until, s.prober.Tree(ctx, subject.Dir))
	})
	if s.stopRequested() {
		return s.stopped()
	}
	failure := brief.Quote("The user's check fails:", probe.FailureText(verified))
	return s.watch.Checked(verified, failure, !s.agentOver(), s.look())
}

// stopped is the end of a launch that was told to quit while no agent was there to give a status.
func (s *runLoop) stopped() policy.Decision {
	return policy.Decision{Op: policy.End, Status: process.ExitSignalBase + int(s.state.quit), Reason: protocol.Stopped}
}

// notify does not wait for the notifiers. One that fails gets a warning.
func (s *runLoop) notify(event notify.Event) {
	if len(s.watch.Notify) == 0 {
		return
	}
	event.Time, event.Dir = s.clock().Wall, s.plan.Dir
	if subject, err := s.subject(); err == nil {
		event.Run, event.Name, event.Dir = subject.Run.ID(), subject.State.Name, cmp.Or(subject.Dir, event.Dir)
	}
	targets := s.watch.Notify
	s.beside(func() {
		if err := notify.Send(context.Background(), targets, event); err != nil {
			s.log.Record(protocol.Event{Kind: protocol.Warned, Text: err.Error()})
		}
	})
}
