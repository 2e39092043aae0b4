package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// stubborn is a script that ignores every request to end. It has a child in its own process group, one in another, as
// under `timeout`, and one in another session. All four write their pids to ../pids.
const stubborn = `trap '' HUP INT TERM
wait='echo $$ >> ../pids; exec sleep 600'
sh -c "$wait" &
bash -c 'set -m; sh -c "$1" &' bash "$wait"
perl -MPOSIX -e 'setsid; exec @ARGV' sh -c "$wait" &
echo $$ >> ../pids
wait
`

const runStubborn = "sh ../stubborn.sh"

// awaitPIDs waits until ../pids has n processes, and returns those that are still alive.
func (w *workspace) awaitPIDs(n int) (ids []protocol.ProcessID) {
	w.Helper()
	w.eventually("the processes to start", func() bool { return strings.Count(w.read("../pids"), "\n") >= n })
	for field := range strings.FieldsSeq(w.read("../pids")) {
		pid, err := strconv.Atoi(field)
		w.must(err)
		if id, err := procs.Identify(pid); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func (w *workspace) awaitEnds(ids ...protocol.ProcessID) {
	w.Helper()
	for _, id := range ids {
		w.eventually(fmt.Sprintf("process %d to end", id.PID), func() bool { return !procs.Alive(id) })
	}
}

func (w *workspace) addStubborn() {
	w.requireTool("perl")
	w.write("../stubborn.sh", stubborn)
	w.write("../pids", "")
}

// killHostAndHelpers kills the host, its client or attach server and its watchdog, as `pkill -9 reanchor` would. They
// are stopped first, so that none of them acts on the end of another.
func (w *workspace) killHostAndHelpers() {
	host := process.Describe(w.awaitEvent(protocol.HostStarted, 1).Process.PID)
	pids := slices.DeleteFunc(append(procs.ChildLister()(host.PID), host.Parent), func(pid int) bool {
		return !strings.Contains(process.Describe(pid).Command, "/reanchor ")
	})
	pids = append(pids, host.PID)
	for _, pid := range pids {
		process.Signal(pid, syscall.SIGSTOP)
	}
	killAll(pids)
}

// inEveryMode runs a scenario with each arrangement of reanchor's processes.
func inEveryMode(t *testing.T, scenario func(w *workspace, start func(args ...string))) {
	t.Parallel()
	for mode, flag := range map[string]string{"plain": "--pty=never", "PTY": "--pty=always", "detached": "-d", "unattended": "--unattended"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorkspace(t)
			w.addStubborn()
			scenario(w, func(args ...string) {
				w.startOnScreen("sh", slices.Concat([]string{"-c", `"$@"; exec sleep 600`, "sh", reanchorPath(), flag}, args)...)
			})
		})
	}
}

func TestChecksEndWithAKilledHost(t *testing.T) {
	for _, flag := range []string{"--verify", "--until"} {
		t.Run(flag, func(t *testing.T) {
			inEveryMode(t, func(w *workspace, start func(...string)) {
				start(flag, runStubborn, "run", "--", "touch", "new.txt")
				check := w.awaitPIDs(4)
				wantEqual(w, "running processes", len(check), 4)
				if flag == "--verify" {
					process.Signal(w.awaitEvent(protocol.HostStarted, 1).Process.PID, syscall.SIGKILL)
				} else {
					w.killHostAndHelpers()
				}
				w.awaitEnds(check...)
			})
		})
	}
}

func TestAgentEndsWithAHostThatIsKilledAsItStarts(t *testing.T) {
	inEveryMode(t, func(w *workspace, start func(...string)) {
		start("run", "--", "sh", "-c", `trap '' HUP; kill -9 $PPID; exec sleep 600`)
		w.awaitEvent(protocol.HostStarted, 1)
		w.eventually("the agent to end", func() bool {
			return !slices.ContainsFunc(processesIn(w.dir), func(pid int) bool { return procs.HasVariable(pid, store.LaunchVariable) }) &&
				!procs.Alive(w.events(protocol.HostStarted)[0].Process.ProcessID)
		})
	})
}

func TestAgentEndsWithItsHostAndHelpersAndItsServerStays(t *testing.T) {
	inEveryMode(t, func(w *workspace, start func(...string)) {
		start("run", "--", "sh", "-c", `trap '' HUP; perl -MPOSIX -e 'setsid; exec @ARGV' sh -c 'echo $$ >> ../pids; exec sleep 600' & wait`)
		server, agent := w.awaitPIDs(1)[0], w.awaitEvent(protocol.AgentStarted, 1).Process.ProcessID
		w.output("ps").has("sleep 600").lacks("read -r")
		w.killHostAndHelpers()
		w.awaitEnds(agent)
		wantEqual(w, "the server is alive", procs.Alive(server), true)
	})
}

func TestNotifierAndGitEndWithAKilledHost(t *testing.T) {
	t.Parallel()
	for name, agent := range map[string]string{"notifier": "true", "git": "mv ../hanging-git ../bin/git"} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.addStubborn()
			w.mkdir("../bin")
			w.prependPath(w.path("bin"))
			w.writeScript("../hanging-git", "#!/bin/sh\ntrap '' HUP TERM; for i in 1 2 3; do sleep 600 & echo $! >> ../pids; done; echo $$ >> ../pids; wait\n")
			wait := w.start(reanchorPath(), "--notify", runStubborn, "run", "--", "sh", "-c", agent)
			started := w.awaitPIDs(4)
			w.killHostAndHelpers()
			wait()
			w.awaitEnds(started...)
		})
	}
}

// hookAbove returns the pid of the hook that is an ancestor of one of the processes.
func (w *workspace) hookAbove(ids []protocol.ProcessID) int {
	for _, id := range ids {
		for p := process.Describe(id.PID); p.Parent > 1; p = process.Describe(p.Parent) {
			if strings.HasSuffix(p.Command, "/reanchor hook "+w.agent.name) {
				return p.PID
			}
		}
	}
	w.Fatal("no hook runs the check")
	return 0
}

func TestVerifyInAHookEndsWithThatHookOrWithTheHost(t *testing.T) {
	for _, victim := range []string{"hook", "host"} {
		t.Run(victim, func(t *testing.T) {
			onClaudeAndCodex(t, func(w *workspace) {
				w.addStubborn()
				w.model.Play(sh("echo more >> app.txt"), say("Done."))
				w.detach(append([]string{"--verify", runStubborn}, w.agent.headless(goal)...)...)
				check := w.awaitPIDs(4)
				pid := w.awaitEvent(protocol.HostStarted, 1).Process.PID
				if victim == "hook" {
					pid = w.hookAbove(check)
				}
				process.Signal(pid, syscall.SIGKILL)
				w.awaitEnds(check...)
			})
		})
	}
}

func TestStoppedRunLeavesNoPartOfItsCheck(t *testing.T) {
	w := newWorkspace(t)
	w.addStubborn()
	w.detach("--until", runStubborn, "run", "--", "true")
	check := w.awaitPIDs(4)
	w.reanchor("stop")
	w.awaitEnds(check...)
}
