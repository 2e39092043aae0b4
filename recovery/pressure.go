package recovery

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// use is how full the hook's context is.
func (c *call) use(settings config.Context) protocol.Tokens {
	usage := cmp.Or(c.Usage, c.adapter.ContextUsage(c.Transcript))
	return settings.Sized(protocol.Tokens{Context: usage.Tokens, Window: usage.Window})
}

// mindPressure asks for notes, suggests a new session or moves to one, as the context fills.
func (c *call) mindPressure(answer agent.Answer) agent.Answer {
	own := c.own()
	if c.Point != agent.AfterTool && c.Point != agent.Stop || c.Subagent != "" || own.PendingBrief != "" || c.faults != nil || c.now.Supervision.Reviewing {
		return answer
	}
	marks := c.perCall().Context
	use := c.use(marks)
	pressed := func(step string) { c.record(protocol.Event{Kind: protocol.Pressed, Name: step, Tokens: use}) }
	switch full := marks.ResetAt.Reached(use); {
	case c.CanInjectContext && !own.Checkpointed && marks.CheckpointAt > 0 && (full || marks.CheckpointAt.Reached(use)):
		// The move waits for a later boundary, so that the notes can be taken.
		pressed(protocol.Checkpoint)
		answer.Context += fmt.Sprintf(protocol.CheckpointText(), fullness(use), c.noteCommand())
	case !full || own.Pressed:
	case !c.unattended() && answer.Notice == "":
		pressed(protocol.Suggest)
		answer.Notice = "reanchor: the context holds " + fullness(use) + ". A new session would be sharper than a summary: run `reanchor handoff`, then start one."
	case c.unattended() && c.config().Fresh && c.atBoundary() && len(c.state().ActiveSubagents()) == 0 && procs.Alive(c.now.Host):
		pressed(protocol.Renew)
		c.awaitOwnEnd()
	}
	return answer
}

func fullness(use protocol.Tokens) string {
	if use.Window == 0 {
		return fmt.Sprintf("%d tokens", use.Context)
	}
	return fmt.Sprintf("%d%% of its window", use.Context*100/use.Window)
}

// atBoundary says whether the hook ends a piece of work: a turn that another will follow, a check
// that passed, or a commit.
func (c *call) atBoundary() bool {
	if c.Point == agent.Stop {
		return !c.now.InTurn && !c.now.Working && (c.now.PursuingGoal || !c.now.Headless && c.config().Until == "" && c.config().Tasks == "")
	}
	end := c.event(protocol.CommandEnded)
	if end.ID == "" || len(c.now.Open) > 0 {
		return false
	}
	if end.Exit == nil {
		c.readTranscript()
	}
	s := c.state()
	commits := func(step protocol.Step) bool { return step.Action == protocol.Commit }
	return slices.ContainsFunc(slices.Concat(s.Checks, s.CarriedOut), func(command state.Command) bool {
		return command.ID == end.ID && command.Passed() && (command.Meaning == protocol.Check || slices.ContainsFunc(command.Steps, commits))
	})
}

// awaitOwnEnd holds the agent still until the host has ended it, so that no command begins meanwhile.
func (c *call) awaitOwnEnd() {
	procs.AwaitEnds(time.Now().Add(2*policy.RenewTime), c.now.AgentProcess)
}
