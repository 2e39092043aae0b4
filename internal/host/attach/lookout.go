package attach

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reanchor/internal/brief"
	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/host/screen"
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

// screenWatcher reads the screen beside the relay: it records compactions and types the briefs.
type screenWatcher struct {
	*tap
	host.ScreenConfig
	launch store.Launch
	log    *host.Recorder
	keys   io.Writer // nil if there is no keyboard
	reader *screen.Reader
	// session is the id that is on record.
	session string
	// briefedResets is the count of resets when a brief was last typed, in case that could not be recorded.
	briefedResets int
}

// startLookout gives the tap that feeds it, or nil if the plan needs none.
func startLookout(p host.Plan, keys io.Writer, size terminal.Size) *tap {
	if p.Launch == "" || !p.Screen.Profile.ReadsScreen() {
		return nil
	}
	l := &screenWatcher{tap: &tap{changed: make(chan struct{}, 1)}, ScreenConfig: p.Screen, launch: store.OpenLaunch(p.Launch), log: host.NewRecorder(p.Launch), keys: keys}
	hooked := p.Agent != ""
	l.reading.Store(!hooked)
	if keys == nil {
		l.Output([]byte(ansi.SetModeLineFeedNewLine)) // No terminal returns the carriage.
	}
	go func() {
		defer l.close()
		defer func() {
			if cause := recover(); cause != nil {
				l.warn("the screen is no longer read: internal error: %v", cause)
			}
		}()
		if !hooked || !l.waitForHooks() {
			l.reading.Store(true)
			l.watch(size)
		}
	}()
	return l.tap
}

// waitForHooks says whether they run. Meanwhile the output only piles up.
func (l *screenWatcher) waitForHooks() (heard bool) {
	var due time.Time
	for !l.hookSeen() {
		switch {
		case l.LateHooks && l.Prompt == "" && !l.typed().submitted:
			<-l.changed
		case due.IsZero():
			due = time.Now().Add(firstHookTimeout)
		case time.Now().After(due):
			return false
		}
		time.Sleep(host.PollInterval)
	}
	return true
}

func (l *screenWatcher) current() *state.Current {
	if run, err := l.launch.Run(); err == nil {
		if now, err := run.Current(); err == nil {
			return now
		}
	}
	return &state.Current{}
}

func (l *screenWatcher) hookSeen() bool { return l.Fallback && l.current().HookSeen }

func (l *screenWatcher) watch(size terminal.Size) {
	l.reader = screen.NewReader(l.Profile, int(size.Col), int(size.Row))
	defer l.reader.Close()
	if l.Fallback {
		l.recordBaseline()
	}
	for calm := time.NewTimer(quietPeriod); ; {
		select {
		case <-l.changed:
			l.readQueue()
			calm.Reset(l.untilQuiet())
		case <-calm.C:
			if l.hookSeen() {
				return
			}
			l.typeBriefIfPending()
		}
	}
}

// recordBaseline does what a known agent's first hook would have done.
func (l *screenWatcher) recordBaseline() {
	ctx, cancel := context.WithTimeout(context.Background(), probe.Timeout)
	defer cancel()
	if subject, err := probe.OfLaunch(l.launch); err == nil {
		if baseline, found := probe.Baseline(ctx, subject.Dir, subject.State.Roots, "", func() config.Config { return subject.Config }); found {
			l.record(baseline)
		}
	}
}

func (l *screenWatcher) readQueue() {
	for n, found := l.next(); found; n, found = l.next() {
		switch {
		case n.exited != nil:
			l.reader.Restart(n.at)
			close(n.exited)
		case n.size != nil:
			l.reader.Resize(int(n.size.Col), int(n.size.Row), n.at)
		case n.output == nil:
			l.reader.KeyPressed(n.effect, n.at)
		default:
			for range l.reader.Output(n.output, n.at) {
				l.recordCompaction()
			}
		}
		l.inDialog.Store(l.reader.InDialog())
		if id := l.reader.Session; id != "" && id != l.session {
			l.session = id
			l.record(protocol.Event{Kind: protocol.SessionSeen, ID: id})
		}
	}
}

func (l *screenWatcher) recordCompaction() {
	if l.hookSeen() {
		return
	}
	if l.Prompt != "" {
		l.record(protocol.Event{Kind: protocol.Prompted, Text: l.Prompt})
		l.Prompt = ""
	}
	l.record(protocol.Event{Kind: protocol.Reset, Reason: protocol.Compaction})
}

// canType says whether a paste would land in an empty prompt. Whatever changes that brings news.
func (l *screenWatcher) canType() bool {
	l.readQueue()
	draft := l.typed().draft
	return l.untilQuiet() <= 0 && l.reader.Idle() && draft.Empty()
}

func (l *screenWatcher) untilQuiet() time.Duration {
	return quietPeriod - min(time.Since(l.reader.Changed), time.Since(l.typed().lastKey))
}

func (l *screenWatcher) typeBriefIfPending() {
	if l.keys == nil || !l.Profile.TypesBrief() || !l.canType() {
		return
	}
	if now := l.current(); now.Context(now.Session, "").PendingBrief == "" || now.Resets == l.briefedResets {
		return
	}
	subject, err := probe.OfLaunch(l.launch)
	if err != nil {
		return
	}
	facts := brief.Gather(subject)
	text := l.Profile.BreakMatches(facts.Text())

	l.keyboard.Lock()
	defer l.keyboard.Unlock()
	if !l.canType() || l.current().Resets != subject.State.Resets || !l.typeKeys(screen.Paste(text)) {
		return
	}
	time.Sleep(enterDelay)
	// The brief is on record before its Enter, which may bring on the next compaction.
	l.readQueue()
	if !l.reader.InDialog() {
		l.briefedResets = subject.State.Resets
		l.record(append(probe.ProcessChanges(&subject.State.Current, facts.Processes), host.BriefedEvent(facts, text))...)
		l.reader.KeyPressed(screen.Submit, time.Now())
		l.typeKeys("\r")
	}
}

func (l *screenWatcher) typeKeys(keys string) (ok bool) {
	n, err := io.WriteString(l.keys, keys)
	if err != nil && n > 0 {
		l.warn("the brief was typed only in part, and not submitted: %v", err)
	}
	return err == nil
}

func (l *screenWatcher) record(events ...protocol.Event) { l.log.Record(events...) }

func (l *screenWatcher) warn(format string, args ...any) {
	l.record(protocol.Event{Kind: protocol.Warned, Text: fmt.Sprintf(format, args...)})
}
