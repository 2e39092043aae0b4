package screen

import (
	"bytes"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"reanchor/internal/host"
	"reanchor/internal/sys/terminal"
)

const (
	// maxQueued bounds the output that waits for the watcher. Past it the oldest is dropped.
	maxQueued = 8 << 20
	// eventOverhead is what an event counts towards maxQueued besides its output.
	eventOverhead = 128
	flushTimeout  = 500 * time.Millisecond
)

type tapEvent struct {
	at     time.Time
	output []byte
	effect KeyEffect
	size   *terminal.Size
	// exited is set when the agent's process has ended. The watcher closes it when it gets this far.
	exited chan struct{}
}

// Tap queues a terminal's events for a watcher, so that the relay never waits for it. A nil Tap does nothing.
type Tap struct {
	// changed holds a value while the watcher has something to read.
	changed chan struct{}
	// reading is set once the watcher reads the queue, and closed once it has stopped for good.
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

type typing struct {
	draft     Draft
	lastKey   time.Time
	submitted bool
}

func (t *Tap) Output(output []byte) {
	if t != nil && !t.closed.Load() {
		t.add(tapEvent{output: bytes.Clone(output)})
	}
}

func (t *Tap) Input(keys []byte) {
	if t == nil || t.closed.Load() {
		return
	}
	t.keyboard.Lock()
	defer t.keyboard.Unlock()
	effect := t.trackKeys(keys)
	if effect != Reply {
		t.add(tapEvent{effect: effect})
	}
}

func (t *Tap) trackKeys(keys []byte) KeyEffect {
	t.mu.Lock()
	defer t.mu.Unlock()
	track := t.typing.draft.Input
	if t.inDialog.Load() {
		track = t.typing.draft.DialogInput
	}
	effect := track(keys)
	if effect != Reply {
		t.typing.lastKey, t.typing.submitted = time.Now(), t.typing.submitted || effect == Submit
	}
	return effect
}

func (t *Tap) typed() typing {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.typing
}

func (t *Tap) Resized(size terminal.Size) { t.add(tapEvent{size: &size}) }

// NotifyBriefPending makes the watcher check whether a brief is pending.
func (t *Tap) NotifyBriefPending() { t.add(tapEvent{}) }

// Flush waits briefly for the watcher to read the last output of an agent that has exited.
func (t *Tap) Flush() {
	read := make(chan struct{})
	added := t.add(tapEvent{exited: read})
	if added && t.reading.Load() {
		select {
		case <-read:
		case <-time.After(flushTimeout):
		}
	}
}

func (t *Tap) add(e tapEvent) (added bool) {
	if t == nil || t.closed.Load() {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	e.at = time.Now()
	if e.exited != nil {
		t.typing.draft = Draft{}
	}
	t.queue, t.queuedBytes = append(t.queue, e), t.queuedBytes+len(e.output)+eventOverhead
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

func (t *Tap) next() (e tapEvent, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case len(t.queue) == 0:
		return e, false
	case t.pasteMode != nil:
		e, t.pasteMode = tapEvent{at: t.queue[0].at, output: t.pasteMode}, nil
		return e, true
	}
	return t.pop(), true
}

func (t *Tap) close() {
	t.closed.Store(true)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queue, t.queuedBytes = nil, 0
}

// Tee copies the output of a command without a terminal to standard output and to a watcher.
type Tee struct {
	tap            *Tap
	reader, Writer *os.File // the ends of the pipe; Writer is the command's output
	sink           func([]byte)
	stop           func()
}

// StartTee returns nil if the plan needs no watcher, or if a pipe would take a terminal from the command.
func StartTee(p host.Plan) *Tee {
	if p.Screen.Fallback || !p.Screen.Profile.ReadsScreen() || terminal.Is(os.Stdout) {
		return nil
	}
	// Go exits on a broken pipe at descriptor 1, but not at a copy of it.
	stdout, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	out := os.NewFile(uintptr(stdout), "stdout")
	from, to, err := os.Pipe()
	if err != nil {
		return nil
	}
	t := &Tee{tap: Watch(p, nil, terminal.SizeOf()), reader: from, Writer: to}
	t.sink = func(output []byte) {
		t.tap.Output(output)
		if _, err := out.Write(output); err != nil {
			go from.Close() // The command gets a broken pipe, as it would without us.
		}
	}
	t.stop = terminal.Pump(from, t.sink)
	return t
}

// Flush passes on all that the command has printed. A nil Tee does nothing.
func (t *Tee) Flush() {
	if t != nil {
		t.stop()
		t.tap.Flush()
		t.stop = terminal.Pump(t.reader, t.sink)
	}
}
