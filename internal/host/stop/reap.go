package stop

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// killTimeout bounds the wait for a process that survives SIGKILL, or forks as fast as it is killed.
const killTimeout = 5 * time.Second

type Reaped struct {
	Ended []protocol.Process
	// Spared processes may serve the person or another run. Stuck ones could not be ended.
	Spared, Stuck []protocol.Process
	// Services are outside the process tree, and are left alone.
	Services []state.Service
}

// Reap ends what the run's agent left running: by SIGTERM, and after grace by SIGKILL.
func Reap(run store.Run, grace time.Duration) (Reaped, error) {
	// The state is read once, so that the processes of a resume that comes meanwhile are not found.
	s, err := run.State()
	if err != nil {
		return Reaped{}, err
	}
	if run.Live(&s.Current) && !isCaller(s.Host) {
		return Reaped{}, errors.New("the run is still active, so its processes were left alone; stop it first")
	}
	var r Reaped
	var signalled []protocol.Process
	for graceEnd := time.Now().Add(grace); ; {
		activity := readActivity(run, s)
		if activity.ProcessProblem != "" {
			err = errors.New("some processes may have been missed: " + activity.ProcessProblem)
		}
		var targets []protocol.Process
		targets, r.Spared = newOwnership(run, s, activity.Processes).partition(activity.Processes)
		r.Stuck, r.Services = targets, activity.Services

		signals, deadline := []syscall.Signal{syscall.SIGTERM, syscall.SIGCONT}, graceEnd // A stopped process needs SIGCONT.
		if time.Now().After(graceEnd) {
			signals, deadline = []syscall.Signal{syscall.SIGKILL}, graceEnd.Add(killTimeout)
		}
		var reached []protocol.ProcessID
		vanished := false
		for _, process := range targets {
			id := process.ProcessID
			if !slices.ContainsFunc(signalled, func(p protocol.Process) bool { return p.ProcessID == id }) {
				signalled, s.Processes = append(signalled, process), append(s.Processes, id)
			}
			delivered := procs.Signal(id, signals...)
			if delivered {
				reached = append(reached, id)
			} else if !procs.Alive(id) {
				vanished = true // It may have left a child.
			}
		}
		nothingLeft := len(reached) == 0 && !vanished
		if nothingLeft || time.Now().After(graceEnd.Add(killTimeout)) {
			break
		}
		// Look again only when these have ended, so that the children they start to clean up can finish.
		procs.AwaitEnds(deadline, reached...)
	}
	var ends []protocol.Event
	for _, process := range signalled {
		if !procs.Alive(process.ProcessID) {
			r.Ended = append(r.Ended, process)
			ended := event.ProcessEnded(process)
			ended.Reason = protocol.Stopped
			ends = append(ends, ended)
		}
	}
	return r, errors.Join(err, run.Record(ends...))
}

func readActivity(run store.Run, s *state.State) probe.Activity {
	ctx, cancel := context.WithTimeout(context.Background(), probe.Timeout)
	defer cancel()
	return probe.ReadActivity(ctx, run, s)
}

func isCaller(id protocol.ProcessID) bool { return id.PID == syscall.Getpid() && procs.Alive(id) }

// maxDepth bounds a walk up the process tree, which may change under it.
const maxDepth = 256

// isSharedServer recognises a server that starts on first use and then serves all of the person's sessions.
// Their work in it cannot be told apart from the agent's.
func isSharedServer(command string) bool {
	words := strings.Fields(command)
	if len(words) == 0 {
		return false
	}
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(words[1:], func(word string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.TrimLeft(word, "'"), prefix) })
		})
	}
	switch strings.ToLower(filepath.Base(strings.Trim(words[0], "':"))) {
	case "tmux", "screen", "zellij", "gpg-agent", "dirmngr", "keyboxd", "ssh-agent", "git-credential-cache--daemon",
		"dbus-daemon", "watchman", "dockerd", "containerd", "rootlesskit", "conmon", "limactl", "colima":
		return true
	case "ssh":
		return has("[mux]", "-M", "-fM", "-NM", "-fNM", "-NfM", "ControlMaster", "-oControlMaster")
	case "git":
		return has("credential-cache--daemon", "fsmonitor--daemon")
	case "emacs":
		return has("--daemon", "--bg-daemon")
	case "adb":
		return has("fork-server")
	}
	return false
}

// ownership separates the processes that belong only to the run from those that merely descend from it.
type ownership struct {
	host     protocol.ProcessID
	launches []string
	found    []protocol.ProcessID
	// others are the starters and hosts of the other live runs.
	others []protocol.ProcessID
}

func newOwnership(run store.Run, s *state.State, found []protocol.Process) ownership {
	o := ownership{host: s.Host, launches: s.LaunchIDs, found: slices.Clone(s.Processes)}
	if len(found) == 0 {
		return o
	}
	for _, process := range found {
		o.found = append(o.found, process.ProcessID)
	}
	entries, _ := run.Store().List() // After an error, the agents' launch variables still identify other runs.
	for _, entry := range entries {
		if entry.Current.Launch != s.Launch && entry.Live(entry.Current) {
			o.others = append(o.others, entry.Starter, entry.Host)
		}
	}
	return o
}

func (o ownership) partition(found []protocol.Process) (targets, spared []protocol.Process) {
	for _, process := range found {
		if o.isSpared(process.PID) || o.isSpared(multiplexerOf(process.PID)) {
			spared = append(spared, process)
		} else {
			targets = append(targets, process)
		}
	}
	return targets, spared
}

// isSpared reports whether a process is, or is below, a shared server or another run that this run started. The
// tmux or the run in which this run was itself started does not count.
func (o ownership) isSpared(pid int) bool {
	signatures := registry.Signatures()
	for range maxDepth {
		process, err := procs.Describe(pid, signatures...)
		if err != nil || process.ProcessID == o.host {
			break
		}
		marker := procs.Variable(pid, store.LaunchVariable)
		marked := slices.Contains(o.launches, store.OpenLaunch(marker).ID())
		fromThisRun := marked || slices.Contains(o.found, process.ProcessID)
		inOtherRun := marker != "" && !marked || slices.Contains(o.others, process.ProcessID)
		if fromThisRun && (inOtherRun || isSharedServer(process.Command)) {
			return true
		}
		pid = process.Parent
	}
	return false
}

// multiplexerOf returns the pid of the tmux or screen server in whose window a process started, even if it has
// been orphaned since, or -1.
func multiplexerOf(pid int) int {
	server, _, _ := strings.Cut(procs.Variable(pid, "STY"), ".")
	if fields := strings.Split(procs.Variable(pid, "TMUX"), ","); len(fields) >= 3 {
		server = fields[len(fields)-2]
	}
	if n, err := strconv.Atoi(server); err == nil {
		return n
	}
	return -1
}
