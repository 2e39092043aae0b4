package recovery

import (
	"slices"
	"strings"

	"reanchor/internal/brief/recent"
	"reanchor/internal/config"
	"reanchor/internal/guard/classify"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store/event"
	"reanchor/internal/store/journal"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// approvals returns what a message approves, if the person wrote it.
func (o observer) approvals(message protocol.Event) []protocol.Event {
	if o.fromPast || o.Subagent != "" || event.ByMachine(message) || len(message.Text) > journal.MaxText {
		return nil
	}
	events := grant.FromMessage(message.Text, o.Dir, o.log.current.Ledger.Held, func() classify.Place { return placeOf(o.call) })
	if len(events) == 0 || !o.log.state().Objective.FromPerson(message) {
		return nil
	}
	return events
}

// grantNotice tells the person which grave steps their words have granted. Where those would pass anyway, or words
// count for nothing, it is empty.
func grantNotice(c call, events []protocol.Event) string {
	var orders []string
	isGrave := func(step protocol.Step) bool { return !step.Everyday }
	for _, e := range events {
		if e.Kind == protocol.Approved && e.Reason == protocol.Requested && slices.ContainsFunc(e.Steps, isGrave) {
			orders = append(orders, quoteWords(e.Text))
		}
	}
	if len(orders) == 0 || !c.own().Expired || c.log.config().Guard == config.GuardOff || c.log.config().Guard == config.GuardStrict {
		return ""
	}
	return "reanchor: took " + text.Short(strings.Join(orders, " and "), 300) + " as your approval, until the next context reset"
}

// summaryDetails keeps only what the brief looks for in a summary. A subagent's summary is reported as the main
// conversation's, so it counts only while that compacts.
func (o observer) summaryDetails(e protocol.Event) []protocol.Event {
	if !o.own().Compacting {
		return nil
	}
	e.Text = strings.Join(recent.Details(redact.Text(e.Text)), " ")
	return event.List(e)
}
