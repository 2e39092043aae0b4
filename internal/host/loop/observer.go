package loop

import (
	"cmp"
	"context"
	"slices"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/self"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// clockSlack is how far the wall clock may drift before we conclude that it was set.
const clockSlack = time.Second

// observer gathers the facts on which the policy decides.
type observer struct {
	*launch
	feed      feed
	silence   silence
	briefFile *briefFile // nil if hooks deliver the brief, or if nothing is recorded
	// hooksOff says why our hooks have stopped, until takeHooksOff hands that to a caller who acts on it.
	hooksOff string
	// origin is when the launch began, according to the wall clock as it was last read.
	origin time.Time
	// servers are those that the agent was waiting for when its commands were last probed.
	servers []protocol.ProcessID
	// unread has the person's inputs as they were when the journal had unreadAt bytes.
	unread   []state.Input
	unreadAt int64
}

func newObserver(l *launch) *observer {
	now := l.Clock().Wall
	o := &observer{launch: l, origin: now, feed: feed{launch: l.files, began: now, transcripts: map[string]*transcript{}, earlier: map[string]*transcript{}}}
	o.feed.reader, _ = l.launcher.(agent.TranscriptReader)
	if run, err := l.currentRun(); err == nil {
		o.feed.run, o.feed.offset = run, host.FileSize(run.Journal().Path)
	}
	if l.invocation.NoSessions && l.isRecorded() {
		o.briefFile = &briefFile{launch: l}
	}
	return o
}

// observe passes the new events to the policy, and records those that only a transcript shows. It leaves HooksOff
// empty, because that is reported only once and not every caller acts on it.
func (o *observer) observe() policy.Observation {
	var news []observedEvent
	var active bool
	if o.isRecorded() {
		o.restoreDeletedFiles()
		o.briefFile.recordResets()
		now, setBack := o.readClock()
		news, active = o.feed.read(now.Wall, setBack)
	}
	var unrecorded []protocol.Event
	for _, e := range news {
		if e.unrecorded && (e.Kind == protocol.Measured || o.isNewFailure(e.Event, news)) {
			unrecorded = append(unrecorded, e.Event)
		}
		if e.Kind == protocol.SessionMoved && e.Parent != "" {
			o.warnOfOtherSessions()
		}
		o.policy.Apply(e.Event)
	}
	o.log.Record(unrecorded...)
	o.briefFile.refresh(news, active)
	o.hooksOff = cmp.Or(o.whyHooksAreOff(news, active), o.hooksOff)
	return policy.Observation{
		Clock:        o.Clock(),
		Active:       active || o.status.get().state == suspended,
		JournalFails: o.log.HasMissedEvents(),
		Tree:         func() string { return o.worktree().Digest },
		Work:         o.commands,
		Unread:       o.unreadInputs,
		Moved: func() (moved string) {
			o.probe(func(ctx context.Context, run probe.Run) { moved = o.describeMove(ctx, run.State) })
			return moved
		},
	}
}

// takeHooksOff returns why our hooks have stopped, once, and otherwise "".
func (o *observer) takeHooksOff() (cause string) {
	cause, o.hooksOff = o.hooksOff, ""
	return cause
}

// withHooksOff completes an observation for the policy's Tick or Exited, which act on HooksOff.
func (o *observer) withHooksOff(seen policy.Observation) policy.Observation {
	seen.HooksOff = o.takeHooksOff()
	return seen
}

// unreadInputs reads the fold and not the feed, because an input may be older than the launch.
func (o *observer) unreadInputs() []state.Input {
	run, err := o.currentRun()
	if err != nil {
		return nil
	}
	if size := host.FileSize(run.Journal().Path); size != o.unreadAt {
		if current, err := run.Current(); err == nil {
			o.unread, o.unreadAt = current.Unread, size
		}
	}
	return o.unread
}

// restoreDeletedFiles recreates what the running agent needs to call our hooks.
func (o *observer) restoreDeletedFiles() {
	self.Restore()
	if restorer, ok := o.launcher.(agent.HookRestorer); ok {
		restorer.RestoreHooks(o.files.Dir)
	}
}

// isNewFailure reports whether e is a failure of the main agent's turn that no hook has recorded.
func (o *observer) isNewFailure(e protocol.Event, news []observedEvent) bool {
	if e.Kind != protocol.Failed || e.Subagent != "" || !o.policy.IsNewFailure(e) {
		return false
	}
	return !slices.ContainsFunc(news, func(other observedEvent) bool {
		return !other.unrecorded && other.Kind == e.Kind && other.Text == e.Text
	})
}

// readClock returns the time. If the wall clock was set back, it shifts the remembered times to match.
func (o *observer) readClock() (now policy.Clock, setBack time.Duration) {
	now = o.Clock()
	origin := now.Wall.Add(-now.Elapsed)
	setBack, o.origin = o.origin.Sub(origin), origin
	if setBack < clockSlack {
		return now, 0
	}
	o.feed.began = o.feed.began.Add(-setBack)
	o.policy.ClockSetBack(setBack)
	return now, setBack
}

// recordExit records the end of the agent's process, and what it left behind.
func (o *observer) recordExit(status int) {
	o.log.Record(event.AgentExited(status))
	// Once the host is gone, nothing can find a process that lacks our marker.
	if run, err := o.currentRun(); err == nil {
		if current, err := run.Current(); err == nil {
			o.log.Record(o.Prober.ProcessChanges(current)...)
		}
	}
	o.log.RecordNotes()

	closer, ok := o.launcher.(agent.Closer)
	if !ok {
		return
	}
	o.observe() // The process's own events must come before the adapter's.
	events, err := closer.Close(agent.Exit{Status: status, Env: o.plan.Env})
	if err != nil {
		host.Warn(err.Error())
		events = append(events, event.Warned(err.Error()))
	}
	for i := range events {
		events[i].Time = o.Clock().Wall
		o.policy.Apply(events[i])
	}
	o.log.Record(events...)
}

// probe calls f with the freshly loaded run and a time limit. It does nothing if there is no run.
func (o *observer) probe(f func(context.Context, probe.Run)) {
	if run, err := o.load(); err == nil {
		ctx, cancel := context.WithTimeout(o.status.untilNextEndSignal(), probe.Timeout)
		defer cancel()
		f(ctx, run)
	}
}

func (o *observer) worktree() (tree state.Tree) {
	o.probe(func(ctx context.Context, run probe.Run) { tree = o.Prober.Tree(ctx, run.Dir) })
	return tree
}

func (o *observer) commands() (work policy.Work) {
	o.servers = nil
	o.probe(func(ctx context.Context, run probe.Run) {
		work, o.servers = o.Prober.Work(ctx, &run.State.Current, o.invocation.Standalone)
	})
	work.Servers, work.Verifying = len(o.servers), o.files.Verifying()
	return work
}

// describeMove says how the directory or branch differs from the record, if someone else changed it.
// A change by the agent's own unfinished command is recorded now, because the next brief forgets
// that command.
func (o *observer) describeMove(ctx context.Context, s *state.State) string {
	recorded := s.Supervision.Place
	here := o.Prober.Place(ctx, recorded.Dir)
	moved := policy.Moved(s, here)
	if moved == "" && recorded.Dir != "" && here != recorded {
		o.log.Record(here.Event())
	}
	return moved
}
