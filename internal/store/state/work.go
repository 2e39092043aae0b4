package state

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"reanchor/internal/store/event"
	"reanchor/protocol"
)

const (
	// MaxOwnFiles is how many files a run remembers having changed.
	MaxOwnFiles  = 2000
	maxOpenCalls = 256
	maxPeriods   = 512
	// maxCallTime is how long a call is taken to be the writer of whatever changes. A longer one is a server, or has
	// waited in a dialog.
	maxCallTime = 10 * time.Minute
	// hookTime is how long a hook of the user's is taken to run, unless the agent is seen to have gone on.
	hookTime = 2 * time.Minute
	// startError covers a process's start, which the system derives from a boot time in whole seconds.
	startError = time.Second
)

// Period is a start and an end in Unix milliseconds, both included.
type Period [2]int64

// Periods are in order, and do not overlap.
type Periods []Period

func periodOf(from, to time.Time) Period { return Period{from.UnixMilli(), to.UnixMilli()} }

// Overlap reports whether any moment from one time to another is in a period.
func (p Periods) Overlap(from, to time.Time) bool {
	asked := periodOf(from, to)
	return slices.ContainsFunc(p, func(q Period) bool { return q[0] <= asked[1] && asked[0] <= q[1] })
}

// insert adds a period, and joins it with those that it overlaps.
func (p Periods) insert(from, to time.Time) Periods {
	added := periodOf(from, to)
	added[0] = min(added[0], added[1]) // The clock may have been set back.
	end := len(p)
	for end > 0 && p[end-1][0] > added[1] {
		end--
	}
	start := end
	for start > 0 && p[start-1][1] >= added[0] {
		start--
		added = Period{min(added[0], p[start][0]), max(added[1], p[start][1])}
	}
	return slices.Replace(p, start, end, added)
}

// cover is like insert. To stay within the limit it forgets the oldest gap, and never a period.
func (p Periods) cover(from, to time.Time) Periods {
	p = p.insert(from, to)
	if len(p) > maxPeriods {
		p[1][0] = p[0][0]
		return p[1:]
	}
	return p
}

// endBy shortens the last period.
func (p Periods) endBy(at time.Time) {
	if last := len(p) - 1; last >= 0 && p[last][0] <= at.UnixMilli() {
		p[last][1] = min(p[last][1], at.UnixMilli())
	}
}

// OwnFile is a file that the run changed.
type OwnFile struct {
	First  int64  `json:"f"`           // when that became known, in Unix milliseconds
	Edited int64  `json:"e,omitempty"` // when an editing tool last changed it
	Mark   string `json:"m,omitempty"` // the digest of the content that the run left, if known
}

// OpenCall is a tool call that may still change files.
type OpenCall struct {
	ID, Subagent, Task           string `json:",omitempty"`
	Began                        time.Time
	Paths                        []string `json:",omitempty"` // the files that it names for writing
	IsCommand, IsCheck, ReadOnly bool     `json:",omitempty"`
	Background                   bool     `json:",omitempty"` // the agent has gone on without its result
}

// Work says when the agent was able to change files, and which ones it is known to have changed.
type Work struct {
	Files map[string]OwnFile `json:",omitempty"` // by absolute path
	// Restored has the digests of untracked files that a call wrote again as they were, as `git stash pop` does.
	Restored map[string]string `json:",omitempty"`
	Open     []OpenCall        `json:",omitempty"`
	// Elsewhere has the worktrees besides the session's that a call may have changed, with the time of the latest one.
	Elsewhere map[string]time.Time `json:",omitempty"`

	Calls      Periods `json:",omitempty"` // what changed in these was changed by a call
	CheckRuns  Periods `json:",omitempty"` // a check may create a file, but edits none of the person's
	Running    Periods `json:",omitempty"` // a call, a process or a service was running
	AfterCalls Periods `json:",omitempty"` // a hook of the user's on a call, if there is one, may have been running
	AtStops    Periods `json:",omitempty"` // the same for a hook at a stop

	// Reporter is the latest agent whose hooks reported every call.
	Reporter string `json:",omitempty"`
	// LaunchedAt is set until the launch ends.
	LaunchedAt time.Time `json:",omitzero"`
	// Last is when the agent was last seen to end a call, or to begin or end a turn.
	Last time.Time `json:",omitzero"`
	// LastHook is the same, but an exit or a launch does not move it.
	LastHook time.Time `json:",omitzero"`
}

// ReportsCalls reports whether the journal has every tool call of the latest launch.
func (s *State) ReportsCalls() bool { return s.Agent != "" && s.Agent == s.Work.Reporter }

// InCall reports whether a file that changed between two times is taken to have been changed by the agent. If its
// calls are not reported, that is so during its whole launch.
func (s *State) InCall(from, to time.Time) bool {
	unreported := !s.ReportsCalls() && s.Exit == nil && !to.Before(s.Work.LaunchedAt)
	return unreported || s.Work.Calls.Overlap(from, to)
}

// MayHaveWorked reports whether any call, process or service of the agent may have been running between two times.
// live has the processes that the journal may not know yet.
func (s *State) MayHaveWorked(from, to time.Time, live []protocol.Process) bool {
	return !s.ReportsCalls() || s.Work.Running.Overlap(from, to) ||
		slices.ContainsFunc(s.Work.Open, func(c OpenCall) bool { return !c.Began.After(to) }) ||
		slices.ContainsFunc(s.Services, func(service Service) bool { return !service.Started.After(to) }) ||
		slices.ContainsFunc(slices.Concat(s.Seen, live), func(p protocol.Process) bool { return !p.Started.Add(-startError).After(to) })
}

// applyToWork must come before the rest of the fold, which forgets the agent, process or service that has ended.
func (s *State) applyToWork(e *protocol.Event) {
	w := &s.Work
	switch e.Kind {
	case protocol.SessionStarted:
		if e.Reason == protocol.EveryCall {
			w.Reporter = s.Agent
		}
	case protocol.CommandStarted, protocol.CallStarted, protocol.Damaged:
		w.applyStart(e)
	case protocol.CommandEnded, protocol.CallEnded, protocol.FileEdited:
		w.applyEnd(e)
	case protocol.WorkedIn:
		w.addElsewhere(e.Dir, e.Time)
	case protocol.Placed:
		if left := s.Supervision.Place.Root; left != "" && left != treeOf(*e).Root { // The session has moved to another worktree.
			w.addElsewhere(left, e.Time)
		}
	case protocol.FilesChanged:
		w.applyFiles(e)
	case protocol.Compacting, protocol.TurnBegan, protocol.TurnEnded, protocol.SentBack, protocol.SubagentEnded:
		w.applyPause(e, len(s.Subagents) > 0)
	case protocol.Verified:
		began, known := event.CheckBegan(*e)
		if !known {
			began = w.Last
		}
		w.Running = w.Running.cover(began, e.Time)
	case protocol.AgentExited, protocol.Launched, protocol.Ended:
		s.applyExitToWork(e)
	case protocol.ProcessEnded:
		w.Running = w.Running.cover(s.startOfProcess(*e), e.Time)
	case protocol.ServiceStarted, protocol.ServiceStopped:
		if len(s.Services) > 0 { // Either event may remove one. The first is the oldest.
			w.Running = w.Running.cover(s.Services[0].Started, e.Time)
		}
	}
}

func (w *Work) addElsewhere(root string, at time.Time) {
	if w.Elsewhere == nil {
		w.Elsewhere = map[string]time.Time{}
	}
	w.Elsewhere[root] = at
}

func (w *Work) applyStart(e *protocol.Event) {
	call := OpenCall{ID: e.ID, Subagent: e.Subagent, Began: e.Time, Paths: e.Paths, IsCommand: e.Kind == protocol.CommandStarted}
	call.ReadOnly, call.IsCheck = e.ReadOnly, e.Reason == protocol.Check || e.Reason == protocol.Unproven
	if e.Reason == protocol.Background {
		call.IsCommand, call.Background = true, true
	}
	if e.Kind == protocol.Damaged { // It may have been the start of a call.
		call.Began = w.Last
	}
	if len(w.Open) == maxOpenCalls {
		w.Open[1].Began, w.Open = w.Open[0].Began, w.Open[1:]
	}
	w.Open = append(w.Open, call)
	if e.Time.After(w.LastHook) {
		w.LastHook = e.Time
	}
}

func (w *Work) applyEnd(e *protocol.Event) {
	if e.Kind == protocol.FileEdited {
		for _, path := range append([]string{e.Path}, e.Paths...) {
			w.addFiles([]string{path}, e.Time)
			w.Files[path] = OwnFile{w.Files[path].First, e.Time.UnixMilli(), w.Files[path].Mark}
		}
	}
	call, found := removeFirst(&w.Open, func(c OpenCall) bool {
		return c.ID == e.ID && e.ID != "" || e.ID == "" && e.Name != "" && c.Task == e.Name
	})
	if !found && e.Kind == protocol.CommandEnded || e.Reason == protocol.Refused {
		return
	}
	if !found { // The hook before it died, or an edit has several files.
		call.Began = w.Last
	}
	w.addFiles(call.Paths, e.Time)
	w.Running = w.Running.cover(call.Began, e.Time)
	w.AfterCalls = w.AfterCalls.cover(e.Time, e.Time.Add(hookTime))
	if e.Time.After(w.Last) {
		w.Last = e.Time
	}
	if e.Time.After(w.LastHook) {
		w.LastHook = e.Time
	}
	switch {
	case e.Reason == protocol.Background && e.Exit == nil:
		if !call.Background {
			w.addCall(call, e.Time)
		}
		call.Background, call.Task, call.Paths = true, e.Name, nil
		w.Open = append(w.Open, call)
	case e.Kind == protocol.FileEdited: // An edit changes no file but its own.
	case !call.Background, e.Reason != protocol.Interrupted && e.Time.Sub(call.Began) <= maxCallTime:
		w.addCall(call, e.Time)
	}
}

func (w *Work) addCall(call OpenCall, to time.Time) {
	from := call.Began
	if earliest := to.Add(-maxCallTime); from.Before(earliest) {
		from = earliest
	}
	switch {
	case !call.ReadOnly:
		w.Calls = keepLast(w.Calls.insert(from, to), maxPeriods)
	case call.IsCheck:
		w.CheckRuns = keepLast(w.CheckRuns.insert(from, to), maxPeriods)
	}
}

// applyPause handles a moment at which a context waits for none of its calls. A command that has no end by then may
// still be running; any other call is over.
func (w *Work) applyPause(e *protocol.Event, hasSubagents bool) {
	var open []OpenCall
	for _, call := range w.Open {
		switch {
		case call.Subagent != e.Subagent:
		case call.IsCommand:
			w.addFiles(call.Paths, e.Time)
			call.Background, call.Paths = true, nil
		default:
			w.Running = w.Running.cover(call.Began, e.Time)
			continue
		}
		open = append(open, call)
	}
	w.Open = open
	if !hasSubagents { // The agent has waited for the user's hooks.
		w.AfterCalls.endBy(e.Time)
		w.AtStops.endBy(e.Time)
	}
	if e.Kind != protocol.Compacting && e.Kind != protocol.TurnBegan {
		w.AtStops = w.AtStops.cover(w.Last, e.Time.Add(hookTime))
	}
	w.Last, w.LastHook = e.Time, e.Time
}

func (s *State) applyExitToWork(e *protocol.Event) {
	w := &s.Work
	for _, call := range w.Open {
		w.addFiles(call.Paths, e.Time)
		w.Running = w.Running.cover(call.Began, e.Time)
		if e.Kind == protocol.AgentExited && !call.Background { // The other events may come long after the agent's death.
			w.addCall(call, e.Time)
		}
	}
	w.Open, w.Last = nil, e.Time
	if e.Kind == protocol.AgentExited {
		return
	}
	if !s.ReportsCalls() && !w.LaunchedAt.IsZero() {
		w.Calls, w.Running = keepLast(w.Calls.insert(w.LaunchedAt, e.Time), maxPeriods), w.Running.cover(w.LaunchedAt, e.Time)
	}
	w.LaunchedAt = time.Time{}
	if e.Kind == protocol.Launched {
		w.LaunchedAt = e.Time
	}
}

func (s *State) startOfProcess(ended protocol.Event) time.Time {
	if i := slices.IndexFunc(s.Seen, func(p protocol.Process) bool { return p.ProcessID == event.ProcessID(ended) }); i >= 0 {
		return s.Seen[i].Started.Add(-startError)
	}
	if ended.Process == nil || ended.Process.Started.IsZero() {
		return ended.Time // Another hook has reported the same end.
	}
	return ended.Process.Started.Add(-startError)
}

func (w *Work) applyFiles(e *protocol.Event) {
	tree := treeOf(*e)
	marks := tree.MarkOf()
	for _, name := range tree.Dirty {
		path := filepath.Join(tree.Root, name)
		if e.Reason != protocol.Restored {
			w.addFiles([]string{path}, e.Time)
			w.Files[path] = OwnFile{w.Files[path].First, w.Files[path].Edited, cmp.Or(marks[name], w.Files[path].Mark)}
			continue
		}
		if w.Restored == nil || len(w.Restored) >= MaxOwnFiles {
			w.Restored = map[string]string{}
		}
		w.Restored[path] = marks[name]
	}
}

func (w *Work) addFiles(paths []string, at time.Time) {
	for _, path := range paths {
		if w.Files == nil {
			w.Files = map[string]OwnFile{}
		}
		file, known := w.Files[path]
		if !known && len(w.Files) >= MaxOwnFiles {
			w.forgetOldestFiles()
		}
		if !known || at.UnixMilli() < file.First {
			w.Files[path] = OwnFile{at.UnixMilli(), file.Edited, file.Mark}
		}
	}
}

// forgetOldestFiles forgets a tenth at once, because finding them means sorting all.
func (w *Work) forgetOldestFiles() {
	paths := slices.Sorted(maps.Keys(w.Files))
	slices.SortStableFunc(paths, func(a, b string) int { return int(w.Files[a].First - w.Files[b].First) })
	for _, path := range paths[:MaxOwnFiles/10] {
		delete(w.Files, path)
	}
}
