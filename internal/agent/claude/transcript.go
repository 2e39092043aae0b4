package claude

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

// ParseTranscriptLine implements agent.Adapter.
func (Adapter) ParseTranscriptLine(line []byte) []protocol.Event {
	if !mayHaveEvents(line) {
		return nil
	}
	r := agent.Lenient[row](line)
	events := r.events()
	for i := range events {
		events[i].Time = r.time()
	}
	return events
}

// mayHaveEvents passes over the bulk of a transcript: tool results and copies of requests.
// Quotes inside a JSON string are escaped, so no text can hide a row.
func mayHaveEvents(line []byte) bool {
	has := func(mark string) bool { return bytes.Contains(line, []byte(mark)) }
	if has(`"type":"user"`) {
		return !has(`"tool_use_id":`) || has(`"toolDenialKind":`)
	}
	return has(`"goal_status"`) || has(`"queued_command"`) || has(`"queue-operation"`) ||
		has(`"local_command"`) || has(`"compact_boundary"`) ||
		has(`"type":"assistant"`) || has(`"informational"`) || has(`"max_turns_reached"`)
}

func assistantRow(r row) []protocol.Event {
	switch {
	case r.APIError && !r.Sidechain:
		failed := failedRow(r)
		return append(event.List(failed), limitMenu(r, failed)...)
	case r.Message.Usage.total() > 0:
		return event.List(event.Measured(r.Message.ID, r.Message.Usage.measure(r.Message.Model)))
	}
	return nil
}

func userRow(r row) []protocol.Event {
	text := r.Message.Content.text
	switch {
	case r.Message.Content.result != "":
		return deniedCall(r)
	case r.subagentTask() != "":
		return event.List(event.SubagentStarted("", text))
	case r.Summary:
		return nil
	case r.Meta && skillBody(text) != nil:
		return skillBody(text)
	case r.Sidechain:
		return nil
	case r.Source != "":
		return transcribed(r, r.provenance, text) // submitted, whatever it looks like
	case startsWithAny(text, "<command-message>"):
		return transcribed(r, r.provenance, slashCommand(text))
	case startsWithAny(text, "<command-name>", "<local-command-caveat>", "<bash-input>"):
		return branch(r.position()) // claude ran it itself
	case startsWithAny(text, "[Request interrupted by user"):
		return append(injectedRow(r), event.Of(protocol.TurnInterrupted))
	case r.Meta || startsWithAny(text, "<local-command-", "<bash-std"):
		return injectedRow(r)
	}
	return transcribed(r, r.provenance, text)
}

// injectedRow reads a row that claude adds in the user's role. It matters only as the conversation's first.
func injectedRow(r row) []protocol.Event {
	if r.startsFirstTurn() {
		return branch(r.position())
	}
	return nil
}

func transcribed(r row, from provenance, text string) []protocol.Event {
	return event.List(event.Transcribed(r.position(), text, from.byMachine() || isMachinePrompt(text)))
}

// branch marks a row that is no prompt, but takes the place of one that was rewound or withdrawn.
func branch(place string) []protocol.Event {
	return event.List(event.Branched(place))
}

// slashCommand puts a custom command or a skill back as it was typed.
func slashCommand(markup string) string {
	_, args, _ := strings.Cut(markup, "<command-args>")
	if end := strings.LastIndex(args, "</command-args>"); end > 0 {
		return element(markup, "command-name") + " " + args[:end]
	}
	return element(markup, "command-name")
}

// deniedCall closes a call that no hook closes. The row does not say which tool it was for.
func deniedCall(r row) []protocol.Event {
	if r.Denial == "" {
		return nil
	}
	outcome := protocol.Interrupted // Esc during a call is also recorded as "user-rejected".
	if r.DeniedBeforeRun || startsWithAny(r.Denial, "permission-", "automode-") {
		outcome = protocol.Refused
	}
	return event.List(event.CommandEndedAs(outcome, r.Message.Content.result, ""))
}

func attachmentRow(r row) []protocol.Event {
	switch a := r.Attachment; {
	case r.Sidechain:
		return nil
	case a.Type == "queued_command":
		return transcribed(r, a.provenance, a.Prompt.text)
	case a.Type == "goal_status":
		return goalRow(r)
	case a.Type == "max_turns_reached":
		return event.List(event.Failed(protocol.Capped, fmt.Sprintf("Reached max turns (%d)", a.MaxTurns)))
	}
	return nil
}

func goalRow(r row) []protocol.Event {
	switch a := r.Attachment; {
	case a.Sentinel && a.Met:
		return append(branch(r.position()), event.GoalEnded(protocol.Cleared))
	case a.Sentinel:
		return append(branch(r.position()), event.GoalSet(a.Condition))
	case a.Met:
		return event.List(event.GoalEnded(protocol.Met))
	case a.Failed:
		return event.List(event.GoalEnded(protocol.Impossible))
	}
	return nil
}

func systemRow(r row) []protocol.Event {
	switch {
	case r.Subtype == "informational":
		return noticeRow(r)
	case r.Subtype == "local_command" && startsWithAny(r.Content.text, "<command-name>"):
		return branch(r.position())
	case r.Compaction.Trigger == "manual" && r.Compaction.Summarized == 0 && r.LogicalParent != "":
		// Only a whole /compact is sure to cut at the conversation's end.
		return branch(r.LogicalParent)
	}
	return nil
}

func queueRow(r row) []protocol.Event {
	switch r.Operation {
	case "enqueue":
		return backgroundCommandsEnded(r.Content.text) // when it ends; the hook waits for the model to be told
	case "popAll", "popOne":
		return event.List(event.Withdrawn(r.Content.text))
	}
	return nil
}

// Compacted implements agent.Witness.
func (Adapter) Compacted(line []byte) bool {
	return bytes.Contains(line, []byte(`"compact_boundary"`)) && agent.Lenient[row](line).Subtype == "compact_boundary"
}

// ContextUsage implements agent.Adapter.
func (Adapter) ContextUsage(transcript string) agent.Usage {
	const nearEnd = 32 << 10 // Every tool call pays for this look.
	if size := fileSize(transcript); size > nearEnd {
		if usage := usageIn(textfile.ReadEnd(transcript, nearEnd)); usage.Model != "" {
			return usage
		}
	}
	return usageIn(readEnd(transcript))
}

func usageIn(rows []byte) agent.Usage {
	var usage agent.Usage
	compacted := false
	for _, line := range slices.Backward(bytes.Split(rows, []byte("\n"))) {
		if !bytes.Contains(line, []byte(`"usage":`)) && !bytes.Contains(line, []byte(`"compact_boundary"`)) {
			continue
		}
		switch r := agent.Lenient[row](line); {
		case r.Subtype == "compact_boundary" && !compacted:
			usage.Tokens, compacted = r.Compaction.TokensLeft, true
		case r.Type == "assistant" && r.Message.Usage.total() > 0: // claude's own error messages count nothing
			if !compacted {
				usage.Tokens = r.Message.Usage.total()
			}
			usage.Model, usage.Window = r.Message.Model, windowFor(r.Message.Model, usage.Tokens)
			return usage
		}
	}
	return usage
}

func windowFor(model string, used int64) int64 {
	if used > defaultWindow(model) {
		return 0 // the person chose a larger one
	}
	return defaultWindow(model)
}

// defaultWindow is a model's default context window, which no hook and no transcript tells.
func defaultWindow(model string) int64 {
	switch {
	case startsWithAny(model, "claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5", "claude-opus-4-7"):
		return 1_000_000
	case startsWithAny(model, "claude-opus-4-6", "claude-sonnet-4-6"):
		return 200_000
	}
	return 0
}
