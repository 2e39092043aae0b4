package recovery

import (
	"slices"

	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/protocol"
)

// onAfterTool records a tool call's result, and has the context's size checked.
func onAfterTool(c call) outcome {
	syncTranscriptIfDue(c)
	events := slices.Concat(dialogApproval(c), otherToolEnded(c), observer{call: c}.events())
	return outcome{events: events, atBoundary: committedOrPassedCheck}
}

// dialogApproval treats the end of a call that the guard asked about as the person's Yes, because
// after a No the call never runs.
func dialogApproval(c call) []protocol.Event {
	var steps []protocol.Step
	for _, held := range c.log.current.Ledger.Held {
		if held.Call != "" && held.Call == c.Tool.ID {
			steps = append(steps, held.Step)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	return event.List(event.Approved(protocol.Dialog, "", steps...))
}

// otherToolEnded closes an action that onBeforeTool recorded like a command.
func otherToolEnded(c call) []protocol.Event {
	if _, open := c.log.openCommand(c.Tool.ID); !open || c.reports(protocol.CommandEnded) {
		return nil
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
