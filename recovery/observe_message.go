package recovery

import (
	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store/event"
	"reanchor/internal/store/journal"
	"reanchor/internal/store/state"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// approvals returns what a message approves, if the person wrote it.
func (o observer) approvals(message protocol.Event) (events []protocol.Event) {
	if o.fromPast || o.Subagent != "" || event.ByMachine(message) || len(message.Text) > journal.MaxText {
		return nil
	}
	explicit, requested := approval.Explicit(message.Text), approval.Read(message.Text).Steps()
	for i, step := range explicit {
		explicit[i] = grant.InRepository(step, o.Dir)
	}
	if approval.BareYes(message.Text) {
		for _, held := range o.log.current.Ledger.Held {
			if held.Fresh {
				explicit = append(explicit, held.Step)
			}
		}
	}
	if len(explicit)+len(requested) == 0 || !o.log.state().Objective.FromPerson(message) {
		return nil
	}
	digest := state.MessageDigest(redact.Masked(message.Text, journal.MaxText))
	if len(explicit) > 0 {
		events = append(events, event.Approved(protocol.Chat, digest, explicit...))
	}
	if len(requested) > 0 {
		events = append(events, event.Approved(protocol.Requested, digest, requested...))
	}
	return events
}
