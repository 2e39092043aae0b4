package recovery

import (
	"slices"
	"strings"

	"reanchor/internal/brief/recent"
	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store/event"
	"reanchor/internal/store/journal"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// approvals returns what a message approves, if the person wrote it.
func (o observer) approvals(message protocol.Event) (events []protocol.Event) {
	if o.fromPast || o.Subagent != "" || event.ByMachine(message) || len(message.Text) > journal.MaxText {
		return nil
	}
	masked := redact.Masked(message.Text, journal.MaxText) // The guard will read it in this form.
	digest := state.MessageDigest(masked)
	if steps := o.explicitApprovals(message.Text); len(steps) > 0 {
		events = append(events, event.Approved(protocol.Chat, digest, steps...))
	}
	for _, request := range english.Asked(masked) {
		if request.Kind != english.Run {
			events = append(events, event.Requested(digest, request.Text, approval.Outline(request)))
		} else if steps := stored(stepsOf(classifyCommand(o.call, request.Text))); len(steps) > 0 {
			events = append(events, event.RequestedCommand(digest, request.Text, steps))
		}
	}
	if len(events) == 0 || !o.log.state().Objective.FromPerson(message) {
		return nil
	}
	return events
}

// explicitApprovals returns the steps of the message's `approve` lines, or those that its bare yes answers.
func (o observer) explicitApprovals(message string) []protocol.Step {
	steps := approval.Explicit(message)
	for i, step := range steps {
		steps[i] = grant.InRepository(step, o.Dir)
	}
	if english.BareYes(message) {
		for _, held := range o.log.current.Ledger.Held {
			if held.Fresh {
				steps = append(steps, held.Step)
			}
		}
	}
	return steps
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
	return "reanchor: took " + text.Short(strings.Join(orders, " and "), 300) + " as your approval, until the next reset"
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
