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
	// browseWindow is how long after a resize or a key the old notices may come back, and replayWindow
	// how long after a restart.
	browseWindow = time.Second
	replayWindow = 10 * time.Second
)

// Reader finds a profile's signs on the screen. It keeps no clock: each call gives its time.
type Reader struct {
	// Session is the first id that the current process has shown.
	Session string
	// Changed is when the text last did.
	Changed time.Time

	profile *profile.Profile
	display *display
	now     time.Time
	text    string
	dialog  bool

	done, underway noticeCounter
	// countedAtStart is set while a compaction that was seen to begin has yet to be announced as done.
	countedAtStart bool
	compactions    int
	revisitUntil   time.Time
}

// NewReader starts on an empty screen.
func NewReader(p *profile.Profile, cols, rows int) *Reader {
	r := &Reader{profile: p}
	r.display = newDisplay(cols, rows, r.readFrame)
	return r
}

// Output draws what the agent has printed, and gives the number of compactions that it tells of.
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

// KeyPressed notes what the person did.
func (r *Reader) KeyPressed(g KeyEffect, at time.Time) {
	switch g {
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

// Resize notes the window's size, after which an agent may draw its whole history again.
func (r *Reader) Resize(cols, rows int, at time.Time) {
	r.now = at
	r.display.resize(cols, rows)
	r.revisit(at.Add(browseWindow))
}

// Restart readies the screen for the agent's next process, which may replay the conversation.
func (r *Reader) Restart(at time.Time) {
	r.Close()
	*r = Reader{profile: r.profile, display: r.display, done: noticeCounter{total: r.done.total}, revisitUntil: at.Add(replayWindow)}
	r.display = newDisplay(r.display.Width(), r.display.Height(), r.readFrame)
}

// InDialog says whether a key would answer one.
func (r *Reader) InDialog() bool { return r.dialog }

// Idle says whether the screen shows a prompt that takes a paste, and nothing else going on.
func (r *Reader) Idle() bool {
	patterns := r.profile.Brief
	return r.display.bracketedPaste && !r.dialog && !patterns.Busy.Matches(r.text) && patterns.Idle.Matches(r.display.prompt())
}

// Close frees the emulator.
func (r *Reader) Close() { r.display.close() }

// Paste gives the keys that paste text. It starts with no character that an agent takes for a
// command, and has none that could end the paste or submit it.
func Paste(text string) string {
	return ansi.BracketedPasteStart + agent.OwnPrefix + " The user did not type this.\n" + redact.Plain(text) + ansi.BracketedPasteEnd
}

// repaintWindow is the longest that a notice is missing while the screen is drawn again.
const repaintWindow = 500 * time.Millisecond

// noticeCounter tells a new notice from an old one that is drawn again, by how many there are.
type noticeCounter struct {
	// main and alternate are the terminal's two screens.
	main, alternate screenCount
	// total counts all that were new.
	total int
}

type screenCount struct {
	// scrolledOff have scrolled off since the last wipe, and known are accounted for.
	scrolledOff, known int
	// present is the number in the latest frame. It has been below known since missed.
	present      int
	missingSince time.Time
}

// countNew gives the number of new notices in a frame. While revisiting, those that have gone may come
// back; while covered, a dialog may hide them for any time.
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
