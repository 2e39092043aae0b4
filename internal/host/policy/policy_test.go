package policy

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// simulation feeds a launch to a State, on a fake clock.
type simulation struct {
	*testing.T
	State
	clock  Clock
	tree   string
	moved  string
	work   Work
	active bool
	unread []state.Input
	cpu    time.Duration // used by the commands in each second

	ignoresWakes bool
}

func simulate(t *testing.T, headless bool, flags ...string) *simulation {
	s := &simulation{T: t, tree: "a", clock: Clock{Wall: time.Date(2026, 3, 28, 23, 30, 0, 0, time.UTC)}}
	s.Policy = Policy{Config: config.Default(), HasAdapter: true, Hooked: true, Headless: headless}
	if err := config.Flags(&s.Config).Parse(flags); err != nil {
		t.Fatal(err)
	}
	s.start()
	return s
}

// start has a process begin a turn and get a reply.
func (s *simulation) start() {
	s.Started(s.clock, false, true)
	s.apply(event.Of(protocol.SessionStarted), protocol.Event{Kind: protocol.RepositoryFound, Digest: s.tree}, prompt, reply)
}

var (
	sessionEnd = event.Of(protocol.SessionEnded)
	goal       = event.Of(protocol.GoalSet)
	prompt     = event.Of(protocol.Prompted)
	reply      = event.Of(protocol.Measured)
	stop       = event.Of(protocol.TurnEnded)
)

func failed(class protocol.Reason) protocol.Event { return event.Failed(class, "") }

func (s *simulation) apply(events ...protocol.Event) {
	for _, e := range events {
		s.clock.Wall = s.clock.Wall.Add(time.Millisecond)
		e.Time, s.active = s.clock.Wall, true
		s.Apply(e)
	}
}

func (s *simulation) observe() Observation {
	defer func() { s.active = false }()
	return Observation{
		Clock: s.clock, Active: s.active,
		Tree: func() string { return s.tree }, Work: func() Work { return s.work }, Moved: func() string { return s.moved },
		Unread: func() []state.Input { return s.unread },
	}
}

func (s *simulation) sleep(d time.Duration) {
	s.clock.Wall, s.clock.Elapsed = s.clock.Wall.Add(d), s.clock.Elapsed+d
}

// advance ticks once a second, and describes each decision with the minute in which it came.
func (s *simulation) advance(d time.Duration) (decisions []string) {
	for passed := time.Second; passed <= d; passed += time.Second {
		s.sleep(time.Second)
		s.clock.Awake += time.Second
		s.work.CPU += s.cpu
		decision := s.Tick(s.observe())
		if text := describe(decision); text != "" {
			decisions = append(decisions, fmt.Sprintf("%d:%s", int(passed.Minutes()), text))
		}
		if decision.Op == Wake && !s.ignoresWakes {
			s.apply(prompt)
		}
		if decision.Op == Restart || decision.Op == End || decision.Op == Dismiss {
			break
		}
	}
	return decisions
}

func describe(decision Decision) string {
	text := [...]string{"", " wake", " escape", " restart", " check", " end-servers", " dismiss", " end"}[decision.Op]
	if decision.Op == End {
		text += fmt.Sprint(" ", decision.Status)
	}
	if decision.Fresh && decision.Op == Restart {
		text += " fresh"
	}
	for _, e := range decision.Record {
		if e.Kind == protocol.Waiting || e.Name == protocol.Nudge {
			text += " " + string(e.Reason)
		}
	}
	for _, notice := range decision.Notices {
		text += " " + string(notice.Kind)
	}
	return text
}

func (s *simulation) want(got []string, want ...string) {
	s.Helper()
	if !slices.Equal(got, want) {
		s.Errorf("decisions = %q, want %q", got, want)
	}
}

func TestWhatFollowsAnExit(t *testing.T) {
	for name, c := range map[string]struct {
		interactive bool
		flag        string
		events      []protocol.Event
		status      int
		want        string
	}{
		"done":             {want: " end 0"},
		"killed":           {status: 137, want: " restart"},
		"crashed":          {status: 1, want: " restart"},
		"never":            {flag: "--restart=never", status: 137, want: " end 137"},
		"terminated":       {status: 143, want: " end 143"},
		"Ctrl-C":           {status: 130, want: " end 130"},
		"interrupted":      {interactive: true, events: event.List(event.Of(protocol.TurnInterrupted)), status: 137, want: " end 137"},
		"quit":             {interactive: true, events: event.List(goal), want: " end 0"},
		"orderly exit":     {events: event.List(sessionEnd), status: 1, want: " end 1"},
		"255 is no signal": {events: event.List(sessionEnd), status: 255, want: " end 255"},
		"goal unmet":       {events: event.List(goal), want: " restart"},
		"goal met":         {events: event.List(goal, event.GoalEnded(protocol.Met)), want: " end 0"},
		"goal impossible":  {flag: "--until=false", events: event.List(event.GoalEnded(protocol.Impossible)), want: " end 0"},
		"capped in a turn": {events: event.List(goal, failed(protocol.Capped), stop), want: " end 0"},
		"bad key":          {events: event.List(failed(protocol.Credentials)), status: 1, want: " end 1"},
		"too long":         {events: event.List(failed(protocol.TooLong)), status: 1, want: " restart fresh"},
		"outage":           {flag: "--max-restarts=0", events: event.List(failed(protocol.Server), sessionEnd), status: 1, want: " restart server"},
		"limit":            {events: event.List(failed(protocol.Limit)), status: 1, want: " restart limit waiting_for_limit"},
		"subagent fails":   {events: event.List(protocol.Event{Kind: protocol.Failed, Reason: protocol.Limit, Subagent: "a"}), want: " end 0"},
		"a round":          {flag: "--until=false", want: " check"},
	} {
		s := simulate(t, !c.interactive, c.flag)
		s.apply(c.events...)
		if got := describe(s.Exited(c.status, s.observe())); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestExitBeforeAnyHook(t *testing.T) {
	s := simulate(t, true)
	exit := func() string { return describe(s.Exited(1, s.observe())) }
	s.Started(s.clock, false, true)
	gone := exit()
	s.Started(s.clock, true, true)
	s.want([]string{gone, exit()}, " restart fresh", " end 1")
}

func TestBackoffGrowsUntilThereIsProgress(t *testing.T) {
	s := simulate(t, true)
	crash := func() string {
		decision := s.Exited(137, s.observe())
		defer s.start()
		if decision.Op == End {
			return decision.Cause
		}
		return decision.At.Sub(s.clock.Wall).String()
	}
	s.want([]string{crash(), crash()}, "600ms", "1.2s")
	s.tree = "b"
	s.want([]string{crash(), crash()}, "600ms", "1.2s")
	s.sleep(healthyRun)
	s.apply(reply)
	s.want([]string{crash(), crash(), crash(), crash(), crash(), crash()},
		"600ms", "1.2s", "2.4s", "4.8s", "9.6s", "the agent was ended by signal 9 (killed), after 5 restarts without progress")
}

func TestLimitInAnInteractiveSession(t *testing.T) {
	limited := func(wait time.Duration, name string, flags ...string) *simulation {
		s := simulate(t, false, flags...)
		s.apply(failed(protocol.Limit), protocol.Event{Kind: protocol.Failed, Reason: protocol.Limit, Name: name, Until: s.clock.Wall.Add(wait)})
		return s
	}
	const begins = "0: limit waiting_for_limit"
	s := limited(2*time.Hour, "", "--unattended")
	s.want(s.advance(125*time.Minute), begins, "120: wake")

	s = limited(2*time.Hour, "")
	s.want(s.advance(time.Minute), begins)
	s.sleep(3 * time.Hour)
	s.want(s.advance(time.Minute), "0: wake")

	s = limited(time.Hour, "")
	s.want(s.advance(time.Minute), begins)
	s.apply(event.Reset(protocol.Clear))
	s.want(s.advance(2 * time.Hour))

	s = limited(time.Hour, protocol.ByItself)
	s.want(s.advance(61*time.Minute), begins)
	s.apply(prompt)
	s.want(s.advance(time.Hour))

	s = limited(time.Hour, protocol.ByItself)
	s.want(s.advance(time.Hour+10*time.Minute), begins, "65: wake")

	s = limited(time.Hour, "")
	s.moved = "the branch differs"
	s.want(s.advance(2*time.Hour), begins, "60: gave_up")
	s = limited(time.Hour, "", "--unattended")
	s.moved = "the branch differs"
	s.want(s.advance(2*time.Hour), begins, "60: end 123")

	s = limited(72*time.Hour, "")
	s.want(s.advance(time.Hour), "0: gave_up")
	s = limited(72*time.Hour, "", "--unattended")
	s.want(s.advance(time.Hour), "0: end 123")
}

func TestAnOutageIsBoundedByMaxWait(t *testing.T) {
	s := simulate(t, true, "--max-wait=1m")
	var waits []string
	for range 10 {
		s.apply(failed(protocol.Server))
		decision := s.Exited(1, s.observe())
		if decision.Op == End {
			break
		}
		waits = append(waits, decision.At.Sub(s.clock.Wall).String())
		s.Started(s.clock, false, true)
	}
	s.want(waits, "1s", "2s", "4s", "8s", "16s")
}

func TestStalls(t *testing.T) {
	s := simulate(t, false, "--unattended")
	s.cpu = time.Second // from a server, which the agent does not wait for
	s.want(s.advance(2*time.Hour), "30: stall", "35: escape", "35: wake", "40: restart")

	s = simulate(t, true)
	s.want(s.advance(2*time.Hour), "30: stall", "35: restart")

	s = simulate(t, true)
	s.apply(event.Of(protocol.CommandStarted))
	s.cpu = time.Second / 2
	s.want(s.advance(3 * time.Hour))
	s.cpu = time.Millisecond
	s.sleep(8 * time.Hour)
	s.want(s.advance(31*time.Minute), "30: stall")

	s = simulate(t, false)
	s.want(s.advance(2 * time.Hour))
	s = simulate(t, false, "--unattended")
	s.apply(event.Of(protocol.TurnInterrupted))
	s.want(s.advance(2 * time.Hour))
	s = simulate(t, false, "--unattended")
	s.apply(event.TurnEnded("Which one do you want?", 0))
	s.want(s.advance(2*time.Hour), "0: waiting_for_approval")
}

func TestBackgroundWorkThatHangsIsAStall(t *testing.T) {
	s := simulate(t, false, "--unattended", "--until=make")
	s.apply(protocol.Event{Kind: protocol.TurnEnded, Reason: protocol.Background})
	s.cpu = time.Second
	s.want(s.advance(time.Hour))
	s.cpu = 0
	s.want(s.advance(31*time.Minute), "30: wake stall")
}

func TestIdleGoalIsWoken(t *testing.T) {
	s := simulate(t, false)
	s.apply(goal, stop)
	s.want(s.advance(6*time.Minute), "5: wake idle")
}

func TestDialogs(t *testing.T) {
	s := simulate(t, false, "--unattended")
	s.apply(event.Of(protocol.CommandStarted), event.Of(protocol.DialogOpened))
	s.want(s.advance(10*time.Minute+time.Second), "0: waiting_for_approval", "10: escape")
	s.apply(event.Of(protocol.TurnInterrupted))
	s.want(s.advance(time.Minute), "0: wake")

	s = simulate(t, false, "--unattended", "--stall=0")
	s.apply(event.Of(protocol.CommandStarted), event.Of(protocol.DialogOpened))
	s.want(s.advance(time.Minute), "0: waiting_for_approval")
	s.work.Newest = s.clock.Wall
	s.want(s.advance(time.Hour))

	s = simulate(t, false)
	s.apply(event.Of(protocol.DialogOpened))
	s.want(s.advance(2*time.Hour), "0: waiting_for_approval")
}

func TestLoops(t *testing.T) {
	s := simulate(t, true)
	repeat := func(times int, events ...protocol.Event) (decisions []string) {
		for range times {
			s.apply(events...)
			decisions = append(decisions, s.advance(time.Second)...)
		}
		return decisions
	}
	compaction := protocol.Event{Kind: protocol.Briefed, Reason: protocol.Compaction}
	s.want(repeat(4, compaction))
	s.tree = "b"
	s.want(repeat(5, compaction))
	s.want(repeat(11, compaction), "0: circle", "0: restart fresh", "0: end 123")

	s = simulate(t, true)
	failure := protocol.Event{Kind: protocol.CommandEnded, ID: "1", Exit: new(1)}
	// The hook and the transcript both report the end.
	command := []protocol.Event{event.CommandStarted("1", "make", ""), failure, failure}
	s.want(repeat(9, command...))
	s.want(repeat(1, command...), "0: circle")

	s = simulate(t, false)
	s.want(repeat(20, compaction))
}

func TestRounds(t *testing.T) {
	rounds := func(running bool, trees string, flags ...string) (decisions []string) {
		s := simulate(t, !running, append(flags, "--until=make")...)
		for _, tree := range trees {
			s.apply(stop)
			verified := protocol.Event{Kind: protocol.Verified, Digest: string(tree), Exit: new(1)}
			if tree == '!' {
				verified.Exit = new(0)
			}
			decisions = append(decisions, describe(s.Checked(verified, "it fails", running, s.observe())))
		}
		return decisions
	}
	s := &simulation{T: t}
	s.want(rounds(false, "aaa"), " restart", " restart", " end 123")
	s.want(rounds(false, "aabb!"), " restart", " restart", " restart", " restart", " end 0")
	s.want(rounds(false, "bc", "--max-rounds=2", "--fresh"), " restart fresh", " end 123")
	s.want(rounds(true, "b!"), " wake", " finished")
	s.want(rounds(true, "b!", "--unattended"), " wake", " end 0")
}

func TestBudgets(t *testing.T) {
	s := simulate(t, true, "--timeout=8h")
	s.sleep(9 * time.Hour)
	s.want(s.advance(time.Second), "0: end 124")

	s = simulate(t, true, "--max-tokens=1k")
	s.apply(event.Measured("", protocol.Tokens{Spent: 600}))
	s.want(s.advance(time.Second))
	s.apply(protocol.Event{Kind: protocol.Measured, Subagent: "a", Tokens: protocol.Tokens{Spent: 600}})
	s.want(s.advance(time.Second), "0: end 123")
}

func TestLingering(t *testing.T) {
	s := simulate(t, true)
	s.apply(event.TurnEnded("", 2))
	s.work.Servers, s.cpu = 1, time.Second
	s.want(s.advance(time.Hour))
	s.work.Servers, s.cpu = 2, 0
	s.want(s.advance(time.Hour), "1: end-servers linger", "2: dismiss")
}

func TestCrashBetweenRoundsPromptsOnlyIfUnattended(t *testing.T) {
	for flag, want := range map[string]string{"--unattended": Prompt(ContinuePrompt), "--unattended=false": ""} {
		s := simulate(t, false, "--until=make", flag)
		s.apply(stop)
		if got := s.Exited(137, s.observe()).Prompt; got != want {
			t.Errorf("%s: prompt %q, want %q", flag, got, want)
		}
	}
}

func TestOnlyACutOffSwitchExplainsANewBranch(t *testing.T) {
	moved := func(c state.Command) bool {
		var s state.State
		s.Supervision.Place = state.Location{Dir: "/r", Root: "/r", Branch: "topic"}
		c.Branch = new("topic")
		s.Pending = append(s.Pending, c)
		return Moved(&s, state.Location{Dir: "/r", Root: "/r", Branch: "main"}) != ""
	}
	for command, want := range map[string]bool{
		"git switch main && make":         false,
		"git checkout -q -b 'main'; make": false,
		"git switch -c main origin/main":  false,
		"git diff main && make":           true,
		"git checkout main -- app.txt":    true,
		"git checkout -b other main":      true,
		"git switch main-2":               true,
	} {
		if got := moved(state.Command{Text: command}); got != want {
			t.Errorf("%s: moved = %v, want %v", command, got, want)
		}
	}
	if !moved(state.Command{Text: "git switch main", Returned: true}) {
		t.Error("moved = false after a command that returned, want true")
	}
}
