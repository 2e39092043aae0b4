package screen

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reanchor/internal/brief"
	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	// quietPeriod is how long the screen and the keyboard must have been still before anything is typed.
	quietPeriod = 700 * time.Millisecond
	// enterDelay parts a paste from its Enter, which some agents would take for more of the paste.
	enterDelay = 250 * time.Millisecond
	// firstHookTimeout is how long a known agent's first hook may take before its screen is read instead.
	firstHookTimeout = 5 * time.Second
)

// watcher reads the screen beside the relay: it records compactions and types the briefs.
type watcher struct {
	*Tap
	host.ScreenConfig
	launch store.Launch
	log    *host.Recorder
	keys   io.Writer // nil if there is no keyboard
	reader *Reader
	// session is the id that is on record.
	session string
	// briefedResets is the count of resets when a brief was last typed, in case that could not be recorded.
	briefedResets int
}

// Watch gives the tap that feeds it, or nil if the plan needs none.
func Watch(p host.Plan, keys io.Writer, size terminal.Size) *Tap {
	if p.Launch == "" || !p.Screen.Profile.ReadsScreen() {
		return nil
	}
	w := &watcher{Tap: &Tap{changed: make(chan struct{}, 1)}, ScreenConfig: p.Screen, launch: store.OpenLaunch(p.Launch), log: host.NewRecorder(p.Launch), keys: keys}
	hooked := p.Agent != ""
	w.reading.Store(!hooked)
	if keys == nil {
		w.Output([]byte(ansi.SetModeLineFeedNewLine)) // No terminal returns the carriage.
	}
	go func() {
		defer w.close()
		defer func() {
			if cause := recover(); cause != nil {
				w.warn("the screen is no longer read: internal error: %v", cause)
			}
		}()
		if !hooked || !w.waitForHooks() {
			w.reading.Store(true)
			w.watch(size)
		}
	}()
	return w.Tap
}

// waitForHooks says whether they run. Meanwhile the output only piles up.
func (w *watcher) waitForHooks() (heard bool) {
	var due time.Time
	for !w.hookSeen() {
		switch {
		case w.LateHooks && w.Prompt == "" && !w.typed().submitted:
			<-w.changed
		case due.IsZero():
			due = time.Now().Add(firstHookTimeout)
		case time.Now().After(due):
			return false
		}
		time.Sleep(host.PollInterval)
	}
	return true
}

func (w *watcher) current() *state.Current {
	if run, err := w.launch.Run(); err == nil {
		if now, err := run.Current(); err == nil {
			return now
		}
	}
	return &state.Current{}
}

func (w *watcher) hookSeen() bool { return w.Fallback && w.current().HookSeen }

func (w *watcher) watch(size terminal.Size) {
	w.reader = NewReader(w.Profile, int(size.Col), int(size.Row))
	defer w.reader.Close()
	if w.Fallback {
		w.recordBaseline()
	}
	for calm := time.NewTimer(quietPeriod); ; {
		select {
		case <-w.changed:
			w.readQueue()
			calm.Reset(w.untilQuiet())
		case <-calm.C:
			if w.hookSeen() {
				return
			}
			w.typeBriefIfPending()
		}
	}
}

// recordBaseline does what a known agent's first hook would have done.
func (w *watcher) recordBaseline() {
	ctx, cancel := context.WithTimeout(context.Background(), probe.Timeout)
	defer cancel()
	if run, err := probe.OfLaunch(w.launch); err == nil {
		if baseline, found := probe.Baseline(ctx, run.Dir, run.State.Roots, "", func() config.Config { return run.Config }); found {
			w.record(baseline)
		}
	}
}

func (w *watcher) readQueue() {
	for n, found := w.next(); found; n, found = w.next() {
		switch {
		case n.exited != nil:
			w.reader.Restart(n.at)
			close(n.exited)
		case n.size != nil:
			w.reader.Resize(int(n.size.Col), int(n.size.Row), n.at)
		case n.output == nil:
			w.reader.KeyPressed(n.effect, n.at)
		default:
			for range w.reader.Output(n.output, n.at) {
				w.recordCompaction()
			}
		}
		w.inDialog.Store(w.reader.InDialog())
		if id := w.reader.Session; id != "" && id != w.session {
			w.session = id
			w.record(protocol.Event{Kind: protocol.SessionSeen, ID: id})
		}
	}
}

func (w *watcher) recordCompaction() {
	if w.hookSeen() {
		return
	}
	if w.Prompt != "" {
		w.record(protocol.Event{Kind: protocol.Prompted, Text: w.Prompt})
		w.Prompt = ""
	}
	w.record(protocol.Event{Kind: protocol.Reset, Reason: protocol.Compaction})
}

// canType says whether a paste would land in an empty prompt. Whatever changes that brings news.
func (w *watcher) canType() bool {
	w.readQueue()
	draft := w.typed().draft
	return w.untilQuiet() <= 0 && w.reader.Idle() && draft.Empty()
}

func (w *watcher) untilQuiet() time.Duration {
	return quietPeriod - min(time.Since(w.reader.Changed), time.Since(w.typed().lastKey))
}

func (w *watcher) typeBriefIfPending() {
	if w.keys == nil || !w.Profile.TypesBrief() || !w.canType() {
		return
	}
	if now := w.current(); now.Context(now.Session, "").PendingBrief == "" || now.Resets == w.briefedResets {
		return
	}
	run, err := probe.OfLaunch(w.launch)
	if err != nil {
		return
	}
	facts := brief.Gather(run)
	text := w.Profile.BreakMatches(facts.Text())

	w.keyboard.Lock()
	defer w.keyboard.Unlock()
	if !w.canType() || w.current().Resets != run.State.Resets || !w.typeKeys(Paste(text)) {
		return
	}
	time.Sleep(enterDelay)
	// The brief is on record before its Enter, which may bring on the next compaction.
	w.readQueue()
	if !w.reader.InDialog() {
		w.briefedResets = run.State.Resets
		w.record(append(probe.ProcessChanges(&run.State.Current, facts.Processes), host.BriefedEvent(facts, text))...)
		w.reader.KeyPressed(Submit, time.Now())
		w.typeKeys("\r")
	}
}

func (w *watcher) typeKeys(keys string) (ok bool) {
	n, err := io.WriteString(w.keys, keys)
	if err != nil && n > 0 {
		w.warn("the brief was typed only in part, and not submitted: %v", err)
	}
	return err == nil
}

func (w *watcher) record(events ...protocol.Event) { w.log.Record(events...) }

func (w *watcher) warn(format string, args ...any) {
	w.record(protocol.Event{Kind: protocol.Warned, Text: fmt.Sprintf(format, args...)})
}
