package loop

import (
	"context"
	"slices"
	"time"

	"reanchor/internal/host/policy"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// Prober is how the run loop looks at the worktree and at processes. Its tests put a fake in this place.
type Prober interface {
	Tree(ctx context.Context, dir string) state.Tree
	Place(ctx context.Context, dir string) state.Location
	// Verify runs one of the person's commands, and returns its event and the tree that it left.
	Verify(ctx context.Context, subject probe.Run, command string, before state.Tree) (protocol.Event, state.Tree)
	// Work describes the agent's commands, and lists the servers among them that the agent waits for.
	Work(ctx context.Context, now *state.Current, countAgent bool) (work policy.Work, servers []protocol.ProcessID)
	CPU(pid int) time.Duration
	// ProcessChanges returns the events for the processes that have appeared or ended.
	ProcessChanges(now *state.Current) []protocol.Event
}

type SystemProber struct{}

func (SystemProber) Tree(ctx context.Context, dir string) state.Tree { return probe.Worktree(ctx, dir) }

func (SystemProber) Place(ctx context.Context, dir string) state.Location {
	return probe.Locate(ctx, dir)
}

func (SystemProber) Verify(ctx context.Context, subject probe.Run, command string, before state.Tree) (protocol.Event, state.Tree) {
	return subject.Verify(ctx, command, before)
}

func (SystemProber) CPU(pid int) time.Duration { return procs.CPU(pid) }

func (SystemProber) ProcessChanges(now *state.Current) []protocol.Event {
	live, _ := procs.Tree(probe.Scope(now)) // The farewell's own probe names a failure.
	return probe.ProcessChanges(now, live)
}

func (SystemProber) Work(ctx context.Context, now *state.Current, countAgent bool) (work policy.Work, servers []protocol.ProcessID) {
	live, _ := procs.Snapshot(ctx, probe.Scope(now)) // It gives what it found.
	var pids []int
	if countAgent {
		pids = append(pids, now.AgentProcess.PID)
	}
	for _, process := range live {
		line, attached := lineage(process, now.AgentProcess.PID)
		pids = append(pids, line...)
		if attached && len(process.Ports) > 0 {
			servers = append(servers, process.ProcessID)
		}
		work.Newest = process.Started // They come oldest first.
	}
	slices.Sort(pids)
	work.CPU = procs.CPU(slices.Compact(pids)...)
	return work, servers
}

// lineage gives a process, and if it is below the agent, those in between: the agent's own shells
// are not listed, but count the time of each program that they have waited for.
func lineage(process protocol.Process, agent int) (pids []int, attached bool) {
	pids = []int{process.PID}
	for err := error(nil); err == nil && process.Parent > 1; process, err = procs.Describe(process.Parent) {
		if process.Parent == agent {
			return pids, true
		}
		pids = append(pids, process.Parent)
	}
	return pids[:1], false
}
