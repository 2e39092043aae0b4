package state

import (
	"cmp"
	"slices"
	"time"

	"reanchor/internal/store/event"
	"reanchor/protocol"
)

// Tree is a worktree at one moment. Its Digest is empty when that is not known.
type Tree struct {
	protocol.Repository
	Digest string    `json:",omitempty"`
	Time   time.Time `json:",omitzero"` // when it was recorded
}

func treeOf(e protocol.Event) Tree {
	if e.Repository == nil {
		return Tree{}
	}
	return Tree{*e.Repository, e.Digest, e.Time}
}

// SameCode reports whether two worktree digests differ at most in their documents.
func SameCode(a, b string) bool {
	return a != "" && event.CodeDigest(a) == event.CodeDigest(b)
}

// MarkOf returns the digest of each dirty file's content. It is empty where the journal has none.
func (t Tree) MarkOf() map[string]string {
	marks := make(map[string]string, len(t.Dirty))
	for i, path := range t.Dirty {
		marks[path] = ""
		if i < len(t.Marks) {
			marks[path] = t.Marks[i]
		}
	}
	return marks
}

// ChangedSince lists the files whose uncommitted changes differ between the two trees.
func (t Tree) ChangedSince(before Tree) []string {
	was, is := before.MarkOf(), t.MarkOf()
	all := slices.Concat(t.Dirty, before.Dirty)
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(path string) bool { return was[path] == is[path] })
}

// Turn is what the completion gate knows about the main conversation's latest turn.
type Turn struct {
	Start       Tree      // the baseline that the gate compares with
	End         Tree      // the tree at the last stop
	Briefed     Tree      // the tree at a brief that came since the last turn
	EndedAt     time.Time `json:",omitzero"`
	Interrupted bool      `json:",omitempty"`
	Deferred    bool      `json:",omitempty"` // the agent stopped only to wait for its background work
	Blocker     string    `json:",omitempty"` // why the agent gave up at its last stop, if it did
	ToPutBack   []string  `json:",omitempty"` // the protected files that the last send-back named
	SendBacks   int       `json:",omitempty"`
	// JustCompacted is set from a compaction in mid-turn until the agent uses a tool or is told to go on.
	JustCompacted bool `json:",omitempty"`
	DiffUnseen    bool `json:",omitempty"` // the agent has not looked at the diff since the reset
	// Handoff lists the problems that the gate last let through, on the tree HandoffDigest.
	Handoff       string `json:",omitempty"`
	HandoffDigest string `json:",omitempty"`
}

func (t *Turn) apply(e *protocol.Event) {
	switch e.Kind {
	case protocol.TurnBegan, protocol.TurnEnded, protocol.ToolUsed, protocol.SentBack, protocol.Intervened, protocol.Received:
		t.JustCompacted = false
	}
	switch e.Kind {
	case protocol.TurnBegan:
		t.Briefed, t.Blocker = Tree{}, ""
		// Only the person's own prompt moves the baseline past changes that the gate has not seen.
		if event.ByMachine(*e) && t.Deferred {
			break
		}
		t.Start, t.SendBacks, t.Interrupted = treeOf(*e), 0, false
		if event.ByMachine(*e) && t.End.Root == t.Start.Root {
			t.Start = t.End
		}
	case protocol.TurnEnded:
		t.Briefed, t.Blocker, t.ToPutBack = Tree{}, event.Blocker(*e), nil
		t.End, t.EndedAt, t.Interrupted, t.Deferred = treeOf(*e), e.Time, false, e.Reason == protocol.Background
	case protocol.TurnInterrupted, protocol.Launched:
		t.Interrupted = true
	case protocol.Reset:
		t.DiffUnseen = e.Reason != protocol.Clear
	case protocol.Briefed:
		t.Briefed = treeOf(*e)
	case protocol.DiffSeen:
		t.DiffUnseen = false
	case protocol.SentBack:
		t.SendBacks, t.ToPutBack = t.SendBacks+1, e.Paths
	case protocol.Incomplete:
		t.Handoff, t.HandoffDigest = e.Text, e.Digest
	}
}

const maxOpenCommands = 32

// TurnTracker follows the turns of the main conversation. It answers two different questions.
//
// In Current, it says what the hooks have recorded. A turn that was interrupted, failed or crashed
// never reached its Stop hook, so it stays open, and the gate and `resume` treat it as unfinished.
//
// In LiveTurn, it says what the agent's process is doing now, so such a turn is over.
type TurnTracker struct {
	HookSeen     bool `json:",omitempty"` // a hook has run in this launch or, in LiveTurn, this process
	InTurn       bool `json:",omitempty"`
	Working      bool `json:",omitempty"` // the turn has used a tool, or left work in the background
	PursuingGoal bool `json:",omitempty"` // a /goal is active
	// Open lists the commands that have not returned.
	Open []Command `json:",omitempty"`
}

// applyCommon has the rules that hold for both questions.
func (t *TurnTracker) applyCommon(e *protocol.Event) {
	switch e.Kind {
	case protocol.GoalSet, protocol.GoalEnded:
		t.PursuingGoal = e.Kind == protocol.GoalSet
	case protocol.TurnBegan:
		t.InTurn, t.Working = true, t.Working && event.ByMachine(*e)
	case protocol.ToolUsed:
		t.Working = true
	case protocol.TurnEnded:
		t.InTurn, t.Working = false, e.Reason == protocol.Background
	case protocol.CommandStarted:
		t.Open = append(t.Open, newCommand(*e))
	case protocol.CommandEnded:
		t.Open = slices.DeleteFunc(t.Open, func(c Command) bool { return c.ID == e.ID })
	}
}

// applyRecorded adds the rules for a journal, which spans several launches and processes.
func (t *TurnTracker) applyRecorded(e *protocol.Event) {
	t.applyCommon(e)
	t.Open = keepLast(t.Open, maxOpenCommands)
	fromHook := e.Session != ""
	t.HookSeen = t.HookSeen || fromHook
	switch e.Kind {
	case protocol.Launched:
		if e.Launch != nil {
			t.HookSeen, t.Open = false, nil
		}
	case protocol.AgentExited:
		t.Open = nil
	case protocol.Reset:
		newConversation := e.Reason == protocol.Clear || e.Reason == protocol.Fresh
		if newConversation && fromHook && e.Subagent == "" {
			t.PursuingGoal = false
		}
	}
}

// LiveTurn is the host's view of one process of the agent. The host also reads the transcript, so
// it learns of interruptions and failures at once, but may get an event late or twice.
type LiveTurn struct {
	TurnTracker
	Subagents []Subagent
	BeganAt   time.Time // when the latest turn began, or else the process

	// These describe how the latest turn ended. The next turn clears them.
	Stop, Failure *protocol.Event
	// Capped is the failure in which the agent reached a cap of its own. The next /goal clears it.
	Capped         *protocol.Event
	GoalImpossible bool
}

// Apply folds in an event from the journal or the transcript.
func (t *LiveTurn) Apply(e protocol.Event) {
	switch {
	case e.Kind == protocol.SubagentStarted, e.Kind == protocol.SubagentEnded:
		t.Subagents = updateSubagents(t.Subagents, e)
	case e.Kind == protocol.CommandStarted, e.Kind == protocol.CommandEnded:
		t.applyCommon(&e) // A subagent's commands count too.
	case e.Subagent == "":
		t.applyCommon(&e)
		t.applyLive(&e)
	}
}

func (t *LiveTurn) applyLive(e *protocol.Event) {
	switch e.Kind {
	case protocol.SessionStarted:
		t.HookSeen = true
	case protocol.Reset:
		t.PursuingGoal = t.PursuingGoal && e.Reason != protocol.Clear
		if e.Reason == protocol.Clear || e.Reason == protocol.Resume {
			t.Stop, t.Failure = nil, nil // They belong to another conversation.
		}
	case protocol.GoalSet:
		t.GoalImpossible, t.Capped = false, nil
	case protocol.GoalEnded:
		t.GoalImpossible = e.Reason == protocol.Impossible
	case protocol.Prompted, protocol.TurnBegan:
		t.Begin(e.Time)
	case protocol.Measured:
		// If the model replies after the turn's end, the agent has continued by itself.
		retried := t.Failure != nil && e.Time.After(t.Failure.Time)
		continuedGoal := t.PursuingGoal && t.Stop != nil && e.Time.After(t.Stop.Time)
		if retried || continuedGoal {
			t.Begin(t.BeganAt)
		}
	case protocol.TurnEnded:
		t.Stop, t.Failure, t.Open = new(*e), nil, nil
	case protocol.TurnInterrupted:
		if t.Includes(*e) {
			t.InTurn, t.Open = false, nil
		}
	case protocol.Failed:
		if e.Reason == protocol.Capped && t.Includes(*e) {
			t.Capped, t.PursuingGoal = new(*e), false // This may come in the middle of a turn.
		} else if t.IsNewFailure(*e) {
			t.InTurn, t.Failure = false, new(*e)
		}
	}
}

func (t *LiveTurn) Begin(at time.Time) {
	t.InTurn, t.BeganAt, t.Stop, t.Failure = true, at, nil, nil
}

// Includes reports whether e belongs to the latest turn, and not to an earlier one.
func (t *LiveTurn) Includes(e protocol.Event) bool { return !e.Time.Before(t.BeganAt) }

// IsNewFailure reports whether a Failed event is the latest turn's first, or adds a detail to it.
// The hook and the transcript each report a part of one failure.
func (t *LiveTurn) IsNewFailure(e protocol.Event) bool {
	known := t.Failure
	if known == nil {
		return t.Includes(e)
	}
	addsResetTime := known.Until.IsZero() && !e.Until.IsZero()
	addsClass := known.Reason == "" && e.Reason != ""
	addsRetry := known.Name == "" && e.Name != ""
	return t.Includes(e) && (addsResetTime || addsClass || addsRetry)
}

// Blocker returns why the agent gave up at the end of the latest turn, or "" if it did not.
func (t *LiveTurn) Blocker() string {
	if t.Stop == nil {
		return ""
	}
	return event.Blocker(*t.Stop)
}

// AwaitsBackground reports whether the turn ended only to wait for a check or a subagent.
func (t *LiveTurn) AwaitsBackground() bool {
	if t.Stop == nil || t.Blocker() != "" {
		return false
	}
	return t.Stop.Reason == protocol.Background || len(t.Subagents) > 0 && event.BackgroundTasks(*t.Stop) > 0
}

// Subagent is a subagent that has not reported its end.
type Subagent struct {
	ID   string `json:"id"`
	Type string `json:"type,omitempty"`
	Task string `json:"task,omitempty"`
	// MaybeEnded is set from an interruption, which can end a subagent silently, until its next event.
	MaybeEnded bool      `json:"in_doubt,omitempty"`
	Started    time.Time `json:"started"`
}

// updateSubagents applies a SubagentStarted or SubagentEnded event.
func updateSubagents(subagents []Subagent, e protocol.Event) []Subagent {
	subagent, found := removeFirst(&subagents, func(a Subagent) bool { return a.ID == e.Subagent })
	if e.Kind == protocol.SubagentEnded {
		return subagents
	}
	if !found {
		subagent = Subagent{ID: e.Subagent, Started: e.Time}
	}
	subagent.Type, subagent.Task = cmp.Or(e.Name, subagent.Type), cmp.Or(e.Text, subagent.Task)
	return append(subagents, subagent)
}
