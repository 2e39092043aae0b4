package loop

import (
	"testing"

	"reanchor/internal/store/state"
	"reanchor/protocol"
)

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
