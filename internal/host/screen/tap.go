package screen

import (
	"bytes"
	"sync"
	"sync/atomic"
	"time"

	"reanchor/internal/sys/terminal"
)

const (
	// maxQueued bounds the output that waits for the lookout. Past it the oldest is dropped.
	maxQueued = 8 << 20
	// eventOverhead is what a note weighs beside its output.
	eventOverhead = 128
	flushTimeout  = 500 * time.Millisecond
)

// tapEvent is one thing that happened on the terminal.
type tapEvent struct {
	at     time.Time
	output []byte
	effect KeyEffect
	size   *terminal.Size
	// exited is set when the agent's process is gone. It is closed once all before it is read.
	exited chan struct{}
}

// tap takes notes for a lookout, so that the relay never waits for one. A nil tap takes none.
type Tap struct {
	// changed has a value while there is something to look at.
	changed chan struct{}
	// reading is set while the lookout reads the notes, and deaf once it never will.
	reading, closed atomic.Bool
	inDialog        atomic.Bool

	mu          sync.Mutex
	queue       []tapEvent
	queuedBytes int
	// pasteMode is the last change of bracketed paste in output that was dropped.
	pasteMode []byte
	typing    typing

	// keyboard is held while the brief is typed, so that the person's keys come after it.
	keyboard sync.Mutex
}

// typing is what the person has done at the keyboard.
type typing struct {
	draft     Draft
	lastKey   time.Time
	submitted bool
}

// Output takes what the agent prints.
func (t *Tap) Output(output []byte) {
	if t != nil && !t.closed.Load() {
		t.add(tapEvent{output: bytes.Clone(output)})
	}
}

// Input takes the person's keys, before the agent does.
func (t *Tap) Input(keys []byte) {
	if t == nil || t.closed.Load() {
		return
	}
	t.keyboard.Lock()
	defer t.keyboard.Unlock()
	if gesture := t.trackKeys(keys); gesture != Reply {
		t.add(tapEvent{effect: gesture})
	}
}

func (t *Tap) trackKeys(keys []byte) KeyEffect {
	t.mu.Lock()
	defer t.mu.Unlock()
	take := t.typing.draft.Input
	if t.inDialog.Load() {
		take = t.typing.draft.DialogInput
	}
	gesture := take(keys)
	if gesture != Reply {
		t.typing.lastKey, t.typing.submitted = time.Now(), t.typing.submitted || gesture == Submit
	}
	return gesture
}

func (t *Tap) typed() typing {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.typing
}

// Resized takes the window's size.
func (t *Tap) Resized(size terminal.Size) { t.add(tapEvent{size: &size}) }

// NotifyBriefPending has the lookout see whether a brief is owed.
func (t *Tap) NotifyBriefPending() { t.add(tapEvent{}) }

// Flush gives the lookout a moment for the last words of the agent's process.
func (t *Tap) Flush() {
	read := make(chan struct{})
	if t.add(tapEvent{exited: read}) && t.reading.Load() {
		select {
		case <-read:
		case <-time.After(flushTimeout):
		}
	}
}

func (t *Tap) add(n tapEvent) (added bool) {
	if t == nil || t.closed.Load() {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	n.at = time.Now()
	if n.exited != nil {
		t.typing.draft = Draft{}
	}
	t.queue, t.queuedBytes = append(t.queue, n), t.queuedBytes+len(n.output)+eventOverhead
	for t.queuedBytes > maxQueued {
		const prefix = "\x1b[?2004"
		dropped := t.pop().output
		if i := bytes.LastIndex(dropped, []byte(prefix)); i >= 0 && i+len(prefix) < len(dropped) {
			t.pasteMode = dropped[i : i+len(prefix)+1]
		}
	}
	select {
	case t.changed <- struct{}{}:
	default:
	}
	return true
}

func (t *Tap) pop() (oldest tapEvent) {
	oldest, t.queue[0] = t.queue[0], tapEvent{}
	t.queue, t.queuedBytes = t.queue[1:], t.queuedBytes-len(oldest.output)-eventOverhead
	return oldest
}

// next gives the oldest note.
func (t *Tap) next() (n tapEvent, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case len(t.queue) == 0:
		return n, false
	case t.pasteMode != nil:
		n, t.pasteMode = tapEvent{at: t.queue[0].at, output: t.pasteMode}, nil
		return n, true
	}
	return t.pop(), true
}

// close stops the taking of notes, and drops those that there are.
func (t *Tap) close() {
	t.closed.Store(true)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queue, t.queuedBytes = nil, 0
}
