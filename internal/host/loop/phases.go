package loop

import (
	"cmp"
	"strings"

	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// phases leads a launch through --tasks and --review. A phase is one task or the review, and each
// has a fresh session.
type phases struct {
	*launch
	observer *observer
	executor executor
	task     *taskProgress
}

func (p phases) enabled() bool { return p.policy.Tasks != "" || p.policy.Review }

// first returns the start of the open task or of an interrupted review. With neither, it returns start.
func (p phases) first(start policy.Decision) policy.Decision {
	if !p.enabled() {
		return start
	}
	run, err := p.load()
	if err != nil || p.invocation.NoSessions {
		if p.policy.Tasks != "" {
			return endByFault("--tasks needs reanchor's hooks and the state directory, so the agent was not started")
		}
		p.policy.Review = false
		return start
	}
	if p.policy.Tasks != "" {
		start = p.nextTask(run.State.Phases, false, start)
	}
	noTaskLeft := start.Op == policy.Restart && !start.Phase
	review := run.State.Phases.Review
	authorHasMessage := review != nil && review.Author == run.State.Session && run.State.HasUnreadReply() // A review follows its turn.
	if noTaskLeft && p.policy.Review && run.State.Phases.ReviewPending() && !authorHasMessage {
		return p.beginReview()
	}
	return start
}

// advance turns the end of a phase that went well into the start of the next one.
func (p phases) advance(decision policy.Decision) policy.Decision {
	if decision.WorkFailed && p.policy.KeepGoing && !p.endRequested() {
		return p.passOver(decision)
	}
	if !p.enabled() || !p.policy.EndedWell(decision) {
		return p.policy.AdjustForReview(decision)
	}
	run, err := p.load()
	switch {
	case err != nil:
		return endByFault(err.Error())
	case p.policy.Reviewing():
		return decision
	case p.policy.Tasks != "" && run.State.Phases.Task.Key != "":
		return p.afterTask(run, decision)
	case p.policy.Review:
		return p.reviewIfVerified(run, decision)
	}
	return decision
}

func (p phases) reviewIfVerified(run probe.Run, end policy.Decision) policy.Decision {
	if !p.endRequested() {
		end.Status = p.executor.verify(run)
	}
	switch {
	case p.endRequested():
		return p.endBySignal()
	case end.Status != 0:
		return end
	}
	return p.beginReview()
}

func (p phases) beginReview() policy.Decision {
	tree := p.observer.worktree()
	p.log.Record(probe.WithTree(event.Of(protocol.ReviewBegan), tree))
	return p.policy.BeginReview(tree.Digest)
}

// close records how far the launch came. A task or review that is left open makes the end a failure.
func (p phases) close(end policy.Decision) policy.Decision {
	if p.policy.Tasks == "" && !p.policy.Reviewing() {
		return end
	}
	run, err := p.load()
	if err != nil {
		return end
	}
	progress := run.State.Phases
	switch {
	case p.policy.Reviewing() && progress.Review != nil:
		return p.closeReview(run, end)
	case progress.Task.Key != "":
		_, err := p.correctTicks(progress, false)
		if err != nil && end.Status != process.ExitFault {
			p.log.Record(event.Warned("a task that the agent marked as done itself may still be marked in the checklist: " + err.Error()))
		}
		end = asUnfinished(end, "task "+progress.Task.Position+" stays open")
	}
	if count := len(p.task.passedOver); count > 0 {
		end = asUnfinished(end, "--keep-going left "+text.Count(count, "task")+" open")
	}
	return end
}

func (p phases) closeReview(run probe.Run, end policy.Decision) policy.Decision {
	review, outcome := run.State.Phases.Review, protocol.Met
	if !p.policy.EndedWell(end) || run.State.InTurn || strings.TrimSpace(review.Findings) == "" {
		outcome, end = protocol.Interrupted, asUnfinished(end, "the review did not finish")
	}
	p.log.Record(probe.WithTree(event.ReviewEnded(review.Author, outcome), p.observer.worktree()))
	p.policy.SetUntil(run.Config.Until, "") // The reviewer may have changed a file.
	return end
}

func asUnfinished(end policy.Decision, what string) policy.Decision {
	end.Status, end.Reason = cmp.Or(end.Status, policy.ExitUnmet), cmp.Or(end.Reason, protocol.GaveUp)
	end.Cause = strings.TrimSuffix(what+": "+end.Cause, ": ")
	return end
}
