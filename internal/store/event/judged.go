package event

import "reanchor/protocol"

// Judged has the outcome of a launch that has ended, and the reason for it.
func Judged(launch, outcome, why string, details protocol.Judgement) Event {
	return Event{Kind: protocol.Judged, ID: launch, Name: outcome, Text: why, Judgement: &details}
}
