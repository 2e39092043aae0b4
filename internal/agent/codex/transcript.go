package codex

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// typePrefixLength is how much of a line is searched for its types, which come before any long text.
const typePrefixLength = 512

const (
	goalCleared   = "<codex_internal_context source=\"user_goal\">\nUser cleared the goal."
	goalNotice    = "<codex_internal_context source=\"goal\">\n"
	budgetReached = "The active thread goal has reached its token budget."
)

func (Adapter) ParseTranscriptLine(line []byte) []protocol.Event {
	mayHaveEvents := hasType(line,
		`"agent_message"`, `"thread_goal_updated"`, `"function_call_output"`, `"turn_aborted"`,
		`"CommandExecution"`, `"FileChange"`, `"UserMessage"`, `"user_message"`, `"user"`, `"task_complete"`, `"token_count"`)
	if !mayHaveEvents {
		return nil
	}
	r := agent.Lenient[record](line)
	switch p := r.Payload; p.Type {
	case "task_complete":
		if p.Error != nil {
			return event.List(p.Error.failed(r.time(), time.Local))
		}
	case "token_count":
		return p.Info.measured(r.time())
	case "thread_goal_updated":
		// This line is written only for the person's changes, not for a goal that the model sets.
		if p.Goal.Status == "active" {
			return event.List(event.GoalSet(p.Goal.Objective))
		}
		return p.Goal.ended()
	case "turn_aborted":
		if p.Reason == "interrupted" { // The other reason is that a new turn replaced it.
			return event.List(event.At(r.time(), event.Of(protocol.TurnInterrupted)))
		}
	case "item_completed":
		if p.Item.Type == "UserMessage" {
			return transcribed(p.Item.ID, p.Item.Content.text(), r.time())
		}
		return p.Item.events()
	case "user_message": // Older versions write this in place of an item.
		return transcribed("", p.Message, r.time())
	case "function_call_output":
		return callReturned(p.Call, agent.Lenient[string](p.Output))
	case "agent_message":
		return subagentTask(p.Content)
	case "message":
		if p.Role == "user" {
			return injectedMessage(p.Content.text(), r.time())
		}
	}
	return nil
}

// isAddedContext recognizes what early versions add in the user's role, and record as a prompt too.
func isAddedContext(prompt string) bool {
	return text.HasAnyPrefix(prompt, "<environment_context>", "<user_instructions>")
}

func transcribed(position, prompt string, at time.Time) []protocol.Event {
	if prompt == "" || isAddedContext(prompt) || lateAnswers(prompt) != nil {
		return nil
	}
	return event.List(event.At(at, event.Transcribed(position, prompt, isMachinePrompt(prompt))))
}

func hasType(line []byte, marks ...string) bool {
	head := line[:min(len(line), typePrefixLength)]
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(head, []byte(mark)) })
}

// subagentTask parses the task of a subagent that receives it as a message instead of a prompt.
func subagentTask(message content) []protocol.Event {
	header, task, _ := strings.Cut(message.text(), "\nPayload:\n")
	if !strings.HasPrefix(header, "Message Type: NEW_TASK\n") {
		return nil
	}
	for _, part := range message {
		// A task that the provider really encrypted is one unreadable word.
		if strings.Contains(part.Encrypted, " ") {
			task += part.Encrypted
		}
	}
	return event.List(event.SubagentStarted("", task))
}

// callReturned parses the outcomes that only the model is given. The line does not name its tool, so id may belong
// to a call that is not a command.
func callReturned(id, output string) []protocol.Event {
	ended := event.CommandEnded(id, output)
	header, body, _ := strings.Cut(output, "\nOutput:\n")
	task := agent.Between(header, "\nProcess running with session ID ", "\n")
	switch {
	case strings.HasPrefix(output, `{"goal":`):
		return agent.Lenient[goalReport]([]byte(output)).Goal.ended()
	case text.HasAnyPrefix(output, "Command blocked by PreToolUse hook", "exec_command failed",
		"approval policy is ", "apply_patch verification failed"):
		ended.Reason = protocol.Refused
	case strings.HasPrefix(header, "Wall time: ") && strings.HasSuffix(header, "\naborted by user"):
		ended.Reason, ended.Text = protocol.Interrupted, ""
	case task != "":
		ended.Reason, ended.Name, ended.Text = protocol.Background, task, body
	case strings.HasPrefix(header, "Wall time: ") && strings.HasPrefix(body, "Exit code: 0\n"): // a patch sent as a command
		ended.Exit, ended.Text = new(0), ""
	default:
		return nil
	}
	return event.List(ended)
}

// injectedMessage parses the messages that Codex adds in the user's role.
func injectedMessage(text string, at time.Time) []protocol.Event {
	switch {
	case strings.HasPrefix(text, goalNotice+budgetReached): // The turn continues only to wrap up.
		return event.List(event.At(at, event.Failed(protocol.Capped, budgetReached)))
	case strings.HasPrefix(text, goalCleared):
		return event.List(event.GoalEnded(protocol.Cleared))
	case strings.HasPrefix(text, "<skill>\n<name>"):
		return event.List(event.SkillLoaded(agent.Between(text, "<name>", "</name>"), agent.Between(text, "<path>", "</path>")))
	}
	return nil
}

func (Adapter) Compacted(line []byte) bool {
	return hasType(line, `"type":"compacted"`)
}

type usageRecord struct {
	Timestamp string
	Type      string
	Payload   struct {
		Type, Model string
		Info        tokenCount
	}
}

func (Adapter) ContextUsage(transcript string) agent.Usage {
	const nearEnd = 32 << 10 // This runs on every tool call, so try a short read first.
	if usage := usageIn(transcript, nearEnd); usage.Tokens > 0 && usage.Window > 0 {
		return usage
	}
	return usageIn(transcript, maxLookup)
}

func usageIn(transcript string, last int64) agent.Usage {
	var usage agent.Usage
	for line := range linesAt(transcript, -last, io.SeekEnd) {
		if !hasType(line, `"token_count"`, `"turn_context"`, `"compacted"`) {
			continue
		}
		switch r := agent.Lenient[usageRecord](line); {
		case r.Type == "turn_context":
			usage.Model = r.Payload.Model
		case r.Type == "compacted":
			usage.Tokens = 0 // It is unknown until the next count.
		case r.Payload.Type == "token_count":
			if tokens := r.Payload.Info.Last.Tokens; tokens > 0 { // A count that only reports rate limits has no figures.
				usage.Tokens, usage.Time = tokens, record{Timestamp: r.Timestamp}.time()
			}
			usage.Window = cmp.Or(compactionPoint(r.Payload.Info.Window), usage.Window)
		}
	}
	return usage
}
