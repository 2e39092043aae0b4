package state

import (
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	maxGrants = 64
	maxHeld   = 16
)

// Ledger holds the approvals given since the last reset, and the steps that wait for one.
type Ledger struct {
	// Count numbers the entries, so that their order does not depend on the clock.
	Count       int        `json:",omitempty"`
	Grants      []Grant    `json:",omitempty"`
	Revocations []Grant    `json:",omitempty"` // of this launch
	Held        []HeldStep `json:",omitempty"`
}

// Grant is an approval, or its revocation.
type Grant struct {
	protocol.Step
	How           protocol.Reason `json:"how,omitempty"`
	Number        int             `json:"number"`
	MessageDigest string          `json:"said,omitempty"` // of the person's message that gave it, if any
	// IsOutline is set if that message's words, and not Step, say what it covers.
	IsOutline bool `json:"outline,omitempty"`
	// Input is the ID of the input that gave it, for as long as it may outlast a reset.
	Input      string `json:"input,omitempty"`
	IsReceived bool   `json:"received,omitempty"`
}

// HeldStep is a step that was stopped, and has not been carried out since.
type HeldStep struct {
	protocol.Step
	Command string    `json:"command"`
	Dir     string    `json:"dir,omitempty"`
	Time    time.Time `json:"time"`
	Call    string    `json:"call,omitempty"` // the tool call that waits in a dialog, if any
	// Fresh is set until the next message or reset. A bare "yes" approves the fresh steps.
	Fresh bool `json:"fresh,omitempty"`

	// Destructive is set if any part of the command discards or deletes something. Destroys names the first of the
	// DestroysCount files whose uncommitted work it would have destroyed.
	Destructive   bool     `json:"destructive,omitempty"`
	Destroys      []string `json:"destroys,omitempty"`
	DestroysCount int      `json:"destroys_count,omitempty"`
	// Would describes the actions of a destructive command, each with a verb first.
	Would []string `json:"would,omitempty"`
}

// MessageDigest returns the digest by which a grant refers to a message.
func MessageDigest(message string) string {
	return text.Digest(strings.Join(strings.Fields(message), " "))[:16]
}

func (l *Ledger) apply(e *protocol.Event) {
	l.applyToSentGrants(e)
	switch e.Kind {
	case protocol.Approved:
		for _, step := range e.Steps {
			l.Grants = keepLast(append(l.Grants, l.nextEntry(step, *e)), maxGrants)
		}
	case protocol.Revoked:
		for _, step := range e.Steps {
			l.revoke(l.nextEntry(step, *e))
		}
	case protocol.Held:
		l.addHeld(*e)
	case protocol.CommandStarted:
		l.Held = slices.DeleteFunc(l.Held, func(h HeldStep) bool { return h.Call != e.ID && slices.Contains(e.Steps, h.Step) })
	case protocol.CommandEnded:
		l.Held = slices.DeleteFunc(l.Held, func(h HeldStep) bool { return h.Call != "" && h.Call == e.ID })
	case protocol.Prompted, protocol.Answered:
		if !event.ByMachine(*e) {
			l.clearFresh()
		}
	case protocol.Sent:
		if e.Text != "" && e.Reason != protocol.Pinned {
			l.clearFresh()
		}
	case protocol.Launched:
		l.expireGrants(true)
		if len(l.Grants) == 0 { // Otherwise their order still decides which grants count.
			l.Revocations = nil
		}
	case protocol.Reset, protocol.Damaged:
		if e.Subagent == "" {
			l.expireGrants(e.Reason == protocol.Restart || e.Reason == protocol.Resume || e.Reason == protocol.Fresh)
			l.clearFresh()
		}
	}
}

func (l *Ledger) nextEntry(step protocol.Step, e protocol.Event) Grant {
	l.Count++
	return Grant{Step: step, How: e.Reason, Number: l.Count, MessageDigest: e.Digest, IsOutline: event.IsOutline(e), Input: e.Parent}
}

// revoke never drops a revocation, because that would let its step through. At the limit, it widens the oldest
// one that has a target to its whole action.
func (l *Ledger) revoke(entry Grant) {
	removeFirst(&l.Revocations, func(r Grant) bool { return r.Step == entry.Step })
	l.Revocations = append(l.Revocations, entry)
	for len(l.Revocations) > maxGrants {
		i := slices.IndexFunc(l.Revocations, func(r Grant) bool { return r.Target != "" })
		if i < 0 {
			return
		}
		widened := protocol.Step{Action: l.Revocations[i].Action}
		l.Revocations[i].Step = widened
		// If two now cover the whole action, only the later one is needed.
		isWidened := func(r Grant) bool { return r.Step == widened }
		first := slices.IndexFunc(l.Revocations, isWidened)
		if slices.ContainsFunc(l.Revocations[first+1:], isWidened) {
			l.Revocations = slices.Delete(l.Revocations, first, first+1)
		}
	}
}

func (l *Ledger) addHeld(e protocol.Event) {
	if e.Reason == protocol.Forbidden {
		return
	}
	for _, step := range e.Steps {
		held := HeldStep{Step: step, Command: text.Short(e.Text, 300), Dir: e.Dir, Time: e.Time, Fresh: true}
		held.Destructive = event.IsDestructive(e) || slices.ContainsFunc(e.Steps, IsDestructive)
		held.Destroys, held.DestroysCount = e.Paths, int(e.Count)
		held.Would = text.Map(e.Effects, func(effect protocol.Effect) string { return effect.Text })
		if e.Reason == protocol.Dialog {
			held.Call, held.Fresh = e.ID, false
		}
		others := slices.DeleteFunc(l.Held, func(h HeldStep) bool { return h.Step == step })
		l.Held = keepLast(append(others, held), maxHeld)
	}
}

// IsDestructive reports whether a step deletes something, or overwrites a remote branch.
func IsDestructive(step protocol.Step) bool {
	return step.Action == protocol.Delete || step.Action == protocol.Push && text.ContainsAny(step.Target, "(force)", "(delete)", "--mirror")
}

func (l *Ledger) clearFresh() {
	for i := range l.Held {
		l.Held[i].Fresh = false
	}
}
