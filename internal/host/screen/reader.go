package screen

import (
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reanchor/internal/agent"
	"reanchor/internal/agent/profile"
	"reanchor/internal/text/redact"
)

const (
	// Old notices may reappear for browseWindow after a resize or a key, and for replayWindow after a restart.
	browseWindow = time.Second
	replayWindow = 10 * time.Second
)

// Reader matches a profile's patterns against the screen. It has no clock: each call passes the time.
type Reader struct {
	// Session is the first id that the current process has shown.
	Session string
	// Changed is when the text last changed.
	Changed time.Time

	profile *profile.Profile
	display *display
	now     time.Time
	text    string
	dialog  bool

	done, underway noticeCounter
	// countedAtStart is set while a compaction was counted when it began, so that its end does not count again.
	countedAtStart bool
	compactions    int
	revisitUntil   time.Time
}

func NewReader(p *profile.Profile, cols, rows int) *Reader {
	r := &Reader{profile: p}
	r.display = newDisplay(cols, rows, r.readFrame)
	return r
}

// Output renders what the agent has printed, and returns the number of new compactions in it.
func (r *Reader) Output(output []byte, at time.Time) (compactions int) {
	r.now, r.compactions = at, 0
	r.display.render(output)
	return r.compactions
}

func (r *Reader) readFrame(f frame) {
	patterns, covered := r.profile.Compaction, r.dialog
	if f.text != r.text || f.scrolled != "" {
		r.text, r.Changed, r.dialog = f.text, r.now, r.profile.Brief.Dialog.Matches(f.text)
	}
	if r.Session == "" && r.profile.Resume.Session != nil {
		text := f.scrolled + "\n" + f.text
		// The line that is being printed may hold only a part of the id.
		if id := r.profile.Resume.Session.FindID(text + "\n"); !strings.HasSuffix(text, id) || r.display.CursorPosition().X == 0 {
			r.Session = id
		}
	}
	begun := r.underway.countNew(patterns.Underway, f, r.now, false, covered)
	done := r.done.countNew(patterns.Screen, f, r.now, r.now.Before(r.revisitUntil), covered)
	r.countedAtStart = r.countedAtStart || begun > 0
	if r.countedAtStart && done > 0 {
		r.countedAtStart, done = false, done-1
	}
	r.compactions += begun + done
}

func (r *Reader) KeyPressed(effect KeyEffect, at time.Time) {
	switch effect {
	case Browse:
		r.revisit(at.Add(browseWindow))
	case Submit:
		r.revisitUntil, r.countedAtStart = at, r.countedAtStart && r.profile.Compaction.Underway.Matches(r.text)
	}
}

func (r *Reader) revisit(until time.Time) {
	if until.After(r.revisitUntil) {
		r.revisitUntil = until
	}
}

// Resize sets the window's size, after which an agent may redraw its whole history.
func (r *Reader) Resize(cols, rows int, at time.Time) {
	r.now = at
	r.display.resize(cols, rows)
	r.revisit(at.Add(browseWindow))
}

// Restart clears the screen for the agent's next process, which may replay the conversation.
func (r *Reader) Restart(at time.Time) {
	r.Close()
	*r = Reader{profile: r.profile, display: r.display, done: noticeCounter{total: r.done.total}, revisitUntil: at.Add(replayWindow)}
	r.display = newDisplay(r.display.Width(), r.display.Height(), r.readFrame)
}

// InDialog reports whether a key would answer a dialog.
func (r *Reader) InDialog() bool { return r.dialog }

// Idle reports whether the screen shows a prompt that accepts a paste, and no activity.
func (r *Reader) Idle() bool {
	patterns := r.profile.Brief
	occupied := r.dialog || patterns.Busy.Matches(r.text)
	return r.display.bracketedPaste && !occupied && patterns.Idle.Matches(r.display.prompt())
}

func (r *Reader) Close() { r.display.close() }

// Paste returns the keys that paste text. A prefix keeps the agent from taking it for a command, and characters
// that could end or submit the paste are removed.
func Paste(text string) string {
	return ansi.BracketedPasteStart + agent.OwnPrefix + " The user did not type this.\n" + redact.Plain(text) + ansi.BracketedPasteEnd
}

// repaintWindow is the longest that a notice is missing while the screen is drawn again.
const repaintWindow = 500 * time.Millisecond

// noticeCounter distinguishes a new notice from a redrawn one by counting them.
type noticeCounter struct {
	// main and alternate are the terminal's two screens.
	main, alternate screenCount
	// total is the number of new notices so far.
	total int
}

type screenCount struct {
	// scrolledOff counts the notices that scrolled off since the last wipe, and known those already reported.
	scrolledOff, known int
	// present is the number in the latest frame. It has been below known since missingSince.
	present      int
	missingSince time.Time
}

// countNew returns the number of new notices in a frame. While revisiting, old notices may reappear. While
// covered, a dialog may hide them for any length of time.
func (t *noticeCounter) countNew(notice *profile.Pattern, f frame, at time.Time, revisiting, covered bool) (fresh int) {
	c := &t.main
	if f.alternate {
		c = &t.alternate
	}
	if covered || c.present >= c.known {
		c.missingSince = at
	} else if at.Sub(c.missingSince) > repaintWindow {
		c.known = c.present
	}
	c.scrolledOff += notice.Count(f.scrolled)
	if f.wiped {
		c.scrolledOff = 0
	}
	c.present = c.scrolledOff + notice.Count(f.text)
	if revisiting {
		c.known = max(c.known, min(c.present, t.total))
	}
	fresh = max(c.present-c.known, 0)
	c.known, t.total = c.known+fresh, t.total+fresh
	return fresh
}
