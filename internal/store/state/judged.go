package state

import (
	"time"

	"reanchor/protocol"
)

// Judged is how a run stood when its latest launch ended.
type Judged struct {
	Time         time.Time // of that end
	Outcome, Why string
	protocol.Judgement
}

// applyToJudged keeps the judgement only while the run is over, so the hooks of a live run never read its list of files.
func (c *Current) applyToJudged(e *protocol.Event) {
	switch e.Kind {
	case protocol.Launched:
		c.Judged = nil
	case protocol.Judged:
		isLatest := e.ID == c.Launch && c.Exit != nil // A resume may have begun while the launch before it was judged.
		if isLatest && e.Judgement != nil {
			c.Judged = &Judged{e.Time, e.Name, e.Text, *e.Judgement}
		}
	}
}
