package grant

import (
	"slices"

	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/classify"
	"reanchor/internal/store/event"
	"reanchor/internal/store/journal"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// MaxTarget is how many bytes of a step's target are kept.
const MaxTarget = 300

// FromMessage returns the Approved events for what a message of the person's approves or asks for. place is slow, and is
// called only for a message that orders a command.
func FromMessage(message, dir string, held []state.HeldStep, place func() classify.Place) (events []protocol.Event) {
	masked := redact.Masked(message, journal.MaxText) // The guard will read it in this form.
	digest := state.MessageDigest(masked)
	if steps := explicitApprovals(message, dir, held); len(steps) > 0 {
		events = append(events, event.Approved(protocol.Chat, digest, steps...))
	}
	for _, request := range english.Asked(masked) {
		if request.Kind != english.Run {
			events = append(events, event.Requested(digest, request.Text, approval.Outline(request)))
		} else if steps := Stored(StepsOf(classify.Command(request.Text, place()))); len(steps) > 0 {
			events = append(events, event.RequestedCommand(digest, request.Text, steps))
		}
	}
	return events
}

// explicitApprovals returns the steps of the message's `approve` lines, or those that its bare yes answers.
func explicitApprovals(message, dir string, held []state.HeldStep) []protocol.Step {
	steps := approval.Explicit(message)
	for i, step := range steps {
		steps[i] = InRepository(step, dir)
	}
	if english.BareYes(message) {
		for _, hold := range held {
			if hold.Fresh {
				steps = append(steps, hold.Step)
			}
		}
	}
	return steps
}

// StepsOf returns the steps that the guard judges for a command's findings.
func StepsOf(findings []classify.Finding) (steps []approval.Step) {
	for _, finding := range findings {
		step := protocol.Step{Action: finding.Action, Target: text.Short(redact.Text(finding.Target), MaxTarget), Everyday: finding.Everyday}
		steps = append(steps, approval.Step{
			Step: InRepository(step, finding.Dir), FormerTarget: finding.FormerTarget, Command: finding.Words, Dir: finding.Dir,
		})
	}
	return steps
}

// Stored returns the steps as the journal keeps them, each once.
func Stored(steps []approval.Step) (kept []protocol.Step) {
	for _, step := range steps {
		if !slices.Contains(kept, step.Step) {
			kept = append(kept, step.Step)
		}
	}
	return kept
}
