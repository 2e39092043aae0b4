package gemini

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const shellTool = "run_shell_command"

// toolInput has the fields of all the tools that we follow.
type toolInput struct {
	Command   string           `json:"command"`
	Dir       string           `json:"dir_path"`
	File      string           `json:"file_path"`
	Name      string           `json:"name"`
	Todos     []todo           `json:"todos"`
	Questions []agent.Question `json:"questions"`
}

type todo struct{ Description, Status string }

type toolResult struct {
	Content content   `json:"llmContent"`
	Error   *struct{} `json:"error"`
}

// callID makes up an id for a call, because Gemini gives hooks none.
func callID(tool string, input toolInput) string { return digest(tool, input.Command, input.Dir) }

func (p payload) call() agent.Tool {
	call := agent.Tool{Name: p.Tool, ID: callID(p.Tool, p.Input), Failed: p.Result.Error != nil}
	if p.MCP.Server != "" {
		call.Name = "mcp__" + p.MCP.Server + "__" + p.MCP.Tool
	} else if p.Tool == shellTool {
		call.Command = p.Input.Command
	} else if p.Tool == "write_file" {
		call.Replaces = []string{agent.AbsPath(p.Dir, p.Input.File)}
		call.Writes = call.Replaces
	} else if p.Tool == "replace" {
		call.Writes = []string{agent.AbsPath(p.Dir, p.Input.File)}
	}
	return call
}

// withResult reads the payload again, because its typed fields leave out most arguments, and images.
func withResult(call agent.Tool, data []byte) agent.Tool {
	raw := agent.Lenient[struct {
		Input  json.RawMessage `json:"tool_input"`
		Result json.RawMessage `json:"tool_response"`
	}](data)
	call.Input, call.Result = string(raw.Input), string(raw.Result)
	call.OnlyAfter = text.InList(call.Name, onlyAfterTools, ' ')
	call.Waits = text.InList(call.Name, "read_background_output list_background_processes", ' ')
	return call
}

func toolStarted(p payload, hook *agent.Hook) {
	hook.Tool = p.call()
	if hook.Tool.Command != "" {
		hook.Dir = agent.AbsPath(p.Dir, p.Input.Dir)
		hook.Events = event.List(event.CommandStarted(hook.Tool.ID, hook.Tool.Command, hook.Dir))
	} else if hook.Tool.Name == "ask_user" {
		hook.Events = agent.Asked(p.Input.Questions)
	}
}

func toolEnded(p payload, hook *agent.Hook) {
	hook.Tool, hook.CanInjectContext = p.call(), true
	switch {
	case hook.Tool.Command != "":
		hook.Dir, hook.Events = agent.AbsPath(p.Dir, p.Input.Dir), event.List(commandEnded(hook.Tool, string(p.Result.Content)))
	case hook.Tool.Failed:
	case p.Tool == "read_file":
		hook.Events = event.List(event.FileRead(agent.AbsPath(p.Dir, p.Input.File)))
	case p.Tool == "write_file", p.Tool == "replace":
		hook.Events = event.List(event.FileEdited(agent.AbsPath(p.Dir, p.Input.File)))
	case p.Tool == "write_todos":
		hook.Events = agent.TodoList(p.Input.Todos, todo.describe)
	case opensDialog(p.Tool):
		hook.Events = dialogAnswers(p.Input, string(p.Result.Content))
	case p.Tool == "activate_skill":
		hook.Events = skillLoaded(p)
	}
}

func opensDialog(tool string) bool { return tool == "ask_user" || tool == "exit_plan_mode" }

// dialogAnswers returns the person's answers to questions, or their reason for rejecting a plan.
func dialogAnswers(input toolInput, result string) (events []protocol.Event) {
	if feedback, rejected := strings.CutPrefix(result, "Plan rejected. User feedback: "); rejected {
		feedback, _, _ = strings.Cut(feedback, "\n\nThe plan is stored at")
		return event.List(event.PermissionAnswered("plan", feedback, false))
	}
	answers := agent.Lenient[struct{ Answers map[int]string }]([]byte(result)).Answers
	for i, q := range input.Questions {
		if answers[i] != "" {
			events = append(events, event.Answered(q.Text, answers[i]))
		}
	}
	return events
}

func (t todo) describe() (text, status string) {
	switch t.Status {
	case "cancelled":
		return t.Description, protocol.ItemDeleted
	case "blocked":
		return t.Description, protocol.ItemPending
	}
	return t.Description, t.Status
}

// skillLoaded takes the skill's directory from the listing of its files.
func skillLoaded(p payload) []protocol.Event {
	found := regexp.MustCompile(`(?s)<available_resources>.*?\n\s*(/[^\n]*)/\n`).FindStringSubmatch(string(p.Result.Content))
	if found == nil {
		return nil
	}
	return event.List(event.SkillLoaded(p.Input.Name, filepath.Join(found[1], "SKILL.md")))
}

// commandEnded parses the result that the model gets: the output, and then a labelled line for each unusual fact.
// A result in another form, such as a summary, leaves the exit status unknown.
func commandEnded(call agent.Tool, result string) protocol.Event {
	result = strings.TrimSuffix(strings.TrimPrefix(result, "<untrusted_context>\n"), "\n</untrusted_context>")
	ended := event.CommandEnded(call.ID, result)
	output, ran := strings.CutPrefix(result, "Output: ")
	switch {
	case strings.HasPrefix(result, "Command was "): // cancelled, by the person or by a timeout
		ended.Reason = protocol.Interrupted
	case text.HasAnyPrefix(result, "Command moved to background", "Command is running in background"):
		ended.Reason = protocol.Background
	case ran:
		output, _ = cutLastLine(output, "Process Group PGID: ")
		output, _ = cutLastLine(output, "Background PIDs: ")
		output, signal := cutLastLine(output, "Signal: ")
		output, code := cutLastLine(output, "Exit Code: ")
		ended.Text = strings.TrimPrefix(output, "(empty)")
		if status, err := strconv.Atoi(code); err == nil {
			ended.Exit = &status
		} else if signal != "" {
			ended.Reason = protocol.Interrupted
		} else if !call.Failed {
			ended.Exit = new(0)
		}
	}
	return ended
}

func cutLastLine(text, label string) (rest, value string) {
	if i := strings.LastIndexByte(text, '\n'); i >= 0 && strings.HasPrefix(text[i+1:], label) {
		return text[:i], text[i+1+len(label):]
	}
	return text, ""
}
