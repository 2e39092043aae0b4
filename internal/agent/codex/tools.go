package codex

import (
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

type toolInput struct {
	Command   string // a shell command, or a patch
	Questions []agent.Question
}

func (p payload) input() toolInput { return agent.LenientOnce[toolInput](p.Input) }

func (p payload) call() agent.Tool {
	call := agent.Tool{Name: p.Tool, ID: p.Call}
	if p.Event == "PostToolUse" && p.Tool != "Bash" {
		call.Input, call.Result = string(p.Input), string(p.Response)
		call.Waits = text.InList(strings.TrimPrefix(p.Tool, "multi_agent_v1"), "write_stdin wait_agent", ' ')
	}
	switch p.Tool {
	case "Bash":
		call.Command = p.input().Command
	case "apply_patch":
		patch := p.input().Command
		call.Replaces, call.Writes = agent.ReplacedPaths(patch, p.Dir), agent.PatchedPaths(patch, p.Dir)
	}
	return call
}

func (p payload) toolStarted() []protocol.Event {
	var events []protocol.Event
	switch p.Tool {
	case "Bash":
		return event.List(event.CommandStarted(p.Call, p.input().Command, p.Dir))
	case "multi_agent_v1send_input", "send_input":
		return p.messageToMain()
	case "request_user_input", "request_user_input_async":
		questions := p.input().Questions
		events = agent.Asked(questions)
		// The turn waits for the answer only in Plan mode. In any other, Codex refuses the call.
		if p.Tool == "request_user_input" && len(events) > 0 && currentTurn(p.Transcript).Collaboration.Mode == "plan" {
			events = append(events, event.DialogOpened(p.Call, p.Tool, questions[0].Text))
		}
	}
	return events
}

// messageToMain reports a subagent's message to the main conversation, where it will look like a person's prompt.
func (p payload) messageToMain() []protocol.Event {
	input := agent.Lenient[struct {
		Target, Message string
		Items           []struct{ Text string }
	}](p.Input)
	text := input.Message
	for _, item := range input.Items {
		text += item.Text
	}
	if text == "" || !strings.EqualFold(input.Target, p.Session) {
		return nil
	}
	return event.List(event.Scheduled(text))
}

func (p payload) toolEnded() []protocol.Event {
	switch p.Tool {
	case "Bash":
		return event.List(event.CommandEnded(p.Call, agent.Lenient[string](p.Response)))
	case "apply_patch":
		return patchedFiles(p.input().Command, p.Dir)
	case "request_user_input":
		return answered(p.input(), agent.Lenient[string](p.Response))
	case "update_plan":
		return p.planUpdated()
	case "update_goal":
		return agent.Lenient[goalReport](p.Response).Goal.ended()
	}
	return nil
}

// planUpdated reads update_plan, which replaces the whole list. A subagent has a list of its own.
func (p payload) planUpdated() []protocol.Event {
	type step struct{ Step, Status string }
	steps := agent.Lenient[struct{ Plan []step }](p.Input).Plan
	if steps == nil || p.subagent() != "" {
		return nil
	}
	return agent.TodoList(steps, func(s step) (string, string) { return s.Step, s.Status })
}

func patchedFiles(patch, dir string) []protocol.Event {
	var events []protocol.Event
	for _, path := range agent.PatchedPaths(patch, dir) {
		events = append(events, event.FileEdited(path))
	}
	return events
}

func answered(input toolInput, response string) []protocol.Event {
	type reply struct {
		Answers map[string]struct{ Answers []string }
	}
	answers := agent.Lenient[reply]([]byte(response)).Answers
	var events []protocol.Event
	for _, q := range input.Questions {
		if text := strings.Join(answers[q.ID].Answers, "\n"); text != "" {
			events = append(events, event.Answered(q.Text, text))
		}
	}
	return events
}

// lateAnswers parses a prompt that wraps the answers to asynchronous questions. It also contains the model's
// questions, so it must not be recorded as the person's prompt.
func lateAnswers(prompt string) []protocol.Event {
	const tag = "send_user_message_question_reply>"
	if !strings.HasPrefix(prompt, "<"+tag) {
		return nil
	}
	type reply struct{ Question, Answer string }
	var events []protocol.Event
	for _, r := range agent.Lenient[[]reply]([]byte(agent.Between(prompt, "<"+tag, "\n</"+tag))) {
		events = append(events, event.Answered(r.Question, r.Answer))
	}
	return events
}

// goalReport is what the goal tools return.
type goalReport struct{ Goal goal }

type goal struct{ Objective, Status string }

// ended reports a goal that is over. A goal that is paused or out of budget is not.
func (g goal) ended() []protocol.Event {
	switch g.Status {
	case "complete":
		return event.List(event.GoalEnded(protocol.Met))
	case "blocked":
		return event.List(event.GoalEnded(protocol.Impossible))
	}
	return nil
}
