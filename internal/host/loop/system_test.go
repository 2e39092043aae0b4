package loop

import (
	"os"
	"syscall"
	"testing"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/storetest"
	"reanchor/protocol"
)

func TestTheProberFindsAnAgentsCommand(t *testing.T) {
	self, err := procs.Identify(os.Getpid())
	fixture.Must(t, err)
	command, endedBy := storetest.StartSleeper(t)
	now := &state.Current{Host: self, AgentProcess: self, Processes: []protocol.ProcessID{command}}
	if work, servers := (systemProber{}).Work(t.Context(), now, true); work.Newest.IsZero() || len(servers) > 0 {
		t.Errorf("the work is %+v, with the servers %v", work, servers)
	}

	new(systemProcesses).EndServer(command)
	if sig := endedBy(); sig != syscall.SIGTERM {
		t.Errorf("the command got %v", sig)
	}
	if changes := (systemProber{}).ProcessChanges(now); len(changes) == 0 || changes[len(changes)-1].Kind != protocol.ProcessEnded {
		t.Errorf("the changes are %+v", changes)
	}
}

func TestOnlyTheEndsOfAKnownAgentsWorkCount(t *testing.T) {
	event := func(kind protocol.Kind, pid int) protocol.Event {
		return protocol.Event{Kind: kind, Process: &protocol.Process{ProcessID: protocol.ProcessID{PID: pid}, Command: "sh"}}
	}
	for agent, want := range map[string]int{"claude": 2, "": 3} {
		var s state.State
		s.Agent = agent
		s.Apply(event(protocol.ProcessSeen, 1))
		s.Apply(event(protocol.ProcessSeen, 2))
		s.Apply(event(protocol.ProcessEnded, 2)) // by a hook, which cannot know the status
		ends := []protocol.Event{event(protocol.ProcessEnded, 1), event(protocol.ProcessEnded, 2), event(protocol.ProcessEnded, 3)}
		if got := endsOfWork(&s, ends); len(got) != want || got[1].Process.PID != 2 {
			t.Errorf("agent %q: got %v", agent, got)
		}
	}
}
