package state

import (
	"slices"
	"time"

	"reanchor/internal/store/event"
	"reanchor/protocol"
)

// Tree is a worktree at one moment. Its Digest is empty when that is not known.
type Tree struct {
	protocol.Repository
	Digest string `json:",omitempty"`
}

func treeOf(e protocol.Event) Tree {
	if e.Repository == nil {
		return Tree{}
	}
	return Tree{*e.Repository, e.Digest}
}

// SameCode reports whether two worktree digests differ at most in their documents.
func SameCode(a, b string) bool {
	return a != "" && event.CodeDigest(a) == event.CodeDigest(b)
}

// ChangedSince lists the files whose uncommitted changes differ between the two trees.
func (t Tree) ChangedSince(before Tree) []string {
	marks := func(t Tree) map[string]string {
		byPath := map[string]string{}
		for i, path := range t.Dirty[:min(len(t.Dirty), len(t.Marks))] {
			byPath[path] = t.Marks[i]
		}
		return byPath
	}
	was, is := marks(before), marks(t)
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
	SendBacks   int       `json:",omitempty"`
	// JustCompacted is set from a compaction in mid-turn until the agent uses a tool or is told to go on.
	JustCompacted bool `json:",omitempty"`
	DiffUnseen    bool `json:",omitempty"` // the agent has not looked at the diff since the reset
	// Handoff lists the problems that the gate last let through, on the tree HandoffDigest.
	Handoff       string `json:",omitempty"`
	HandoffDigest string `json:",omitempty"`
}

func (t *Turn) apply(e protocol.Event) {
	switch e.Kind {
	case protocol.TurnBegan, protocol.TurnEnded, protocol.ToolUsed, protocol.SentBack, protocol.Intervened:
		t.JustCompacted = false
	}
	switch e.Kind {
	case protocol.TurnBegan:
		t.Briefed = Tree{}
		// Only the person's own prompt moves the baseline past changes that the gate has not seen.
		if event.ByMachine(e) && t.Deferred {
			break
		}
		t.Start, t.SendBacks, t.Interrupted = treeOf(e), 0, false
		if event.ByMachine(e) && t.End.Root == t.Start.Root {
			t.Start = t.End
		}
	case protocol.TurnEnded:
		t.Briefed = Tree{}
		t.End, t.EndedAt, t.Interrupted, t.Deferred = treeOf(e), e.Time, false, e.Reason == protocol.Background
	case protocol.TurnInterrupted, protocol.Launched:
		t.Interrupted = true
	case protocol.Reset:
		t.DiffUnseen = e.Reason != protocol.Clear
	case protocol.Briefed:
		t.Briefed = treeOf(e)
	case protocol.DiffSeen:
		t.DiffUnseen = false
	case protocol.SentBack:
		t.SendBacks++
	case protocol.Incomplete:
		t.Handoff, t.HandoffDigest = e.Text, e.Digest
	}
}
