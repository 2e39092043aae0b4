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
	"reanchor/internal/store/event"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	// quietPeriod is how long the screen and the keyboard must be idle before anything is typed.
	quietPeriod = 700 * time.Millisecond
	// enterDelay separates a paste from its Enter, which some agents would treat as part of the paste.
	enterDelay = 250 * time.Millisecond
	// firstHookTimeout is how long a known agent's first hook may take before its screen is read instead.
	firstHookTimeout = 5 * time.Second
)

// watcher reads the screen in its own goroutine. It records compactions and types the briefs.
type watcher struct {
	*Tap
	host.ScreenConfig
	launch store.Launch
	log    *host.Recorder
	keys   io.Writer // nil if there is no keyboard
	reader *Reader
	// session is the last id that was recorded.
	session string
	// briefedResets is the number of resets when a brief was last typed, in case recording that failed.
	briefedResets int
}

// Watch starts a watcher that types into keys. It returns the watcher's tap, or nil if the plan needs none.
func Watch(p host.Plan, keys io.Writer, size terminal.Size) *Tap {
	if p.Launch == "" || !p.Screen.Profile.ReadsScreen() {
		return nil
	}
	w := &watcher{
		Tap: &Tap{changed: make(chan struct{}, 1)}, ScreenConfig: p.Screen,
		launch: store.OpenLaunch(p.Launch), log: host.NewRecorder(p.Launch), keys: keys,
	}
	hooked := p.Agent != ""
	w.reading.Store(!hooked)
	if keys == nil {
		w.Output([]byte(ansi.SetModeLineFeedNewLine)) // Without a PTY, nothing adds carriage returns.
	}
	go func() {
		defer w.close()
		defer func() {
			if cause := recover(); cause != nil {
				w.warn("reanchor has stopped watching the agent's terminal output: internal error: %v", cause)
			}
		}()
		hooksWork := hooked && w.waitForHooks()
		if !hooksWork {
			w.reading.Store(true)
			w.watch(size)
		}
	}()
	return w.Tap
}

// waitForHooks reports whether the agent's hooks run. Meanwhile the output stays in the queue.
func (w *watcher) waitForHooks() bool {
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

func (w *watcher) hookSeen() bool { return w.Fallback && w.launch.CurrentOrEmpty().HookSeen }

func (w *watcher) watch(size terminal.Size) {
	w.reader = NewReader(w.Profile, int(size.Col), int(size.Row))
	defer w.reader.Close()
	if w.Fallback {
		w.recordBaseline()
	}
	for quiet := time.NewTimer(quietPeriod); ; {
		select {
		case <-w.changed:
			w.readQueue()
			quiet.Reset(w.untilQuiet())
		case <-quiet.C:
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
	run, err := probe.OfLaunch(w.launch)
	if err != nil {
		return
	}
	if baseline, found := probe.Baseline(ctx, run.Dir, run.State.Roots, "", func() config.Config { return run.Config }); found {
		w.log.Record(baseline)
	}
}

func (w *watcher) readQueue() {
	for e, found := w.next(); found; e, found = w.next() {
		switch {
		case e.exited != nil:
			w.reader.Restart(e.at)
			close(e.exited)
		case e.size != nil:
			w.reader.Resize(int(e.size.Col), int(e.size.Row), e.at)
		case e.output == nil:
			w.reader.KeyPressed(e.effect, e.at)
		default:
			for range w.reader.Output(e.output, e.at) {
				w.recordCompaction()
			}
		}
		w.inDialog.Store(w.reader.InDialog())
		if id := w.reader.Session; id != "" && id != w.session {
			w.session = id
			w.log.Record(event.SessionSeen(id))
		}
	}
}

func (w *watcher) recordCompaction() {
	if w.hookSeen() {
		return
	}
	if w.Prompt != "" {
		w.log.Record(event.Prompted(w.Prompt, false))
		w.Prompt = ""
	}
	w.log.Record(event.Reset(protocol.Compaction))
}

// canType reports whether a paste would land in an empty prompt. Any event that affects this wakes the watcher.
func (w *watcher) canType() bool {
	draft := w.typed().draft
	return w.untilQuiet() <= 0 && w.reader.Idle() && draft.Empty()
}

func (w *watcher) untilQuiet() time.Duration {
	return quietPeriod - min(time.Since(w.reader.Changed), time.Since(w.typed().lastKey))
}

func (w *watcher) typeBriefIfPending() {
	if w.keys == nil || !w.Profile.TypesBrief() {
		return
	}
	w.readQueue()
	if !w.canType() {
		return
	}
	current := w.launch.CurrentOrEmpty()
	if current.Context(current.Session, "").PendingBrief == "" || current.Resets == w.briefedResets {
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
	w.readQueue() // The screen may have changed while the brief was gathered.
	if !w.canType() || w.launch.CurrentOrEmpty().Resets != run.State.Resets {
		return
	}
	pasted := w.typeKeys(Paste(text))
	if !pasted {
		return
	}
	time.Sleep(enterDelay)
	// Record the brief before its Enter, which may cause the next compaction.
	w.readQueue()
	if !w.reader.InDialog() {
		w.briefedResets = run.State.Resets
		w.log.Record(append(probe.ProcessChanges(&run.State.Current, facts.Processes), host.BriefedEvent(facts, text))...)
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

func (w *watcher) warn(format string, args ...any) {
	w.log.Record(event.Warned(fmt.Sprintf(format, args...)))
}
