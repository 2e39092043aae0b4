package supervisor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"reanchor/internal/host"
	"reanchor/internal/host/attach"
	"reanchor/internal/host/loop"
	"reanchor/internal/host/policy"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// How long the fake probes take, by the fake clock.
const (
	fakeProbeTime = 100 * time.Millisecond
	fakeCheckTime = time.Minute
)

// loopTest runs Run and Resume in this process, on the clock of a synctest bubble. The journal and the adapter
// are real. The agent's streams, the processes and the prober are fakes.
type loopTest struct {
	*testing.T
	dir, home string
	began     time.Time
	events    chan loop.Event
	children  chan os.Signal

	// scripts says what each of the agent's processes does. The last one is used for all further processes.
	scripts []script
	// passes decides whether one of the person's commands passes. They all do by default.
	passes func(command string) bool
	// beforeStep is called whenever the loop uses the clock, a probe or a process.
	beforeStep func(name string)
	// reapOrphans returns the ends of the orphans. There are none by default.
	reapOrphans func() []protocol.Event

	mu     sync.Mutex
	agents []*fakeProcess
	// edits counts the changes to the worktree, and stands for its digest.
	edits  int
	branch string // empty outside a repository
	busy   bool   // the agent's commands use the processor
	// slept is how long the machine has slept, and setBack how far its clock was set back.
	slept, setBack time.Duration
	servers        int
	keptAwake      bool
	// effects lists what the loop did, apart from starting and signalling the agent.
	effects []string
}

// inLoop runs a test in a bubble, with an empty home, state directory and working directory.
func inLoop(t *testing.T, test func(l *loopTest)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		l := &loopTest{T: t, dir: fixture.Dir(t), home: fixture.Dir(t), began: time.Now()}
		l.events, l.children = make(chan loop.Event, process.SignalBacklog), make(chan os.Signal, 1)
		for name, value := range map[string]string{
			"HOME": l.home, "TMPDIR": l.home, "XDG_CONFIG_HOME": l.home, "REANCHOR_STATE_DIR": filepath.Join(l.home, "state"),
			"XDG_DATA_HOME": os.DevNull, store.LaunchVariable: "", "PATH": l.home + ":" + os.Getenv("PATH"),
		} {
			t.Setenv(name, value)
		}
		for _, name := range []string{"claude", "gemini", "qwen", "tool"} {
			fixture.Must(t, os.WriteFile(filepath.Join(l.home, name), nil, 0o700))
		}
		t.Chdir(l.dir)
		test(l)
	})
}

type launchResult struct {
	*testing.T
	status int
	// printed is what reanchor printed.
	printed string
}

func (e launchResult) want(status int, words ...string) {
	e.Helper()
	if e.status != status {
		e.Errorf("the status is %d, want %d; it printed:\n%s", e.status, status, e.printed)
	}
	fixture.WantText(e, e.printed, words...)
}

// headless runs `reanchor FLAGS claude -p PROMPT`.
func (l *loopTest) headless(flags ...string) launchResult {
	return l.run(flags, "claude", "-p", "Round the totals.")
}

// onScreen runs `reanchor FLAGS claude PROMPT` as at a terminal.
func (l *loopTest) onScreen(flags ...string) launchResult {
	return l.run(append(flags, "--pty=always"), "claude", "Round the totals.")
}

func (l *loopTest) run(flags []string, command ...string) launchResult {
	return l.launch(func() (int, error) { return run(Options{Command: command, Flags: l.withNotifier(flags)}, l.start) })
}

func (l *loopTest) resume(options Options) launchResult {
	return l.launch(func() (int, error) { return resume("", options, l.start) })
}

func (l *loopTest) launch(start func() (int, error)) launchResult {
	e := launchResult{T: l.T}
	e.printed = fixture.StderrOf(l, func() { e.status = reportError(start()) })
	synctest.Wait()
	return e
}

// start stands in for attach.Start.
func (l *loopTest) start(p host.Plan, options attach.Options) (int, error) {
	status, err := loop.RunOn(loop.System{Clock: l.clock, Processes: fakeProcesses{l}, Prober: fakeProber{l}}, p, fakeIO{l}, l.events)
	host.PrintExit(p.Launch)
	return status, err
}

// notifyFlag is replaced by a notifier whose messages notified returns.
const notifyFlag = "--notify"

func (l *loopTest) withNotifier(flags []string) (all []string) {
	for _, flag := range flags {
		if flag == notifyFlag {
			flag += "=cat >>" + filepath.Join(l.home, "notified")
		}
		all = append(all, flag)
	}
	return all
}

func (l *loopTest) notified() string { return fixture.ReadFile(l, filepath.Join(l.home, "notified")) }

func (l *loopTest) step(name string) {
	if l.beforeStep != nil {
		l.beforeStep(name)
	}
}

func (l *loopTest) locked(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

func (l *loopTest) addEffect(format string, args ...any) {
	l.locked(func() { l.effects = append(l.effects, fmt.Sprintf(format, args...)) })
}

// signal sends the host a signal, as `kill` would.
func (l *loopTest) signal(sig syscall.Signal) { l.events <- loop.Signalled{Signal: sig} }

func (l *loopTest) now() (now policy.Clock) {
	awake := time.Since(l.began)
	l.locked(func() {
		now = policy.Clock{Wall: time.Now().Add(l.slept - l.setBack).Truncate(time.Millisecond), Elapsed: awake + l.slept, Awake: awake}
	})
	return now
}

func (l *loopTest) clock() policy.Clock {
	l.step("clock")
	return l.now()
}

func (l *loopTest) onlyRun() store.Run {
	l.Helper()
	entries, err := store.StateDir{Dir: os.Getenv("REANCHOR_STATE_DIR")}.List()
	if err != nil || len(entries) != 1 {
		l.Fatalf("want one run, have %d: %v", len(entries), err)
	}
	return entries[0].Run
}

func (l *loopTest) journal() string { return fixture.ReadFile(l, l.onlyRun().Journal().Path) }

func (l *loopTest) recorded(kind protocol.Kind) (events []protocol.Event) {
	l.Helper()
	_, err := l.onlyRun().Journal().Read(0, func(e protocol.Event) {
		if e.Kind == kind {
			events = append(events, e)
		}
	})
	fixture.Must(l, err)
	return events
}

// wantStarts checks that there was one process for each piece of text, with that text in its command line.
func (l *loopTest) wantStarts(pieces ...string) {
	l.Helper()
	if len(l.agents) != len(pieces) {
		l.Fatalf("the agent was started %d times, want %d:\n%s", len(l.agents), len(pieces), l.journal())
	}
	for i, piece := range pieces {
		fixture.WantText(l, l.agents[i].commandLine, piece)
	}
}

// wantTime checks a duration of the fake clock, which may exceed want by one polling interval.
func (l *loopTest) wantTime(what string, got, want time.Duration) {
	l.Helper()
	if got < want || got > want+host.IdlePollInterval+time.Second {
		l.Errorf("%s took %s, want %s", what, got, want)
	}
}

type fakeProber struct{ *loopTest }

// take waits for a probe's duration, and returns false if it is cancelled first.
func (p fakeProber) take(ctx context.Context, name string, duration time.Duration) bool {
	p.step(name)
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

func (p fakeProber) Tree(ctx context.Context, dir string) (tree state.Tree) {
	if p.take(ctx, "tree", fakeProbeTime) {
		p.locked(func() {
			tree = state.Tree{Repository: protocol.Repository{Root: dir, Branch: p.branch}, Digest: fmt.Sprint(p.edits, "/", p.edits)}
		})
	}
	return tree
}

func (p fakeProber) Place(ctx context.Context, _ string) state.Location {
	p.take(ctx, "place", fakeProbeTime)
	return p.here()
}

func (l *loopTest) here() (place state.Location) {
	l.locked(func() { place = state.Location{Dir: l.dir, Branch: l.branch} })
	if place.Branch != "" {
		place.Root = l.dir
	}
	return place
}

func (p fakeProber) Verify(ctx context.Context, _ probe.Run, command string, tree state.Tree) ([]protocol.Event, state.Tree) {
	verified := protocol.Event{Kind: protocol.Verified, Name: command, Digest: tree.Digest, Exit: new(0)}
	switch {
	case !p.take(ctx, "verify", fakeCheckTime):
		verified.Exit = new(process.ExitSignalBase + int(syscall.SIGKILL))
	case p.passes != nil && !p.passes(command):
		verified.Exit, verified.Text = new(1), "FAIL: total is 91"
	}
	p.addEffect("%s exits %d", command, *verified.Exit)
	return []protocol.Event{verified}, tree
}

func (p fakeProber) Work(context.Context, *state.Current, bool) (work policy.Work, servers []protocol.ProcessID) {
	p.step("work")
	work.CPU = p.CPU(0)
	p.locked(func() { servers = make([]protocol.ProcessID, p.servers) })
	return work, servers
}

func (p fakeProber) CPU(int) (used time.Duration) {
	p.locked(func() {
		if p.busy {
			used = time.Since(p.began)
		}
	})
	return used
}

func (p fakeProber) ProcessChanges(*state.Current) []protocol.Event {
	p.step("process changes")
	return nil
}

func TestMain(m *testing.M) {
	process.GracePeriod = time.Second
	termtest.ResetSignals()
	m.Run()
}
