package state

import (
	"cmp"

	"reanchor/protocol"
)

// ResumeID is the id of the conversation, as a hook or else a profile has told it.
func (n *Current) ResumeID() string { return cmp.Or(n.Session, n.SeenSession) }

// applyUnnamed folds in what a profile found, which names no session and means the current one.
func (n *Current) applyUnnamed(e protocol.Event) {
	c := &n.Unnamed
	if i := n.indexOf(n.Session, ""); i >= 0 {
		c = &n.Contexts[i]
	}
	switch e.Kind {
	case protocol.SessionSeen:
		n.SeenSession = e.ID
	case protocol.Reset:
		c.PendingBrief, c.Expired, c.ExpiredAt = e.Reason, true, n.Ledger.Count
		n.Resets++
	case protocol.Briefed:
		c.PendingBrief = ""
	}
}
