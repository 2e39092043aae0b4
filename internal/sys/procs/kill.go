package procs

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reanchor/internal/sys/spawn"
)

// killTimeout bounds the wait for a process that survives SIGKILL, or forks as fast as it is killed.
const killTimeout = time.Second

// KillCommand kills a command, the process group and the session that it leads, and their descendants. The command
// may have ended. Only a daemon escapes, by leaving both the session and its parent.
func KillCommand(pid int) {
	for deadline := time.Now().Add(killTimeout); pid > 1 && time.Now().Before(deadline); {
		killed := false
		for _, e := range processesOf(pid) {
			killed = Signal(e.ProcessID, syscall.SIGKILL) || killed
		}
		if !killed {
			return
		}
		time.Sleep(time.Millisecond) // They may have forked meanwhile, so look again.
	}
}

func processesOf(command int) []entry {
	all := liveEntries()
	found := slices.DeleteFunc(slices.Clone(all), func(e entry) bool {
		group, _ := unix.Getpgid(e.PID)
		return e.PID != command && group != command && e.session != command
	})
	for i := 0; i < len(found); i++ {
		for _, e := range all {
			if e.parent == found[i].PID && !slices.Contains(found, e) {
				found = append(found, e)
			}
		}
	}
	return found
}

func liveEntries() (live []entry) {
	pids, _ := allPIDs() // A partial list is still useful.
	for _, pid := range pids {
		if e, err := readEntry(pid); err == nil && !e.zombie {
			live = append(live, e)
		}
	}
	return live
}

// StartedByUsInGroup lists the members of a process group that descend from a command which this process started, even
// if they are orphans by now. It recognizes them by the command's token, so it needs no subreaper.
func StartedByUsInGroup(group int) []int {
	children := childLister()
	table := processTable{environment: environment, session: sessionOf, children: func(pid int) []int {
		if pid == os.Getpid() {
			return nil // The script that started us must not get a token from our agent.
		}
		return children(pid)
	}}
	pids, _ := allPIDs() // A partial list is still useful.
	return slices.DeleteFunc(pids, func(pid int) bool {
		if own, _ := unix.Getpgid(pid); own != group {
			return true
		}
		_, token, _ := strings.Cut(envEntry(table.inheritedEnv(pid), spawn.TokenVariable), "=")
		return !spawn.IsOurToken(token)
	})
}

// FindChild returns the pid of a command whose parent was killed while starting it, or 0. If the command has already
// ended, that may be one of its own children.
func FindChild(child spawn.Child) int {
	all := liveEntries()
	found := slices.DeleteFunc(all, func(e entry) bool { return !isChild(child, e) })
	for _, e := range found {
		if !slices.ContainsFunc(found, func(parent entry) bool { return parent.PID == e.parent }) {
			return e.PID
		}
	}
	return 0
}

func isChild(child spawn.Child, e entry) bool {
	if e.started.Before(child.Since.Add(-time.Second)) { // A start time may be rounded down.
		return false
	}
	var env []string
	readWhileStable(e, time.Now().Add(settleTimeout), func(e entry) { env = environment(e.PID) })
	// macOS hides the environment of Apple's programs, such as the shell of a script. It gives every orphan to launchd.
	isHiddenOrphan := !Subreaps && len(env) == 0 && e.parent == 1 && e.session == child.Session && !e.started.Before(child.Since)
	return isHiddenOrphan || slices.Contains(env, spawn.TokenVariable+"="+child.Token)
}
