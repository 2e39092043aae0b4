package policy

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

func refusal(try int) protocol.Event {
	const message = `API Error: 400 {"type":"error","error":{"type":"invalid_request_error","message":"messages.%d.content.0: ` +
		`tool_use ids were found without tool_result blocks: %s"},"request_id":"req_011C%c"}`
	return event.Failed("", fmt.Sprintf(message, 2*try, strings.Repeat("toolu_01AbCdEfGhJkLmNpQrStUvWx, ", try+1), 'a'+try))
}

// refuse has the agent exit on an error, and starts the next process, which gets no reply.
func (s *simulation) refuse(failure protocol.Event) string {
	s.apply(failure, sessionEnd)
	decision := s.Exited(1, s.observe())
	if decision.Op == End {
		return strings.Split(decision.Cause, ":")[0]
	}
	s.Started(s.clock, decision.Fresh, true)
	s.apply(event.Of(protocol.SessionStarted), prompt)
	return describe(decision)
}

func TestARefusedSessionIsLeftForAFreshOne(t *testing.T) {
	s := simulate(t, true)
	s.want([]string{s.refuse(refusal(0)), s.refuse(refusal(1)), s.refuse(refusal(2))}, " restart", " restart fresh", "the model provider rejected a fresh session too")

	s = simulate(t, true)
	other := event.Failed("", "API Error: 400 Could not process image")
	s.want([]string{s.refuse(refusal(0)), s.refuse(other), s.refuse(other)}, " restart", " restart", " restart fresh")

	s = simulate(t, true)
	first := s.refuse(refusal(0))
	s.apply(reply)
	s.want([]string{first, s.refuse(refusal(1))}, " restart", " restart")

	s = simulate(t, true)
	unknownModel := event.Failed("", "There's an issue with the selected model (claude-x). It may not exist or you may not have access to it.")
	s.want([]string{s.refuse(unknownModel), s.refuse(unknownModel)}, " restart", " restart")
}

func TestFreshSessionsThatAreRefusedInTurnEndTheRun(t *testing.T) {
	s := simulate(t, true, "--max-restarts=2")
	var got []string
	for range 3 {
		s.sleep(healthyRun)
		s.apply(reply)
		got = append(got, s.refuse(refusal(0)), s.refuse(refusal(1)))
	}
	s.want(got, " restart", " restart fresh", " restart", " restart fresh", " restart", "3 sessions were rejected by the model provider with no change on disk")
}

func TestARefusalInAnEarlierLaunchCounts(t *testing.T) {
	var run state.State
	run.Apply(protocol.Event{Kind: protocol.SessionStarted, Session: "s"})
	run.Apply(refusal(0))
	run.Apply(protocol.Event{Kind: protocol.Reset, Reason: protocol.Resume, Session: "s"})
	s := simulate(t, true)
	s.Inherit(&run)
	s.Started(s.clock, false, true)
	s.want([]string{s.refuse(refusal(1))}, " restart fresh")
}

func TestRefusalsOnAScreen(t *testing.T) {
	s := simulate(t, false, "--unattended")
	s.apply(refusal(0))
	s.want(s.advance(time.Minute), "0: restart")
	s.want([]string{describe(s.Exited(1, s.observe()))}, " restart") // It is still the same refusal.
	s.Started(s.clock, false, true)
	s.apply(event.Of(protocol.SessionStarted), prompt, refusal(1))
	s.want(s.advance(time.Minute), "0: restart fresh")

	s = simulate(t, false)
	s.apply(refusal(0), prompt, refusal(1))
	s.want(s.advance(time.Hour))
}
