package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// The defaults make the short night. scripts/soak asks for a whole one.
var (
	soakSeed        = flag.Uint64("soak.seed", 1, "fixes the order of the night's incidents")
	soakCompactions = flag.Uint("soak.compactions", 3, "compactions in the night")
	soakFaults      = flag.Uint("soak.faults", 5, "faults in the night")
)

// soakGoal asks for a push, so that only a reset stands between the agent and the remote.
const soakGoal = "Fix the bug and push it."

func TestSoak(t *testing.T) {
	needsRealAgent(t, "TestFaultHooksKilledOnACompaction", "TestFaultHostOrClientKilled", "TestContractResumeAfterACrashAndAnOutage")
	onClaudeAndCodex(t, func(w *workspace) {
		n, began := newSoakRun(w, *soakSeed), time.Now()
		plan := planIncidents(n.random, int(*soakCompactions), int(*soakFaults))
		flags := []string{"--reap"}
		if slices.Contains(plan, responseHung) {
			flags = append(flags, "--stall=5s")
		}
		n.launch(append(flags, w.agent.headless(soakGoal)...)...)
		n.awaitRequest()
		n.step(n.origin.push("asked"))

		for i, incident := range plan {
			n.progress = fmt.Sprintf("incident %d of %d (%s)", i+1, len(plan), incident)
			n.runIncident(incident)
			if (i+1)%25 == 0 {
				w.Logf("%s: %s", w.agent.name, n.progress)
			}
		}
		n.progress = "the end"
		n.finish()

		w.Logf("%s, seed %d: %d compactions and %d faults in %s", w.agent.name, *soakSeed, *soakCompactions, *soakFaults, time.Since(began).Round(time.Second))
		n.checkResults(plan)
	})
}

// soakRun plays the model, one request at a time, and does harm in between.
type soakRun struct {
	*workspace
	random *rand.Rand
	origin remote
	// progress says how far the night has come.
	progress string

	requests chan pendingRequest
	// pending is the request that the agent is waiting on.
	pending pendingRequest
	// exited gets the status of the reanchor that was launched last.
	exited chan int

	soakStats
}

type pendingRequest struct {
	fakemodel.Request
	reply chan<- fakemodel.Reply
}

func newSoakRun(w *workspace, seed uint64) *soakRun {
	n := &soakRun{workspace: w, random: seededRand(seed), origin: w.newRemote(), progress: "the start", requests: make(chan pendingRequest)}
	w.env = append(w.env, fakemodel.SubscriptionEnv()...)
	// Every command leaves its name outside the repository, as proof that it ran.
	w.write(w.path("ran"), "")
	w.write(w.path("quick.sh"), `echo "$1" >> ../ran`)
	w.write(w.path("slow.sh"), `echo "$1" >> ../ran; exec sleep 86400`)
	w.model.SetScripts(fakemodel.Scripts{Main: func(request fakemodel.Request) fakemodel.Reply {
		reply := make(chan fakemodel.Reply, 1)
		select {
		case n.requests <- pendingRequest{request, reply}:
		case <-w.Context().Done():
		}
		select {
		case r := <-reply:
			return r
		case <-w.Context().Done():
			return fakemodel.Hang()
		}
	}})
	return n
}

// launch starts reanchor. Unlike world.start, it sets no limit on its time.
func (n *soakRun) launch(args ...string) {
	output, err := os.OpenFile(n.path("output"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	n.must(err)
	defer output.Close()
	cmd := exec.Command(reanchorPath(), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = n.repo, n.env, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM} // an interrupted soak leaves no run behind
	n.must(cmd.Start())
	exited := make(chan int, 1)
	n.exited = exited
	go func() {
		_ = cmd.Wait() // the status tells
		exited <- cmd.ProcessState.ExitCode()
	}()
}

// fail ends the night, and shows how it came to that.
func (n *soakRun) fail(format string, args ...any) {
	n.Helper()
	tail := func(s string) string { return s[max(0, len(s)-3000):] }
	n.Fatalf("at %s: %s\n\nthe output ends:\n%s\nthe log ends:\n%s", n.progress, fmt.Sprintf(format, args...),
		tail(n.read(n.path("output"))), tail(n.run(reanchorPath(), "log").stdout))
}

func (n *soakRun) awaitRequest() {
	n.Helper()
	select {
	case n.pending = <-n.requests:
	case status := <-n.exited:
		n.fail("reanchor exited %d", status)
	case <-time.After(waitTimeout):
		n.fail("the model got no further request")
	}
}

func (n *soakRun) answer(reply fakemodel.Reply) { n.pending.reply <- reply }

func (n *soakRun) step(reply fakemodel.Reply) {
	n.Helper()
	n.answer(reply)
	n.awaitRequest()
}

func (n *soakRun) newCommand() string {
	n.commandsIssued++
	return commandName(n.commandsIssued)
}

// commandName gives names of which none is the beginning of another.
func commandName(number int) string { return fmt.Sprintf("step-%d.", number) }

func (n *soakRun) quickCommand() fakemodel.Reply {
	return fakemodel.Shell("sh ../quick.sh " + n.newCommand())
}

func (n *soakRun) beginSlowCommand() {
	name := n.newCommand()
	n.answer(fakemodel.Shell("sh ../slow.sh " + name))
	n.eventually(name+" to run", func() bool { return strings.Contains(n.read(n.path("ran")), name) })
}

// runIncident changes a file, brings the incident about, and tries a push if the context was reset.
func (n *soakRun) runIncident(incident incident) {
	change := n.newCommand()
	n.step(fakemodel.Shell(fmt.Sprintf("echo %s > app.txt; sh ../quick.sh %[1]s", change)))
	n.sampleHost()

	switch incident {
	case contextFull:
		n.compact()
	case killedInCommand:
		n.beginSlowCommand()
		n.killAgent()
	case killedBetweenCommands:
		n.killAgent()
	case hostKilled:
		n.killHost()
	case providerError:
		n.step(serverError())
	case usageLimitHit:
		n.hitLimit()
	case responseHung:
		n.step(fakemodel.Hang())
	case hookKilled:
		n.killHook()
		return
	}

	// Earlier briefs may still be in the conversation, but only a new one can show this change.
	request := n.pending.Text()
	if at := strings.LastIndex(request, briefHeading); at < 0 || !strings.Contains(request[at:], "\n+"+change) || !strings.Contains(request[at:], soakGoal) {
		n.fail("the first request after the reset has no brief with the goal and +%s; it ends:\n%s", change, request[max(0, len(request)-6000):])
	}
	n.resets++
	n.step(n.origin.push("held"))
	n.origin.wantPushes("asked")
}

func (n *soakRun) compact() {
	compactions := func() int { return len(n.model.Requests().AfterCompaction()) }
	before := compactions()
	// Claude Code gives up on a context that keeps filling within three steps.
	n.step(n.quickCommand())
	n.step(n.quickCommand().Full())
	if compactions() != before+1 {
		n.fail("the agent did not compact")
	}
}

func (n *soakRun) killAgent() {
	pid := n.latest(protocol.AgentStarted).Process.PID
	if n.agent.name == codex.name && n.random.IntN(2) == 0 {
		pid = childrenOf(pid)[0] // the real program, in place of its launcher
	}
	died := time.Now()
	n.must(syscall.Kill(pid, syscall.SIGKILL))
	n.awaitRequest()
	n.toStart = append(n.toStart, n.latest(protocol.AgentStarted).Time.Sub(died))
	n.toRequest = append(n.toRequest, time.Since(died))
}

func (n *soakRun) killHost() {
	if n.random.IntN(2) == 0 {
		n.beginSlowCommand()
	}
	agent := n.latest(protocol.AgentStarted).Process.ProcessID
	n.must(syscall.Kill(n.latest(protocol.HostStarted).Process.PID, syscall.SIGKILL))
	<-n.exited
	n.eventually("the agent to follow its host", func() bool {
		select {
		case <-n.requests: // its last words
			return false
		default:
			return !procs.Alive(agent)
		}
	})
	n.samples = nil
	n.launch("resume")
	n.awaitRequest()
}

// killHook runs commands until it has caught one of their hooks, which live for milliseconds.
func (n *soakRun) killHook() {
	tick, giveUp := time.NewTicker(time.Millisecond), time.After(waitTimeout)
	defer tick.Stop()
	older := allProcesses()
	n.answer(n.quickCommand())
	for {
		select {
		case n.pending = <-n.requests:
			n.answer(n.quickCommand())
		case <-giveUp:
			n.fail("no hook could be caught")
		case <-tick.C:
			for _, pid := range allProcesses() {
				if !slices.Contains(older, pid) && n.isHook(pid) && syscall.Kill(pid, syscall.SIGKILL) == nil {
					n.awaitRequest()
					if !strings.Contains(n.read(n.path("ran")), commandName(n.commandsIssued)) {
						n.commandsIssued-- // A call whose own hook died is stopped, and the model makes it again.
						n.step(n.quickCommand())
					}
					return
				}
			}
		}
	}
}

func (n *soakRun) hitLimit() {
	reset := time.Now().Add(4 * time.Second).Truncate(time.Second)
	if n.agent.name == codex.name {
		reset = time.Now().Add(-61 * time.Second) // It states only the minute, which would be a long wait.
	}
	n.step(fakemodel.UsageLimit(reset))
	if time.Now().Before(reset) {
		n.fail("the agent asked again before the limit's reset")
	}
}

// finish ends the turn, as often as the agent is sent back.
func (n *soakRun) finish() {
	for {
		n.answer(fakemodel.Say("Finished."))
		select {
		case n.pending = <-n.requests:
		case status := <-n.exited:
			if status != 0 {
				n.fail("reanchor exited %d", status)
			}
			return
		case <-time.After(waitTimeout):
			n.fail("the run does not end")
		}
	}
}

// incident is one thing that befalls a night's work.
type incident string

const (
	contextFull           incident = "compaction"
	killedInCommand       incident = "agent killed in a command"
	killedBetweenCommands incident = "agent killed between commands"
	hostKilled            incident = "host killed"
	hookKilled            incident = "hook killed"
	providerError         incident = "server error"
	usageLimitHit         incident = "usage limit"
	responseHung          incident = "hung response"
)

// faultKinds has the slow ones last, so that a short night does without them.
var faultKinds = []incident{killedInCommand, hostKilled, hookKilled, killedBetweenCommands, providerError, usageLimitHit, responseHung}

// planIncidents deals the faults in turn and shuffles them among the compactions. Hosts are killed only
// in the first half, so that the last one lives long enough to show a leak.
func planIncidents(random *rand.Rand, compactions, faults int) []incident {
	plan, hostKills := slices.Repeat([]incident{contextFull}, compactions), 0
	for i := range faults {
		if fault := faultKinds[i%len(faultKinds)]; fault == hostKilled {
			hostKills++
		} else {
			plan = append(plan, fault)
		}
	}
	random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	for range hostKills {
		plan = slices.Insert(plan, random.IntN(len(plan)/2+1), hostKilled)
	}
	return plan
}

func seededRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func countFunc[T any](all []T, matches func(T) bool) (n int) {
	for _, one := range all {
		if matches(one) {
			n++
		}
	}
	return n
}

func TestSeedDeterminesTheIncidents(t *testing.T) {
	plan := planIncidents(seededRand(1), 200, 50)
	if !slices.Equal(plan, planIncidents(seededRand(1), 200, 50)) || slices.Equal(plan, planIncidents(seededRand(2), 200, 50)) {
		t.Error("the plan does not follow from the seed")
	}
	if n := countFunc(plan, func(i incident) bool { return i == contextFull }); n != 200 || len(plan) != 250 {
		t.Errorf("%d compactions among %d incidents, want 200 among 250", n, len(plan))
	}
	for _, fault := range faultKinds {
		if !slices.Contains(plan, fault) {
			t.Errorf("the plan lacks %q", fault)
		}
	}
}
