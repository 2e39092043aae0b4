package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/planning"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const maxTitle = 100

// open gives the launch's first start: the open task, a review that was cut off, or else what its arguments say.
func (s *runLoop) open() (host.Plan, policy.Decision) {
	order := s.first()
	if s.watch.Tasks == "" && !s.watch.Review {
		return s.plan, order
	}
	subject, err := s.subject()
	if err != nil || s.adapter == nil {
		if s.watch.Tasks != "" {
			return s.plan, fault("--tasks needs our hooks and the state directory, so the agent was not started")
		}
		s.watch.Review = false
		return s.plan, order
	}
	if s.watch.Tasks != "" {
		order = s.nextTask(subject.State.Phases, false, order)
	}
	if order.Op == policy.Restart && !order.Phase && s.watch.Review && subject.State.Phases.ReviewPending() {
		order = s.beginReview()
	}
	if !order.Phase || s.stopRequested() {
		return s.plan, order
	}
	host.Warnf("%s", order.Cause)
	ctx, cancel := context.WithTimeout(context.Background(), host.SetupTimeout)
	defer cancel()
	p, next := s.plan, agent.Continuation{Prompt: order.Prompt, OmitOutputFlags: s.watch.Reviewing()}
	s.await(ctx, func(ctx context.Context) {
		p, err = host.WithHooks(ctx, s.adapter, p, s.adapter.Continue(p.Given, next), s.watch.Headless)
	})
	if err != nil && !s.stopRequested() {
		return p, fault("cannot start the agent: " + err.Error())
	}
	return p, order
}

func fault(cause string) policy.Decision {
	return policy.Decision{Op: policy.End, Status: process.ExitFault, Reason: protocol.GaveUp, Cause: cause}
}

// advance turns the end of a phase that went well into the start of the next one.
func (s *runLoop) advance(order policy.Decision) policy.Decision {
	if s.watch.Tasks == "" && !s.watch.Review || !s.watch.EndedWell(order) {
		return s.watch.AdjustForReview(order)
	}
	subject, err := s.subject()
	switch {
	case err != nil:
		return fault(err.Error())
	case s.watch.Reviewing():
		return order
	case s.watch.Tasks != "" && subject.State.Phases.Task.Key != "":
		order = s.nextTask(subject.State.Phases, true, order)
		if !s.watch.EndedWell(order) {
			return order
		}
		s.watch.SetUntil(subject.Config.Until, s.tree())
		if s.watch.Until != "" {
			order = s.checkRound()
		}
		return s.advance(s.carryOut(order))
	case !s.watch.Review:
		return order
	case s.stopRequested():
		return s.stopped()
	}
	s.await(context.Background(), func(ctx context.Context) { order.Status = s.verdict(ctx, subject) })
	switch {
	case s.stopRequested():
		return s.stopped()
	case order.Status != 0:
		return order
	}
	return s.beginReview()
}

// nextTask brings the checklist up to date, and begins its first open task. With none, it gives otherwise.
func (s *runLoop) nextTask(phases state.Phases, passed bool, otherwise policy.Decision) policy.Decision {
	list, err := s.settleTicks(phases, passed)
	if err != nil {
		return fault("cannot go on with --tasks: " + err.Error())
	}
	open := list.Open()
	if passed || len(open) == 0 && phases.Task.Key != "" {
		s.log.Record(closing(phases.Task, passed))
	}
	if len(open) == 0 {
		return otherwise
	}
	task := open[0]
	place := fmt.Sprintf("%d of %d", slices.Index(list.Keys(), task.Key)+1, len(list))
	s.log.Record(protocol.Event{
		Kind: protocol.TaskBegan, ID: task.Key, Path: s.watch.Tasks, Name: place, Text: task.Text(), Digest: strings.Join(open.Keys(), " "),
	})
	return s.watch.BeginTask("task "+place+": "+text.Short(redact.Text(task.Title), maxTitle), s.tree())
}

func closing(task state.Task, passed bool) protocol.Event {
	e := protocol.Event{Kind: protocol.TaskEnded, ID: task.Key}
	if passed {
		e.Reason = protocol.Met
	}
	return e
}

// settleTicks takes back each tick that was made while the agent worked, and gives one to its task if that passed.
func (s *runLoop) settleTicks(phases state.Phases, passed bool) (planning.Checklist, error) {
	return planning.Mark(s.watch.Tasks, func(list planning.Checklist) {
		own, found := list.Find(phases.Task.Key, phases.Task.Title())
		for i, task := range list {
			if found && task.Key == own.Key && len(phases.UnverifiedKeys) > 0 {
				list[i].Done = passed
			} else if slices.Contains(phases.UnverifiedKeys, task.Key) {
				list[i].Done = false
			}
		}
		if passed && !found {
			s.log.Record(protocol.Event{Kind: protocol.Warned, Text: "task " + phases.Task.Place + " passed, but is no longer in " + s.watch.Tasks + ", so nothing was ticked for it"})
		}
	})
}

func (s *runLoop) beginReview() policy.Decision {
	tree := s.worktree()
	s.log.Record(probe.WithTree(protocol.Event{Kind: protocol.ReviewBegan}, tree))
	return s.watch.BeginReview(tree.Digest)
}

// closePhase leaves the checklist and the record true to how far the launch came.
func (s *runLoop) closePhase(order policy.Decision) policy.Decision {
	if s.watch.Tasks == "" && !s.watch.Reviewing() {
		return order
	}
	subject, err := s.subject()
	if err != nil {
		return order
	}
	var undone string
	switch phases := subject.State.Phases; {
	case s.watch.Reviewing() && phases.Review != nil:
		ended := protocol.Event{Kind: protocol.ReviewEnded, Session: phases.Review.Author, Reason: protocol.Met}
		if !s.watch.EndedWell(order) || subject.State.InTurn || strings.TrimSpace(phases.Review.Findings) == "" {
			ended.Reason, undone = protocol.Interrupted, "the review did not finish"
		}
		s.log.Record(probe.WithTree(ended, s.worktree()))
		s.watch.SetUntil(subject.Config.Until, "") // The reviewer may have changed a file.
	case phases.Task.Key != "":
		undone = "task " + phases.Task.Place + " stays open"
		if _, err := s.settleTicks(phases, false); err != nil && order.Status != process.ExitFault {
			s.log.Record(protocol.Event{Kind: protocol.Warned, Text: "a tick of the agent's may be left in the checklist: " + err.Error()})
		}
	}
	if undone == "" {
		return order
	}
	order.Status, order.Reason = cmp.Or(order.Status, policy.ExitUnmet), cmp.Or(order.Reason, protocol.GaveUp)
	order.Cause = strings.TrimSuffix(undone+": "+order.Cause, ": ")
	return order
}
