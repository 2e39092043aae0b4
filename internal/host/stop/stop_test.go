package stop

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func newLaunch(t *testing.T, starter protocol.ProcessID) (store.Run, store.Launch) {
	store := store.StateDir{Dir: fixture.Dir(t)}
	run, err := store.NewRun()
	fixture.Must(t, err)
	launch, err := store.NewLaunch(run)
	fixture.Must(t, err)
	fixture.Must(t, run.Record(protocol.Event{Kind: protocol.Launched, Launch: &protocol.Launch{ID: launch.ID(), Starter: starter}}))
	return run, launch
}

// start runs a script until it prints a pid. The script is not our child, because searches skip those.
func start(t *testing.T, script string, env ...string) protocol.ProcessID {
	cmd := exec.Command("sh", "-c", `sh -c "$0" &`, script)
	cmd.Env = append(os.Environ(), env...)
	output, input, err := os.Pipe()
	fixture.Must(t, err)
	defer output.Close()
	cmd.Stdout = input
	fixture.Must(t, cmd.Run())
	input.Close()
	var pid int
	_, err = fmt.Fscanln(bufio.NewReader(output), &pid)
	fixture.Must(t, err)
	id, err := procs.Identify(pid)
	fixture.Must(t, err)
	t.Cleanup(func() { procs.Signal(id, syscall.SIGKILL) })
	return id
}

const (
	idle     = `echo $$; exec sleep 600`
	stubborn = `trap '' TERM; ` + idle
)

func processEvent(kind protocol.Kind, id protocol.ProcessID) protocol.Event {
	return protocol.Event{Kind: kind, Process: &protocol.Process{ProcessID: id}}
}

func TestReapEndsTheRunsProcessesAndNoOthers(t *testing.T) {
	run, launch := newLaunch(t, protocol.ProcessID{})
	bystander, unmarked := start(t, idle), start(t, idle)
	fixture.Must(t, run.Record(processEvent(protocol.ProcessSeen, unmarked),
		processEvent(protocol.ProcessSeen, protocol.ProcessID{PID: bystander.PID, Start: "an earlier owner of the pid"})))
	ours := []protocol.ProcessID{
		unmarked,
		start(t, stubborn, launch.Marker()),
		start(t, `trap 'sleep 600 & exit' TERM; sleep 600 & echo $$; wait`, launch.Marker()),
	}
	reaped, err := Reap(run, 200*time.Millisecond)
	fixture.Must(t, err)
	s, err := run.State()
	fixture.Must(t, err)
	for _, id := range ours {
		if procs.Alive(id) {
			t.Errorf("%v is still alive", id)
		}
	}
	if left := readActivity(run, s).Processes; len(left) > 0 || len(reaped.Stuck) > 0 || len(s.Ended) < len(ours) || !procs.Alive(bystander) {
		t.Errorf("left %v, stuck %v, recorded %v, bystander alive: %t", left, reaped.Stuck, s.Ended, procs.Alive(bystander))
	}
}

func TestReapLetsAStoppedProcessCleanUp(t *testing.T) {
	run, launch := newLaunch(t, protocol.ProcessID{})
	clean := filepath.Join(t.TempDir(), "clean")
	id := start(t, `trap 'touch "$CLEAN"; exit' TERM; sh -c 'echo $PPID; exec sleep 600' & wait`, launch.Marker(), "CLEAN="+clean)
	procs.Signal(id, syscall.SIGSTOP)
	_, err := Reap(run, time.Minute)
	fixture.Must(t, err)
	_, err = os.Stat(clean)
	fixture.Must(t, err)
}

func TestReapRefusesALiveRun(t *testing.T) {
	run, launch := newLaunch(t, start(t, idle))
	id := start(t, idle, launch.Marker())
	if _, err := Reap(run, 0); err == nil || !procs.Alive(id) {
		t.Errorf("alive: %t, error: %v", procs.Alive(id), err)
	}
}

func TestSharedServersAreRecognised(t *testing.T) {
	for command, want := range map[string]bool{
		"tmux: server": true, "/usr/bin/tmux new -d": true, "SCREEN -dm x": true, "ssh: /tmp/c [mux]": true, "ssh -fNM host": true,
		"gpg-agent --daemon": true, "git credential-cache--daemon /s": true,
		"ssh -N -L 80:a:80 host": false, "git fetch": false, "vim tmux": false, "emacs --batch": false, "": false,
	} {
		if isSharedServer(command) != want {
			t.Errorf("%q: want %t", command, want)
		}
	}
}

func TestStopKillsAHostThatDoesNotEnd(t *testing.T) {
	host, agent := start(t, stubborn), start(t, idle)
	run, _ := newLaunch(t, host)
	fixture.Must(t, run.Record(processEvent(protocol.HostStarted, host), processEvent(protocol.AgentStarted, agent)))
	outcome, err := Stop(run, 0, func(string) {})
	fixture.Must(t, err)
	current, err := run.Await()
	fixture.Must(t, err)
	recorded := current.Exit != nil && current.Supervision.Ending.Reason == protocol.Stopped
	if outcome != Killed || procs.Alive(host) || procs.Alive(agent) || !recorded {
		t.Errorf("outcome %d, %+v", outcome, current)
	}
}

func TestStopWaitsForAHostThatHasNotStarted(t *testing.T) {
	host := start(t, idle)
	run, _ := newLaunch(t, host)
	var awaited []string
	outcome, err := Stop(run, time.Minute, func(what string) {
		awaited = append(awaited, what)
		fixture.Must(t, run.Record(processEvent(protocol.HostStarted, host)))
	})
	if err != nil || outcome != Stopped || procs.Alive(host) || awaited[0] != "the run's reanchor process to start" {
		t.Errorf("outcome %d, %v, after waiting for %q", outcome, err, awaited)
	}
}

func TestStopDoesNotEndTheRunOfAnUnreachableHost(t *testing.T) {
	run, launch := newLaunch(t, protocol.ProcessID{})
	release, err := launch.Lock()
	fixture.Must(t, err)
	defer release()
	_, err = Stop(run, 0, func(string) {})
	if _, over, _ := run.Over(); err == nil || over {
		t.Errorf("over: %t, error: %v", over, err)
	}
}
