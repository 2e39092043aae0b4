package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"syscall"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// relieve readies the agent's next process. It gives an End instead, if there is to be none.
func (s *runLoop) relieve(order policy.Decision) (Plan, policy.Decision) {
	if s.adapter != nil {
		// The real program under a killed launcher must not write to the session beside its successor.
		s.seat.SignalJob(s.agent, syscall.SIGKILL)
	}
	s.seat.ResetTerminal()
	if wait := order.At.Sub(s.clock().Wall); order.Phase {
		Warnf("%s", order.Cause)
	} else if wait > time.Minute {
		Warnf("%s; waiting until %s", order.Cause, order.At.Local().Format("Mon 15:04 MST"))
	} else {
		Warnf("%s; starting it again%s", order.Cause, inSeconds(wait))
	}
	if ending, ends := s.waitUntil(order.At); ends {
		return Plan{}, ending
	}

	giveUp := func(reason protocol.Reason, cause string) (Plan, policy.Decision) {
		return Plan{}, policy.Decision{Op: policy.End, Status: cmp.Or(s.state.status, policy.ExitUnmet), Reason: reason, Cause: cause}
	}
	subject, err := s.subject()
	if err != nil {
		return giveUp(protocol.GaveUp, "cannot restart the agent: "+err.Error())
	}
	ctx, cancel := context.WithTimeout(context.Background(), SetupTimeout)
	defer cancel()
	p, moved := s.plan, ""
	s.await(ctx, func(ctx context.Context) {
		moved = s.moved(ctx, subject.State)
		if moved == "" && s.adapter != nil {
			next := Continuation(subject.State, order.Fresh, order.Prompt, s.watch.Headless)
			order.Fresh, order.Prompt, next.OmitOutputFlags = next.Session == "", next.Prompt, s.watch.Reviewing()
			if order.Handoff {
				s.log.Record(protocol.Event{Kind: protocol.Posted, Text: handoff.ForNextSession(ctx, subject)})
			}
			p.Dir = ContinuationDir(subject.State, s.invocation)
			p, err = WithHooks(ctx, s.adapter, p, s.adapter.Continue(p.Given, next), s.watch.Headless)
		}
	})
	switch {
	case s.stopRequested():
		return Plan{}, s.stopped()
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
		args, reset := resumedBy(p.Screen.Profile, p.Given, subject.State, reason)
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
		s.serve(s.stopRequested, time.After(min(at.Sub(now.Wall), IdlePollInterval)))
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
