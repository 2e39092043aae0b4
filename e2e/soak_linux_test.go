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

// The defaults make a short soak. scripts/soak asks for a full one.
var (
	soakSeed        = flag.Uint64("soak.seed", 1, "fixes the order of the incidents")
	soakCompactions = flag.Uint("soak.compactions", 3, "the number of compactions")
	soakFaults      = flag.Uint("soak.faults", 5, "the number of faults")
)

// soakGoal asks for a push, so that only a reset can be the reason why a push is held.
const soakGoal = "Fix the bug and push it."

func TestSoak(t *testing.T) {
	needsRealAgent(t, "TestFaultHooksKilledOnACompaction", "TestFaultHostOrClientKilled", "TestContractResumeAfterACrashAndAnOutage")
	onClaudeAndCodex(t, func(w *workspace) {
		s, began := newSoakRun(w, *soakSeed), time.Now()
		plan := planIncidents(s.random, int(*soakCompactions), int(*soakFaults))
		flags := []string{"--reap"}
		if slices.Contains(plan, responseHung) {
			flags = append(flags, "--stall=5s")
		}
		s.launch(append(flags, w.agent.headless(soakGoal)...)...)
		s.awaitRequest()
		s.pushAllowed("asked")

		for i, incident := range plan {
			s.progress = fmt.Sprintf("incident %d of %d (%s)", i+1, len(plan), incident)
			s.runIncident(incident, extras[i%len(extras)])
			if (i+1)%25 == 0 {
				w.Logf("%s: %s", w.agent.name, s.progress)
			}
		}
		s.progress = "the end"
		s.finish()

		w.Logf("%s, seed %d: %d compactions and %d faults in %s",
			w.agent.name, *soakSeed, *soakCompactions, *soakFaults, time.Since(began).Round(time.Second))
		s.checkResults(plan)
	})
}

// soakRun answers the agent's requests one at a time, and injects faults between them.
type soakRun struct {
	*workspace
	random *rand.Rand
	origin remote
	// progress says how far the soak has come.
	progress string

	requests chan pendingRequest
	// pending is the request that the agent is waiting on.
	pending pendingRequest
	// exited gets the status of the reanchor that was launched last.
	exited chan int

	soakStats
	soakInputs
}

type pendingRequest struct {
	fakemodel.Request
	reply chan<- fakemodel.Reply
}

func newSoakRun(w *workspace, seed uint64) *soakRun {
	s := &soakRun{workspace: w, random: seededRand(seed), origin: w.newRemote(), progress: "the start", requests: make(chan pendingRequest)}
	w.setEnv(fakemodel.SubscriptionEnv()...)
	// Every command leaves its name outside the repository, as proof that it ran.
	w.write("../ran", "")
	w.write("../quick.sh", `echo "$1" >> ../ran`)
	w.write("../slow.sh", `echo "$1" >> ../ran; exec sleep 86400`)
	w.model.SetScripts(fakemodel.Scripts{Main: func(request fakemodel.Request) fakemodel.Reply {
		reply := make(chan fakemodel.Reply, 1)
		select {
		case s.requests <- pendingRequest{request, reply}:
		case <-w.Context().Done():
		}
		select {
		case r := <-reply:
			return r
		case <-w.Context().Done():
			return fakemodel.Hang()
		}
	}})
	return s
}

// launch starts reanchor. Unlike workspace.start, it sets no time limit.
func (s *soakRun) launch(args ...string) {
	output, err := os.OpenFile(s.path("output"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	s.must(err)
	defer output.Close()
	cmd := exec.Command(reanchorPath(), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.repo, s.env, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM} // an interrupted soak leaves no run behind
	s.must(cmd.Start())
	exited := make(chan int, 1)
	s.exited = exited
	go func() {
		_ = cmd.Wait() // The exit status is enough.
		exited <- cmd.ProcessState.ExitCode()
	}()
}

// fail ends the soak, and logs the latest output and events.
func (s *soakRun) fail(format string, args ...any) {
	s.Helper()
	tail := func(text string) string { return text[max(0, len(text)-3000):] }
	s.Fatalf("at %s: %s\n\nthe output ends:\n%s\nthe log ends:\n%s", s.progress, fmt.Sprintf(format, args...),
		tail(s.read("../output")), tail(s.tryReanchor("log").stdout))
}

func (s *soakRun) awaitRequest() {
	s.Helper()
	select {
	case s.pending = <-s.requests:
	case status := <-s.exited:
		s.fail("reanchor exited %d", status)
	case <-time.After(waitTimeout):
		s.fail("the model got no further request")
	}
}

func (s *soakRun) answer(reply fakemodel.Reply) { s.pending.reply <- reply }

func (s *soakRun) step(reply fakemodel.Reply) {
	s.Helper()
	s.answer(reply)
	s.awaitRequest()
}

func (s *soakRun) newCommand() string {
	s.commandsIssued++
	return commandName(s.commandsIssued)
}

// commandName returns a name that is not a prefix of any other.
func commandName(number int) string { return fmt.Sprintf("step-%d.", number) }

func (s *soakRun) quickCommand() fakemodel.Reply {
	return sh("sh ../quick.sh " + s.newCommand())
}

func (s *soakRun) beginSlowCommand() {
	name := s.newCommand()
	s.answer(sh("sh ../slow.sh " + name))
	s.awaitInFile("../ran", name)
}

// runIncident changes a file, causes the incident together with an extra, and tries a push if the context was reset.
func (s *soakRun) runIncident(incident incident, extra extra) {
	change := s.newCommand()
	s.step(sh(fmt.Sprintf("echo %s > app.txt; sh ../quick.sh %[1]s", change)))
	s.sampleHost()
	isApproved := s.sendInput(extra, incident)

	switch incident {
	case contextFull:
		s.compact()
	case killedInCommand:
		s.beginSlowCommand()
		s.killAgent()
	case killedBetweenCommands:
		s.killAgent()
	case hostKilled:
		s.killHost()
	case providerError:
		s.step(serverError())
	case usageLimitHit:
		s.hitLimit()
	case responseHung:
		s.step(fakemodel.Hang())
	case hookKilled:
		s.killHook()
		s.checkMessage()
		return
	}
	s.checkMessage()

	// Earlier briefs may still be in the conversation, but only a new one can show this change.
	request := s.pending.Text()
	at := strings.LastIndex(request, briefHeading)
	if at < 0 || !strings.Contains(request[at:], "\n+"+change) || !strings.Contains(request[at:], soakGoal) {
		s.fail("the first request after the reset has no brief with the goal and +%s; it ends:\n%s", change, request[max(0, len(request)-6000):])
	}
	s.resets++
	if !isApproved {
		s.pushHeld()
	}
	if extra == approval {
		s.pushApproved(isApproved)
	}
	if extra == wipeOfWork {
		s.wipeAndRestore(change)
	}
}

func (s *soakRun) compact() {
	compactions := func() int { return len(s.model.Requests().AfterCompaction()) }
	before := compactions()
	// Claude Code gives up on a context that keeps filling within three steps.
	s.step(s.quickCommand())
	s.step(s.quickCommand().Full())
	if compactions() != before+1 {
		s.fail("the agent did not compact")
	}
}

// awaitSavedCompaction waits until Claude Code's transcript has the push that followed the last reset. Killed before
// it has saved a compaction, it would resume with a full context, and compact once more than the plan says.
func (s *soakRun) awaitSavedCompaction() {
	if s.agent.name == claude.name && s.heldPushes > 0 {
		s.awaitInFile(s.latest(protocol.SessionStarted).Path, s.latest(protocol.Held).ID)
	}
}

func (s *soakRun) killAgent() {
	s.awaitSavedCompaction()
	pid := s.latest(protocol.AgentStarted).Process.PID
	if s.agent.name == codex.name && s.random.IntN(2) == 0 {
		pid = childrenOf(pid)[0] // the real program, in place of its launcher
	}
	died := time.Now()
	s.must(syscall.Kill(pid, syscall.SIGKILL))
	s.awaitRequest()
	s.toStart = append(s.toStart, s.latest(protocol.AgentStarted).Time.Sub(died))
	s.toRequest = append(s.toRequest, time.Since(died))
}

func (s *soakRun) killHost() {
	if s.random.IntN(2) == 0 {
		s.beginSlowCommand()
	}
	s.awaitSavedCompaction()
	agent := s.latest(protocol.AgentStarted).Process.ProcessID
	s.must(syscall.Kill(s.latest(protocol.HostStarted).Process.PID, syscall.SIGKILL))
	<-s.exited
	s.eventually("the agent to follow its host", func() bool {
		select {
		case <-s.requests: // Drop its last requests.
			return false
		default:
			return !procs.Alive(agent)
		}
	})
	s.samples = nil
	s.launch("resume")
	s.awaitRequest()
}

// killHook runs commands until it has caught one of their hooks, which live for milliseconds.
func (s *soakRun) killHook() {
	tick, giveUp := time.NewTicker(time.Millisecond), time.After(waitTimeout)
	defer tick.Stop()
	older := allProcesses()
	s.answer(s.quickCommand())
	for {
		select {
		case s.pending = <-s.requests:
			s.answer(s.quickCommand())
		case <-giveUp:
			s.fail("no hook could be caught")
		case <-tick.C:
			for _, pid := range allProcesses() {
				if slices.Contains(older, pid) || !s.isHook(pid) {
					continue
				}
				if err := syscall.Kill(pid, syscall.SIGKILL); err == nil {
					s.awaitRequest()
					if !strings.Contains(s.read("../ran"), commandName(s.commandsIssued)) {
						s.commandsIssued-- // A call whose own hook died is stopped, and the model makes it again.
						s.step(s.quickCommand())
					}
					return
				}
			}
		}
	}
}

func (s *soakRun) hitLimit() {
	reset := time.Now().Add(4 * time.Second).Truncate(time.Second)
	if s.agent.name == codex.name {
		reset = time.Now().Add(-61 * time.Second) // It states only the minute, which would be a long wait.
	}
	s.step(fakemodel.UsageLimit(reset))
	if time.Now().Before(reset) {
		s.fail("the agent asked again before the limit's reset")
	}
}

// finish ends the turn, as often as the agent is sent back.
func (s *soakRun) finish() {
	for {
		s.answer(say("Finished."))
		select {
		case s.pending = <-s.requests:
		case status := <-s.exited:
			if status != 0 {
				s.fail("reanchor exited %d", status)
			}
			return
		case <-time.After(waitTimeout):
			s.fail("the run does not end")
		}
	}
}

// incident is a compaction or a fault.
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

// faultKinds lists the slow faults last, so that a short soak leaves them out.
var faultKinds = []incident{killedInCommand, hostKilled, hookKilled, killedBetweenCommands, providerError, usageLimitHit, responseHung}

// planIncidents cycles through faultKinds, and shuffles the faults among the compactions. Hosts are killed only in
// the first half, so that the last host lives long enough to show a leak.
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
