package state

import (
	"testing"

	"reanchor/internal/store/event"
	"reanchor/protocol"
)

// Codex reports a declined call first as aborted.
func TestALateRefusalReplacesAnInterruption(t *testing.T) {
	var s State
	s.Apply(event.CommandStarted("a", "./reset.sh", "/shop"))
	s.Apply(event.CommandEndedAs(protocol.Interrupted, "a", ""))
	before := len(s.CutOff)
	s.Apply(event.CommandEndedAs(protocol.Refused, "a", ""))
	if before != 1 || len(s.CutOff) != 0 {
		t.Errorf("%d commands were cut off before the refusal, and %v after it", before, s.CutOff)
	}
}
