package recovery

import (
	"reanchor/internal/agent"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// nudgeIfIdle sends back an unattended agent that stops right after an automatic compaction, which
// it tends to take for the end of the work. A /goal has its own way to go on.
func (c *call) nudgeIfIdle(gate agent.Answer) (answer agent.Answer, idle bool) {
	stall := c.config().Stall
	if gate.SendBack != "" || c.now.Supervision.Reviewing || !c.unattended() || c.now.PursuingGoal || stall != nil && *stall == 0 ||
		state.ClosingQuestion(c.event(protocol.TurnEnded).Text) != "" || !c.state().Turn.JustCompacted {
		return answer, false
	}
	c.record(protocol.Event{Kind: protocol.Intervened, Reason: protocol.Idle, Name: protocol.Nudge, Text: "the agent stopped right after a compaction"})
	answer.SendBack = agent.OwnPrefix + " You stopped right after a compaction, and nobody is there to prompt you. If the objective in the brief is not met, go on with it. If it is, give your final answer in full and stop."
	return answer, c.faults == nil // A nudge that is not on record would be repeated for ever.
}
