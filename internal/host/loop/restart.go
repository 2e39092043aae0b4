package loop

import (
	"cmp"
	"context"
	"fmt"
	"syscall"
	"time"

	"reanchor/internal/agent/profile"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// relieve readies the agent's next process. It gives an End instead, if there is to be none.
func (s *runLoop) relieve(order policy.Decision) (host.Plan, policy.Decision) {
	if s.adapter != nil {
		// The real program under a killed launcher must not write to the session beside its successor.
		s.seat.SignalJob(s.agent, syscall.SIGKILL)
	}
	s.seat.ResetTerminal()
	if wait := order.At.Sub(s.clock().Wall); order.Phase {
		host.Warnf("%s", order.Cause)
	} else if wait > time.Minute {
		host.Warnf("%s; waiting until %s", order.Cause, order.At.Local().Format("Mon 15:04 MST"))
	} else {
		host.Warnf("%s; starting it again%s", order.Cause, inSeconds(wait))
	}
	if ending, ends := s.waitUntil(order.At); ends {
		return host.Plan{}, ending
	}

	giveUp := func(reason protocol.Reason, cause string) (host.Plan, policy.Decision) {
		return host.Plan{}, policy.Decision{Op: policy.End, Status: cmp.Or(s.state.status, policy.ExitUnmet), Reason: reason, Cause: cause}
	}
	subject, err := s.subject()
	if err != nil {
		return giveUp(protocol.GaveUp, "cannot restart the agent: "+err.Error())
	}
	ctx, cancel := context.WithTimeout(context.Background(), host.SetupTimeout)
	defer cancel()
	p, moved := s.plan, ""
	s.await(ctx, func(ctx context.Context) {
		moved = s.moved(ctx, subject.State)
		if moved == "" && s.adapter != nil {
			next := host.Continuation(subject.State, order.Fresh, order.Prompt, s.watch.Headless)
			order.Fresh, order.Prompt, next.OmitOutputFlags = next.Session == "", next.Prompt, s.watch.Reviewing()
			if order.Handoff {
				s.log.Record(protocol.Event{Kind: protocol.Posted, Text: handoff.ForNextSession(ctx, subject)})
			}
			p.Dir = host.ContinuationDir(subject.State, s.invocation)
			p, err = host.WithHooks(ctx, s.adapter, p, s.adapter.Continue(p.Given, next), s.watch.Headless)
		}
	})
	switch {
	case s.stopRequested():
		return host.Plan{}, s.stopped()
	case moved != "":
		return giveUp(protocol.Moved, moved+", so the agent was not started again")
	case err != nil:
		return giveUp(protocol.GaveUp, "cannot restart the agent: "+err.Error())
	}
	s.look() // The last words of the old process must not pass for the new one's.
	s.log.Record(restarting(subject.State, order)...)
	if s.adapter == nil {
		reason := protocol.Restart
		if order.Fresh {
			reason = protocol.Fresh
		}
		args, reset := ResumedBy(p.Screen.Profile, p.Given, subject.State, reason)
		p.Args = args
		s.log.Record(reset...)
	}
	s.restarted = true
	return p, order
}

// moved says how the place differs from the record. A switch that was cut off is recorded now,
// because the next brief forgets the command.
func (s *runLoop) moved(ctx context.Context, run *state.State) string {
	here := s.prober.Place(ctx, run.Supervision.Place.Dir)
	moved := policy.Moved(run, here)
	if moved == "" && run.Supervision.Place.Dir != "" && here != run.Supervision.Place {
		s.log.Record(here.Event())
	}
	return moved
}

func inSeconds(wait time.Duration) string {
	if wait < time.Second {
		return ""
	}
	return fmt.Sprintf(" in %s", wait.Round(time.Second))
}

// waitUntil goes by the wall clock, which keeps running while the machine sleeps.
func (s *runLoop) waitUntil(at time.Time) (ending policy.Decision, ends bool) {
	for {
		now, setBack := s.followClock()
		at = at.Add(-setBack)
		if s.stopRequested() {
			return s.stopped(), true
		}
		ending, ends = s.watch.BudgetExceeded(now)
		if ends || !now.Wall.Before(at) {
			return ending, ends
		}
		s.serve(s.stopRequested, time.After(min(at.Sub(now.Wall), host.IdlePollInterval)))
	}
}

func restarting(s *state.State, order policy.Decision) (events []protocol.Event) {
	if s.Supervision.Wait.Reason != "" {
		events = append(events, protocol.Event{Kind: protocol.WaitEnded})
	}
	e := protocol.Event{Kind: protocol.Restarting, Reason: protocol.Restart, Text: order.Cause, Count: int64(order.Failures)}
	if order.Fresh {
		e.Reason = protocol.Fresh
	}
	if order.Round || order.Phase {
		e.Name = protocol.NextRound
	}
	return append(events, e)
}

// ResumedBy gives the arguments that take up a profiled command's work, and the reset that is.
// An agent whose hooks are heard tells of that itself.
func ResumedBy(p *profile.Profile, given []string, s *state.State, reason protocol.Reason) (args []string, reset []protocol.Event) {
	if p == nil {
		return given, nil
	}
	if !s.HookSeen {
		reset = []protocol.Event{{Kind: protocol.Reset, Reason: reason}}
	}
	if reason == protocol.Fresh {
		return given, reset
	}
	return p.Resumed(given, s.ResumeID()), reset
}
