package recovery

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// call is one hook. It is passed by value; all that changes while it is handled is in log.
type call struct {
	agent.Hook
	ctx     context.Context
	adapter agent.Dialect
	log     *runLog
	trace   *trace
}

// reported returns the payload's first event of a kind, or a zero event.
func (c call) reported(kind protocol.Kind) protocol.Event {
	if i := indexOfKind(c.Events, kind); i >= 0 {
		return c.Events[i]
	}
	return protocol.Event{}
}

func (c call) reports(kind protocol.Kind) bool { return indexOfKind(c.Events, kind) >= 0 }

func indexOfKind(events []protocol.Event, kind protocol.Kind) int {
	return slices.IndexFunc(events, func(e protocol.Event) bool { return e.Kind == kind })
}

func (c call) resetReason() protocol.Reason { return c.reported(protocol.Reset).Reason }

// own returns the state of the context, main or subagent, that the hook comes from.
func (c call) own() state.Context { return c.log.current.Context(c.Session, c.Subagent) }

// isExpired reports whether a reset has ended the approvals of the hook's context.
func (c call) isExpired() bool {
	return c.log.current.Context(c.Session, "").Expired || c.own().Expired
}

// newDeadline is for probes that follow a checkpoint, which may have used up the hook's time.
func (c call) newDeadline() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(c.ctx), probe.Timeout)
}

func (c call) unattended() bool {
	return c.log.current.Headless || c.log.current.PursuingGoal || c.log.config().Unattended
}

func (c call) workDir(s *state.State) string { return cmp.Or(s.SessionDir, s.Dir, c.Dir) }

func (c call) prober(s *state.State) probe.Run {
	return probe.Run{Run: c.log.run, State: s, Config: c.log.config(), Dir: c.workDir(s)}
}

func (c call) record(events ...protocol.Event) {
	c.log.record(c.Session, c.Subagent, events)
	c.trace.recorded(events)
}

// runLog reads and writes the run that a hook belongs to, and keeps going when that fails.
type runLog struct {
	launch store.Launch
	// run is zero if it cannot be found. If it cannot be read, current is nil until repair has run.
	run     store.Run
	current *state.Current
	// unsupervised is set for a session that has no host, and isInstalled if it has never had one.
	unsupervised, isInstalled bool
	// frozen and frozenPerCall read the launch's configuration on first use.
	frozen        func() config.Config
	frozenPerCall func() config.PerCall
	// unsaved holds the events that could not be appended, so that this hook still sees them.
	unsaved []protocol.Event
	// degraded is set once the run's files may be incomplete. The guard then holds actions, the agent
	// is not sent back or asked for notes, and the inbox is kept.
	degraded bool
	// fault is only for reporting.
	fault error

	// notices are for the person, and forSubagent for the subagent whose hook this is. They go with any answer.
	notices     []string
	forSubagent string

	// observed is the latest result of observe, which several stages of a hook need.
	observed struct {
		line, dir string
		shell.Facts
	}
}

func (l *runLog) observe(line, dir string) shell.Facts {
	if l.observed.line != line || l.observed.dir != dir {
		l.observed.line, l.observed.dir, l.observed.Facts = line, dir, shell.Observe(line, dir)
	}
	return l.observed.Facts
}

var errNoRun = errors.New("the launch has no run")

// openLog reads the state of a launch's run. It returns a usable log even with an error.
func openLog(launch store.Launch) (l *runLog, err error) {
	l = &runLog{launch: launch}
	l.frozen = sync.OnceValue(func() config.Config {
		frozen, err := launch.Config()
		l.degradeOn(err)
		return frozen
	})
	l.frozenPerCall = sync.OnceValue(l.readPerCall)
	l.run, err = launch.Run()
	if err == nil {
		l.current, err = l.run.Current()
	}
	return l, err
}

// degradeOn notes an error, if there is one. The first is reported, since later ones mostly follow from it.
func (l *runLog) degradeOn(err error) {
	if err != nil {
		l.degraded, l.fault = true, cmp.Or(l.fault, err)
	}
}

func (l *runLog) hasRun() bool { return l.run != store.Run{} }

// launchIsOpen reports whether the launch is its run's latest, and has not ended.
func (l *runLog) launchIsOpen() bool {
	return l.current != nil && l.current.Launch == l.launch.ID() && l.current.Exit == nil
}

func (l *runLog) launchIsLive() bool { return l.launchIsOpen() && l.run.Live(l.current) }

// config returns the launch's configuration, with the settings of the repositories that it has come to.
func (l *runLog) config() config.Config {
	if l.current == nil {
		return l.frozen()
	}
	return l.frozen().With(l.current.RepositorySettings, l.current.Roots)
}

func (l *runLog) perCall() config.PerCall {
	part := l.frozenPerCall()
	if l.current != nil {
		for _, repository := range l.current.RepositorySettings {
			part.Rules = slices.Concat(part.Rules, repository.Rules)
		}
	}
	return part
}

// readPerCall returns the few settings that a tool call needs, which is cheaper than config.
func (l *runLog) readPerCall() config.PerCall {
	part, err := l.launch.PerCall()
	if err != nil {
		whole := l.frozen() // This notes the fault, and falls back to cautious defaults.
		return config.PerCall{Rules: whole.Rules, Context: whole.Context, Unattended: whole.Unattended}
	}
	return part
}

// state returns the fold of the whole journal. It is too slow for an ordinary tool call.
func (l *runLog) state() *state.State {
	s, err := &state.State{}, errNoRun
	if l.hasRun() {
		s, err = l.run.State()
	}
	l.degradeOn(err)
	if err != nil {
		s = &state.State{}
	}
	for _, e := range l.unsaved {
		s.Apply(e)
	}
	return s
}

// openCommand finds a command that has started and not returned.
func (l *runLog) openCommand(id string) (state.Command, bool) {
	if i := slices.IndexFunc(l.current.Open, func(open state.Command) bool { return open.ID == id }); i >= 0 {
		return l.current.Open[i], true
	}
	return state.Command{}, false
}

// record appends events in one write, and applies them to current.
func (l *runLog) record(session, subagent string, events []protocol.Event) {
	for i := range events {
		e := &events[i]
		e.Session, e.Subagent = cmp.Or(e.Session, session), cmp.Or(e.Subagent, subagent)
		e.Time = cmp.Or(e.Time, time.Now())
		l.current.Apply(*e)
	}
	err := errNoRun
	if l.hasRun() {
		err = l.run.Record(events...)
	}
	if err == nil {
		return
	}
	l.degradeOn(err)
	l.unsaved = append(l.unsaved, events...)
	if indexOfKind(events, protocol.Reset) >= 0 {
		l.launch.MarkLostReset()
	}
}

// repairJournal makes sure that the guard misses no reset. An unwritable journal may have lost one,
// and a torn last line may have been one.
func (l *runLog) repairJournal() {
	if !l.hasRun() {
		return // The log is already degraded.
	}
	l.degradeOn(l.run.Journal().Writable())
	torn, err := l.run.Journal().RepairTail()
	l.degradeOn(err)
	if !torn || l.degraded {
		return
	}
	current, err := l.run.Current()
	l.degradeOn(err)
	if err == nil {
		l.current = current
	}
}

// lockAndReload takes a lock, and returns the run's state once it is held. If either fails it goes
// on without, because saying something twice is better than never saying it.
func (l *runLog) lockAndReload(lockFile string) (current *state.Current, unlock func()) {
	if l.degraded {
		return l.current, func() {} // Our copy has the unsaved events.
	}
	unlock, err := fsutil.Lock(lockFile, 2*probe.Timeout)
	if err != nil {
		unlock = func() {}
	}
	current, err = l.run.Current()
	if err != nil {
		current = l.current
	}
	return current, unlock
}
