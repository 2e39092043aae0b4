package recovery

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	// maxWrites is how many of the files that one command names the journal keeps.
	maxWrites = 100
	// maxUnseenCallTime is the longest that a call that no hook saw is taken to have run.
	maxUnseenCallTime = 10 * time.Minute
)

// mayWrite reports whether the call may change files, and is not recorded as a command.
func (c call) mayWrite() bool {
	reporter, ok := c.adapter.(agent.CallReporter)
	return ok && !c.reports(protocol.CommandStarted) && !c.reports(protocol.CommandEnded) && reporter.MayWrite(c.Tool.Name)
}

// callID is never empty, so that a call's end finds its start.
func (c call) callID() string { return cmp.Or(c.Tool.ID, c.Tool.Name) }

// callEnded returns the end of a call that is neither a command nor an edit, which have events of their own.
func callEnded(c call) []protocol.Event {
	if !c.mayWrite() || c.reports(protocol.FileEdited) {
		return nil
	}
	return event.List(event.CallEnded(c.callID()))
}

// fileEdited ties an edit to its call, and to the file's real path, which is the one that git lists.
func (o observer) fileEdited(e protocol.Event) protocol.Event {
	e.ID = o.callID()
	if resolved := fsutil.Resolve(e.Path); resolved != e.Path {
		e.Paths = []string{resolved}
	}
	return e
}

func realPaths(written []string) []string {
	return text.Map(written[:min(len(written), maxWrites)], fsutil.Resolve)
}

// unseenCalls returns the calls that a conversation made without reanchor, so that the files that they changed
// count as the run's own.
func unseenCalls(c call) []protocol.Event {
	reason := c.resetReason()
	isFirstHook := reason == protocol.Compaction && len(c.log.current.Roots) == 0 // or the journal is lost
	if c.Subagent != "" || reason != protocol.Resume && reason != protocol.Fork && !isFirstHook {
		return nil
	}
	return callsSinceLastHook(c)
}

func callsSinceLastHook(c call) (events []protocol.Event) {
	reporter, reportsCalls := c.adapter.(agent.CallReporter)
	if !reportsCalls {
		return nil
	}
	seenUntil, next := c.log.state().Work.LastHook, time.Now()
	for entry := range pastEntries(c) {
		if entry.Time.IsZero() {
			continue
		}
		if !entry.Time.After(seenUntil) {
			break
		}
		events = append(events, unseenCall(entry.Clone(), next, cmp.Or(entry.Dir, c.Dir), reporter)...)
		if entry.Kind != agent.ReadCall { // Reads run beside other calls.
			next = entry.Time
		}
	}
	slices.Reverse(events)
	return events
}

// unseenCall returns a call's end and then its start. It has ended by the time of the next entry.
func unseenCall(entry agent.Entry, next time.Time, dir string, reporter agent.CallReporter) []protocol.Event {
	id := "earlier"
	started, ended := event.CallStarted(id), event.CallEnded(id)
	switch {
	case entry.Outcome == agent.Refused:
		return nil
	case entry.Kind == agent.ShellCall:
		started.Paths = realPaths(shell.Observe(entry.Text, dir).Writes)
	case entry.Kind == agent.EditCall && entry.Outcome != agent.Failed && len(entry.Paths) > 0:
		started.Paths, ended = realPaths(entry.Paths), event.FileEdited(entry.Paths[0])
		ended.ID = id
	case entry.Kind != agent.SubagentCall && (entry.Kind != agent.OtherCall || !reporter.MayWrite(entry.Tool)):
		return nil
	}
	if latest := entry.Time.Add(maxUnseenCallTime); next.After(latest) {
		next = latest
	}
	return event.List(event.At(next, ended), event.At(entry.Time, started))
}

// enter returns the baseline of each new repository among dirs. If the call may change them, it also notes those
// that are not the session's.
func (o observer) enter(edited string, dirs []string, mayChange bool) []protocol.Event {
	events := o.newRepositories(edited, dirs...)
	roots, session := slices.Clone(o.log.current.Roots), o.log.current.Supervision.Place.Root
	for _, found := range events {
		roots = append(roots, found.Repository.Root)
	}
	if !mayChange || len(roots) == 1 && roots[0] == session {
		return events
	}
	for _, root := range slices.Compact(text.Map(dirs, checkpoint.RootOf)) {
		if root != session && slices.Contains(roots, root) {
			events = append(events, event.WorkedIn(root))
		}
	}
	return events
}

// createdWorktrees returns the events for the worktrees that a command has added.
func (o observer) createdWorktrees(command state.Command) (events []protocol.Event) {
	if !strings.Contains(cmp.Or(o.Tool.Command, command.Text), "worktree") || o.log.current.RootsFull() {
		return nil
	}
	for _, found := range probe.CreatedWorktrees(o.log.current.Roots, command.Time) {
		events = append(events, found, event.WorkedIn(found.Repository.Root))
	}
	return events
}
