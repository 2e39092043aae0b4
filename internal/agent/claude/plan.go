package claude

import (
	"bytes"
	"cmp"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/protocol"
)

// planCarried reports a plan that the person has accepted with "clear context". Claude Code records that as a rejected
// plan and a clear. Only the prompt's id tells it from a typed /clear, which is a prompt of its own.
func planCarried(p payload) []protocol.Event {
	var promptID string
	var lastCall block
	for line := range bytes.Lines(readEnd(p.Transcript)) {
		if !bytes.Contains(line, []byte(`"type":"user"`)) && !bytes.Contains(line, []byte(`"type":"assistant"`)) {
			continue
		}
		switch r := agent.Lenient[row](line); {
		case r.Type == "assistant":
			lastCall = block{}
			for _, call := range r.Message.Content.calls {
				lastCall = call
			}
		case r.PromptID != "" && r.PromptID != promptID:
			promptID, lastCall = r.PromptID, block{}
		}
	}
	if lastCall.Name != "ExitPlanMode" || promptID == "" || promptID != p.PromptID {
		return nil
	}
	// The person may have edited the file in the dialog.
	return event.List(event.PlanCarried(cmp.Or(string(readHead(lastCall.Input.PlanFile)), lastCall.Input.Plan)))
}
