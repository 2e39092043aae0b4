package recovery

import (
	"cmp"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// onBeforeTool holds or denies a tool call whose steps need an approval, and records its start.
func onBeforeTool(c call, scanned scannedCall) (result outcome) {
	steps, hold := scanned.steps, guard(c, scanned)
	if hold.answer.Deny != "" {
		if isFirstAfterResetOrBlocker(c) {
			hold.events = append(hold.events, event.Of(protocol.ToolUsed))
		}
		hold.delivery = answerOnly // A brief stays pending, because Codex drops one that comes with a denial.
		return hold
	}
	c.record(hold.events...) // The call may run. A dialog's Held event goes ahead of the transcript's events.
	syncTranscriptIfDue(c)

	result = noteToolUse(c)
	if len(steps) > 0 && !c.reports(protocol.CommandStarted) {
		// An action of another tool, such as an MCP tool, is recorded like a command.
		started := event.CommandStarted(c.Tool.ID, toolText(c.Tool), c.Dir)
		started.Steps = grant.Stored(steps)
		result.events = append(result.events, started)
	} else if c.mayWrite() {
		result.events = append(result.events, event.CallStarted(c.callID()))
	}
	result.events = append(result.events, observer{call: c, steps: grant.Stored(steps), checkpoint: scanned.checkpoint}.events()...)
	result.answer.Ask = hold.answer.Ask
	return result
}

// noteToolUse records that the agent is at work, at the first hook of a call.
func noteToolUse(c call) (result outcome) {
	if c.Subagent == "" && !c.log.current.InTurn {
		result = beginTurn(c, c.log.state(), false) // A turn that continues a /goal has no prompt.
	}
	if !c.log.current.Working || isFirstAfterResetOrBlocker(c) {
		result.events = append(result.events, event.Of(protocol.ToolUsed))
	}
	return result
}

// isFirstAfterResetOrBlocker reports whether the journal must learn that the agent went on, even if the call is denied.
func isFirstAfterResetOrBlocker(c call) bool {
	return c.own().JustReset || c.log.current.BlockedNote != ""
}

func toolText(tool agent.Tool) string {
	return redact.Masked(cmp.Or(tool.Command, tool.Name), maxCommand)
}

// onAfterTool records a tool call's result, and has the context's size checked.
func onAfterTool(c call) (result outcome) {
	syncTranscriptIfDue(c)
	// A failed call begins no turn, because an interrupted one may be reported after its turn has ended.
	if c.Tool.OnlyAfter && (!c.Tool.Failed || c.log.current.InTurn && isFirstAfterResetOrBlocker(c)) {
		result = noteToolUse(c)
	}
	events := slices.Concat(dialogApproval(c), otherToolEnded(c), observer{call: c}.events(), callReturned(c))
	saveAfterCall(c, events)
	result.events, result.atBoundary = append(result.events, events...), committedOrPassedCheck
	return result
}

// otherToolEnded closes a call that is not a command. If it is an action, onBeforeTool recorded it like one.
func otherToolEnded(c call) []protocol.Event {
	if _, open := c.log.openCommand(c.Tool.ID); !open || c.reports(protocol.CommandEnded) {
		return callEnded(c)
	}
	ended := event.CommandEnded(c.Tool.ID, "")
	ended.Exit = new(0)
	if c.Tool.Failed {
		ended.Exit = new(1)
	}
	return event.List(ended)
}

// committedOrPassedCheck reports whether the last open command was a commit or a check, and succeeded.
func committedOrPassedCheck(c call) bool {
	id := c.reported(protocol.CommandEnded).ID
	if id == "" || len(c.log.current.Open) > 0 {
		return false
	}
	s := c.log.state()
	isCommit := func(step protocol.Step) bool { return step.Action == protocol.Commit }
	return slices.ContainsFunc(slices.Concat(s.Checks, s.CarriedOut), func(command state.Command) bool {
		endsWork := command.Meaning == protocol.Check || slices.ContainsFunc(command.Steps, isCommit)
		return command.ID == id && command.Passed() && endsWork
	})
}
