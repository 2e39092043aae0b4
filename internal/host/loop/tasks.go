package loop

import (
	"context"
	"fmt"
	"slices"

	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/planning"
	"reanchor/internal/work/probe"
	"reanchor/internal/work/restore"
	"reanchor/protocol"
)

const maxTaskTitle = 100

// taskProgress is what a launch remembers of its tasks, beyond the journal.
type taskProgress struct {
	start state.Tree // the worktree when the task in progress began
	asked bool       // the agent was asked whether it is done, because it had changed nothing
	// passedOver has the keys of the tasks that --keep-going has left open.
	passedOver []string
	list       planning.Checklist // as it was when the task in progress began
}

// afterTask begins the next task. After the last one, the person's --until judges the whole work.
func (p phases) afterTask(run probe.Run, end policy.Decision) policy.Decision {
	if !p.task.asked && p.changedNothing(run) {
		p.task.asked = true
		return p.policy.AskIfDone()
	}
	cause := p.executor.objection(run.State.Phases.TaskSince)
	if p.endRequested() {
		return p.endBySignal()
	} else if cause != "" {
		return p.advance(policy.Reject(cause))
	}
	decision := p.nextTask(run.State.Phases, true, end)
	if !p.policy.EndedWell(decision) || len(p.task.passedOver) > 0 {
		return decision
	}
	p.policy.SetUntil(run.Config.Until, p.observer.worktree().Digest)
	if p.policy.Until != "" {
		decision = p.executor.checkRound()
	}
	return p.advance(p.executor.execute(decision))
}

// changedNothing does not count a tick of the agent's as a change. Outside a repository it is false.
func (p phases) changedNothing(run probe.Run) (same bool) {
	_, _ = p.correctTicks(run.State.Phases, false) // nextTask reports an error.
	now, start := p.observer.worktree(), p.task.start
	p.observer.probe(func(ctx context.Context, run probe.Run) {
		same = now.Digest != "" && now.Digest == start.Digest && now.Head == start.Head && len(run.Elsewhere(ctx, run.State.Phases.TaskSince)) == 0
	})
	return same
}

// nextTask updates the checklist and begins its first open task. If there is none, it returns otherwise.
func (p phases) nextTask(progress state.Phases, passed bool, otherwise policy.Decision) policy.Decision {
	list, err := p.correctTicks(progress, passed)
	if err != nil {
		return endByFault("cannot continue with --tasks: " + err.Error())
	}
	p.warnOfRemovedTasks(list, progress.Task.Key)
	task, found := list.Next(p.task.passedOver)
	tickedByPerson := !found && progress.Task.Key != ""
	if passed || tickedByPerson {
		p.log.Record(event.TaskEnded(progress.Task.Key, passed))
	}
	if !found {
		return otherwise
	}
	return p.beginTask(list, task)
}

// warnOfRemovedTasks speaks up because the agent, and not the person, may have removed them. A reworded task is still there.
func (p phases) warnOfRemovedTasks(now planning.Checklist, current string) {
	for _, task := range p.task.list.Open() {
		if _, found := now.Find(task.Key, task.Title); !found && task.Key != current && len(now) < len(p.task.list) {
			const format = "the task %q was removed from %s during the run, so it was not worked on"
			p.log.Record(event.Warned(fmt.Sprintf(format, text.Short(task.Title, maxTaskTitle), p.policy.Tasks)))
		}
	}
}

func (p phases) beginTask(list planning.Checklist, task planning.Task) policy.Decision {
	position := fmt.Sprintf("%d of %d", slices.Index(list.Keys(), task.Key)+1, len(list))
	if p.policy.KeepGoing { // To put the task's changes aside, passOver needs the files as they are before it.
		if run, err := p.load(); err == nil {
			p.takeCheckpoint(run, checkpoint.AtLaunch)
		}
	}
	p.log.Record(event.TaskBegan(task.Key, p.policy.Tasks, position, task.Text(), list.Open().Keys()))
	p.task.start, p.task.asked, p.task.list = p.observer.worktree(), false, list
	title := text.Short(redact.Text(task.Title), maxTaskTitle)
	return p.policy.BeginTask("task "+position+": "+title, p.task.start.Digest)
}

// passOver puts the changes of a blocked or failed task aside, and begins the next. With none left, the changes stay.
func (p phases) passOver(end policy.Decision) policy.Decision {
	run, err := p.load()
	if err != nil || run.State.Phases.Task.Key == "" {
		return end
	}
	progress := run.State.Phases
	list, err := p.correctTicks(progress, false)
	own, _ := list.Find(progress.Task.Key, progress.Task.Title())
	passedOver := append(slices.Clip(p.task.passedOver), own.Key)
	next, found := list.Next(passedOver)
	if err != nil || !found {
		return end // close reports the error.
	}
	aside, err := restore.PutAside(p.status.untilEndSignal, run, progress.TaskSince)
	if err != nil {
		end.Cause += "; its changes cannot be moved to a checkpoint, so no further task was tried: " + err.Error()
		return end
	}
	p.task.passedOver = passedOver
	p.log.Record(event.TaskLeftOpen(progress.Task.Key, end.Reason, end.Cause, aside.Checkpoint, aside.Files, commitsSince(run, p.task.start)))
	isOwn := func(w probe.Weakening) bool { return w.Time.After(progress.TaskSince) }
	if end.Reason == protocol.Rejected && slices.ContainsFunc(run.Findings(p.status.untilEndSignal).Weakened, isOwn) {
		return policy.Reject("a commit of task " + progress.Task.Position + " has weakened the check, so no further task was tried")
	}
	host.Warn("task " + progress.Task.Position + " stays open: " + redact.Line(end.FullCause()))
	return p.beginTask(list, next)
}

func commitsSince(run probe.Run, start state.Tree) int {
	const most = 1000
	repo, _ := git.Find(run.Dir) // After an error, none is counted.
	commits, _ := repo.Commits(context.Background(), start.Head, most)
	return len(commits)
}

// correctTicks removes the ticks that were made while the agent worked, and ticks its task if that passed.
func (p phases) correctTicks(progress state.Phases, passed bool) (planning.Checklist, error) {
	return planning.Mark(p.policy.Tasks, func(list planning.Checklist) {
		own, found := list.Find(progress.Task.Key, progress.Task.Title())
		for i, task := range list {
			if found && task.Key == own.Key && len(progress.UnverifiedKeys) > 0 {
				list[i].Done = passed
			} else if slices.Contains(progress.UnverifiedKeys, task.Key) {
				list[i].Done = false
			}
		}
		if passed && !found {
			const format = "task %s passed, but is no longer in %s, so it could not be marked as done"
			p.log.Record(event.Warned(fmt.Sprintf(format, progress.Task.Position, p.policy.Tasks)))
		}
	})
}
