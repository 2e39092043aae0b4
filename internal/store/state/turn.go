package state

import (
	"slices"
	"strings"
	"time"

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

// SameCode says whether two digests differ at most in their documents.
func SameCode(a, b string) bool {
	_, codeA, _ := strings.Cut(a, "/")
	_, codeB, _ := strings.Cut(b, "/")
	return a != "" && codeA == codeB
}

// ChangedSince lists the files whose uncommitted state is not what it was.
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

// Turn is the main conversation's latest turn.
type Turn struct {
	// Start is the tree that the gate compares with; End is the tree at the last stop.
	Start, End Tree
	// Briefed is the tree at a brief that came since the last turn.
	Briefed     Tree
	EndedAt     time.Time `json:",omitzero"`
	Interrupted bool      `json:",omitempty"`
	// Deferred is set when the agent stopped only to wait for its background work.
	Deferred  bool `json:",omitempty"`
	SendBacks int  `json:",omitempty"`
	// JustCompacted is set from a compaction in mid-turn until the agent uses a tool or is told to go on.
	JustCompacted bool `json:",omitempty"`
	// DiffUnseen is set from a reset until the agent looks at the diff.
	DiffUnseen bool `json:",omitempty"`
	// Handoff is what the gate last let through undone, on the tree HandoffDigest.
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
		// Only the person's own prompt draws a line under what came before.
		if e.Reason == protocol.Machine && t.Deferred {
			break
		}
		t.Start, t.SendBacks, t.Interrupted = treeOf(e), 0, false
		if e.Reason == protocol.Machine && t.End.Root == t.Start.Root {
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
