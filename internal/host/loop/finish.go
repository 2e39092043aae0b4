package loop

import (
	"cmp"
	"context"
	"fmt"

	"reanchor/internal/brief"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/host/notify"
	"reanchor/internal/host/policy"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// conclude ends the launch as ordered, once its last agent is gone, and gives its status.
func (s *runLoop) conclude(order policy.Decision) int {
	s.result.deliver()
	if subject, err := s.subject(); err == nil {
		endedWell := order.Status == 0
		if endedWell && !s.stopRequested() {
			s.await(context.Background(), func(ctx context.Context) { order.Status = s.verdict(ctx, subject) })
		}
		if unproven := s.watch.Verify != "" || s.watch.PendingCheck() != ""; endedWell && unproven && s.stopRequested() {
			order = s.stopped() // A check that was skipped or cut off has neither passed nor failed.
		}
		if order.Cause != "" {
			s.await(context.Background(), func(ctx context.Context) { s.log.Record(s.unfinished(ctx, subject, order.Cause)) })
		}
		s.await(context.Background(), func(ctx context.Context) {
			if err := handoff.AtEnd(ctx, subject); err != nil {
				s.log.Record(protocol.Event{Kind: protocol.Warned, Text: err.Error()})
			}
		})
		if s.watch.Reap {
			s.serve(s.idle, nil) // A notifier is no leftover.
			s.await(context.Background(), func(context.Context) {
				if err := s.processes.EndLeftovers(subject.Run); err != nil {
					s.log.Record(protocol.Event{Kind: protocol.Warned, Text: "--reap: " + err.Error()})
				}
			})
		}
	}
	if notice, due := lastNotice(order); due {
		s.notify(notice)
	}
	s.serve(s.idle, nil)
	s.log.Record(protocol.Event{Kind: protocol.Ended, Exit: &order.Status, Reason: order.Reason, Text: order.Cause})
	return order.Status
}

// verdict is the status of a run whose agent ended well: whether the person's own commands pass.
func (s *runLoop) verdict(ctx context.Context, subject probe.Run) int {
	c, state := subject.Config, subject.State
	if c.Verify == "" && c.Until == "" {
		return 0
	}
	tree := s.prober.Tree(ctx, subject.Dir)
	attended := state.Agent != "" && !state.Headless && !c.Unattended
	if attended && tree.Digest == state.Repository(tree.Root).Digest && !state.Verified() {
		return 0 // The person changed nothing, and is waiting for their shell.
	}
	for _, command := range []string{c.Verify, s.watch.PendingCheck()} {
		if command == "" {
			continue
		}
		var verified protocol.Event
		done := announceCheck(ctx, subject, command)
		verified, tree = s.prober.Verify(ctx, subject, command, tree)
		done()
		s.log.Record(verified)
		if *verified.Exit != 0 {
			return policy.ExitUnmet
		}
	}
	return 0
}

// unfinished says where the work stood when reanchor ended it.
func (s *runLoop) unfinished(ctx context.Context, subject probe.Run, cause string) protocol.Event {
	tree := s.prober.Tree(ctx, subject.Dir)
	pass := brief.CompletionPass{Result: subject.Check(ctx), Causes: []string{"The run was ended: " + cause + "."}}
	pass.Next = cmp.Or(subject.Config.Until, subject.Config.Verify, probe.NextCheck(pass.Result, subject.State))
	return protocol.Event{Kind: protocol.Incomplete, Text: pass.Handoff(subject.State, tree), Digest: tree.Digest}
}

// lastNotice is not due for an end that the person made themselves.
func lastNotice(order policy.Decision) (notice notify.Event, due bool) {
	notice = notify.Event{Kind: notify.Finished, Text: "the run has finished", Exit: &order.Status}
	if order.Status != 0 {
		notice.Kind, notice.Text = notify.GaveUp, cmp.Or(order.Cause, fmt.Sprintf("the run ended with status %d", order.Status))
	}
	return notice, order.Reason != protocol.Stopped && order.Reason != protocol.Quit
}
