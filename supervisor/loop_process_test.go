package supervisor

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/host/loop"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// firstFakePID is above every real pid.
const firstFakePID = 1 << 30

// script is the life of one of the agent's processes, which exits 0 if the script returns.
type script func(a *fakeProcess)

// fakeProcess is a process of the agent's. It records what the hooks of Claude Code would.
type fakeProcess struct {
	l           *loopTest
	commandLine string
	env         []string
	stdout      io.Writer
	launch      store.Launch
	session     string
	startedAt   time.Duration

	woken, keys chan string
	gone        chan struct{}

	// l.mu guards these.
	ignoresSignals bool // it ends only on SIGKILL
	awaitsWake     bool // a hook is waiting for a prompt from the host
	signals        []syscall.Signal
	// unreported holds the events that Poll has not returned yet.
	unreported []loop.Event
	endedAt    time.Duration
}

// end takes effect only the first time.
func (a *fakeProcess) end(how loop.Event) {
	a.l.locked(func() {
		if !a.ended() {
			a.endedAt = time.Since(a.l.began)
			close(a.gone)
			a.report(how)
		}
	})
}

func (a *fakeProcess) report(event loop.Event) {
	a.unreported = append(a.unreported, event)
	select {
	case a.l.children <- syscall.SIGCHLD:
	default:
	}
}

func (a *fakeProcess) ended() bool {
	select {
	case <-a.gone:
		return true
	default:
		return false
	}
}

func (a *fakeProcess) exit(status int) {
	a.end(loop.AgentExited{Status: status})
	runtime.Goexit()
}

func (a *fakeProcess) crash() {
	a.end(loop.AgentKilled{Signal: syscall.SIGKILL})
	runtime.Goexit()
}

// await ends the script if the process is ended first.
func await[T any](a *fakeProcess, from <-chan T) (value T) {
	select {
	case value = <-from:
	case <-a.gone:
	}
	if a.ended() {
		runtime.Goexit()
	}
	return value
}

func (a *fakeProcess) sleep(d time.Duration) { await(a, time.After(d)) }

// hang does nothing more until the process is ended.
func (a *fakeProcess) hang() { await[struct{}](a, nil) }

func (a *fakeProcess) record(events ...protocol.Event) {
	a.sleep(10 * time.Millisecond)
	for i := range events {
		events[i].Session, events[i].Time = a.session, a.l.now().Wall
	}
	fixture.Must(a.l, a.launch.Record(events...))
}

func (a *fakeProcess) transcript() string { return filepath.Join(a.l.home, a.session+".jsonl") }

// begin starts the session and, if the command line has a prompt, a turn.
func (a *fakeProcess) begin() {
	a.record(protocol.Event{Kind: protocol.SessionStarted, Path: a.transcript(), Dir: a.l.dir})
	run, err := a.launch.Run()
	fixture.Must(a.l, err)
	now, err := run.Current()
	fixture.Must(a.l, err)
	if now.Supervision.ExpectedReset != "" {
		a.record(event.Reset(now.Supervision.ExpectedReset))
	}
	a.record(a.l.here().Event())
	a.write(`"type":"system"`)
	if strings.HasSuffix(a.commandLine, ".") {
		a.prompted()
	}
}

func (a *fakeProcess) prompted() {
	a.record(event.Of(protocol.Prompted), event.Of(protocol.TurnBegan))
}

func (a *fakeProcess) write(fields string) {
	a.sleep(10 * time.Millisecond)
	appendTo(a.l, a.transcript(), fmt.Sprintf(`{"timestamp":%q,%s}`+"\n", a.l.now().Wall.Format(time.RFC3339Nano), fields))
}

func appendTo(l *loopTest, path, text string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	fixture.Must(l, err)
	defer file.Close()
	_, err = file.WriteString(text)
	fixture.Must(l, err)
}

// reply writes an answer of the model's to the transcript.
func (a *fakeProcess) reply(tokens int) {
	a.write(fmt.Sprintf(`"type":"assistant","message":{"id":"%d","usage":{"output_tokens":%d}}`, time.Now().UnixNano(), tokens))
}

// fail writes an error of the provider's to the transcript. A limit may have an end.
func (a *fakeProcess) fail(code string, until time.Time) {
	a.write(fmt.Sprintf(`"type":"assistant","isApiErrorMessage":true,"error":%q,"quotaLimits":{"resetsAt":%d},"message":{"content":"API Error"}`, code, max(until.Unix(), 0)))
}

func (a *fakeProcess) edit() { a.l.locked(func() { a.l.edits++ }) }

func (a *fakeProcess) endTurn(message string) {
	a.record(event.TurnEnded(message, 0))
}

// awaitWake waits for the host's prompt, as the hook of an idle screen does, and begins a turn with it.
func (a *fakeProcess) awaitWake() (prompt string) {
	a.l.locked(func() { a.awaitsWake = true })
	prompt = await(a, a.woken)
	a.prompted()
	return prompt
}

// works is a script that changes a file and ends its turn.
func works(a *fakeProcess) {
	a.begin()
	a.reply(10)
	a.edit()
	a.endTurn("Done.")
}

// crashes is a script that is killed in the middle of its turn.
func crashes(a *fakeProcess) {
	a.begin()
	a.reply(10)
	a.crash()
}

// hangs is a script whose first request is never answered.
func hangs(a *fakeProcess) {
	a.begin()
	a.hang()
}

type fakeProcesses struct{ *loopTest }

func (p fakeProcesses) Watch() (<-chan os.Signal, func()) { return p.children, func() {} }

func (p fakeProcesses) Start(cmd *exec.Cmd) (pid int, err error) {
	p.step("start")
	a := &fakeProcess{
		l: p.loopTest, commandLine: strings.Join(cmd.Args[1:], " "), env: cmd.Env, stdout: cmd.Stdout, startedAt: time.Since(p.began),
		launch: store.OpenLaunch(agent.Getenv(cmd.Env, store.LaunchVariable)),
		woken:  make(chan string, 1), keys: make(chan string, 1), gone: make(chan struct{}),
	}
	var n int
	p.locked(func() { n, p.agents = len(p.agents), append(p.agents, a) })
	a.session = fmt.Sprint("session", n)
	if i := slices.Index(cmd.Args, "--resume"); i >= 0 {
		a.session = cmd.Args[i+1]
	}
	go func() {
		a.sleep(time.Millisecond) // A process does nothing before it has loaded.
		p.scripts[min(n, len(p.scripts)-1)](a)
		a.exit(0)
	}()
	return firstFakePID + n, nil
}

// agent panics for a pid that was never started, such as 0.
func (l *loopTest) agent(pid int) (a *fakeProcess) {
	l.locked(func() { a = l.agents[pid-firstFakePID] })
	return a
}

func (l *loopTest) latest() (a *fakeProcess) {
	l.locked(func() { a = l.agents[len(l.agents)-1] })
	return a
}

func (p fakeProcesses) Poll(pid int) (event loop.Event) {
	p.step("poll")
	a := p.agent(pid)
	p.locked(func() {
		if len(a.unreported) > 0 {
			event, a.unreported = a.unreported[len(a.unreported)-1], nil
		}
	})
	return event
}

func (p fakeProcesses) Signal(pid int, sig syscall.Signal) {
	a, ends := p.agent(pid), false
	p.locked(func() {
		if !a.ended() {
			a.signals = append(a.signals, sig)
			ends = sig == syscall.SIGKILL || sig != syscall.SIGCONT && !a.ignoresSignals
		}
	})
	if ends {
		a.end(loop.AgentKilled{Signal: sig})
	}
}

func (p fakeProcesses) Wake(_ store.Launch, prompt string) (taken bool) {
	p.step("wake")
	a := p.latest()
	p.locked(func() { taken, a.awaitsWake = a.awaitsWake, false })
	if taken {
		a.woken <- prompt
	}
	return taken
}

func (p fakeProcesses) ReapOrphans(int) []protocol.Event {
	if p.reapOrphans == nil {
		return nil
	}
	return p.reapOrphans()
}

func (p fakeProcesses) KeepAwake(awake bool) error {
	p.locked(func() { p.keptAwake = awake })
	return nil
}

func (p fakeProcesses) EndServer(protocol.ProcessID) {
	p.addEffect("ended a server")
	p.locked(func() { p.servers-- })
}

func (p fakeProcesses) EndLeftovers(store.Run) error {
	p.step("reap")
	p.addEffect("ended the leftovers")
	return nil
}

type fakeIO struct{ *loopTest }

func (s fakeIO) Connect(agent *exec.Cmd) { agent.Stdout = os.Stderr }
func (s fakeIO) Started(int)             { s.step("started") }
func (s fakeIO) TakeForeground()         { s.step("take foreground") }
func (s fakeIO) ResetTerminal()          { s.step("reset terminal") }
func (s fakeIO) NotifyBriefPending()     { s.addEffect("announced a brief") }

func (s fakeIO) SignalJob(pid int, sig syscall.Signal)  { fakeProcesses(s).Signal(pid, sig) }
func (s fakeIO) Suspend(syscall.Signal)                 { s.addEffect("suspended") }
func (fakeIO) TakeOutputFlag() (printed, onScreen bool) { return false, false }

func (s fakeIO) SendKeys(keys string) {
	s.addEffect("pressed %q", keys)
	select {
	case s.latest().keys <- keys:
	default:
	}
}

func (fakeProcesses) Family(agent int) []int { return []int{agent} }

func (p fakeProcesses) RunSubcommand(_ context.Context, _ host.Plan, args []string) error {
	p.addEffect("run %s", strings.Join(args, " "))
	return nil
}
