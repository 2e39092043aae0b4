package policy

import (
	"time"

	"reanchor/protocol"
)

// ClockSetBack follows a wall clock that was set back, so that what happens next still counts as later
// than what is remembered, and no wait grows longer.
func (w *State) ClockSetBack(by time.Duration) {
	times := []*time.Time{&w.began.Wall, &w.promptedAt, &w.repliedAt, &w.renewal, &w.dialog.opened.Time, &w.outage.until, &w.outage.abandoned}
	for _, e := range []*protocol.Event{w.stop, w.failure} {
		if e != nil {
			times = append(times, &e.Time)
		}
	}
	for _, t := range times {
		if !t.IsZero() {
			*t = t.Add(-by)
		}
	}
}
