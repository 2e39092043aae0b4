package screen

import (
	"time"

	"reanchor/internal/agent/profile"
)

// repaintTime is the longest that a notice is missing while the screen is drawn again.
const repaintTime = 500 * time.Millisecond

// tally tells a new notice from an old one that is drawn again, by how many there are.
type tally struct {
	// main and alternate are the terminal's two screens.
	main, alternate count
	// ever counts all that were new.
	ever int
}

type count struct {
	// past have scrolled off since the last wipe, and known are accounted for.
	past, known int
	// present is the number in the latest frame. It has been below known since missed.
	present int
	missed  time.Time
}

// see gives the number of new notices in a frame. While revisiting, those that have gone may come
// back; while covered, a dialog may hide them for any time.
func (t *tally) see(notice *profile.Pattern, f frame, at time.Time, revisiting, covered bool) (fresh int) {
	c := &t.main
	if f.alternate {
		c = &t.alternate
	}
	if covered || c.present >= c.known {
		c.missed = at
	} else if at.Sub(c.missed) > repaintTime {
		c.known = c.present
	}
	c.past += notice.Count(f.scrolled)
	if f.wiped {
		c.past = 0
	}
	c.present = c.past + notice.Count(f.text)
	if revisiting {
		c.known = max(c.known, min(c.present, t.ever))
	}
	fresh = max(c.present-c.known, 0)
	c.known, t.ever = c.known+fresh, t.ever+fresh
	return fresh
}
