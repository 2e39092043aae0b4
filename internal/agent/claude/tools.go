package claude

import (
	"cmp"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/protocol"
)

// toolInput has the fields of all the tools that we follow.
type toolInput struct {
	Command   string `json:"command"`
	File      string `json:"file_path"`
	Notebook  string `json:"notebook_path"`
	URL       string `json:"url"`
	Skill     string `json:"skill"`
	Questions []struct {
		Text string `json:"question"`
	} `json:"questions"`
}

type bashResponse struct {
	Stdout      string `json:"stdout"`
	Stderr      string `json:"stderr"`
	Interrupted bool   `json:"interrupted"`
	Task        string `json:"backgroundTaskId"`
	// Interpretation is set when claude takes status 1 for an answer, as from grep, diff or test.
	Interpretation string `json:"returnCodeInterpretation"`
}

type stopResponse struct {
	ID   string `json:"task_id"`
	Type string `json:"task_type"`
}

type agentResponse struct {
	ID    string `json:"agentId"`
	Task  string `json:"prompt"`
	Async bool   `json:"isAsync"`
}

type questionResponse struct {
	Answers     map[string]string `json:"answers"`
	Annotations map[string]struct {
		Notes string `json:"notes"`
	} `json:"annotations"`
}

type planResponse struct {
	Plan string `json:"plan"`
	Path string `json:"filePath"`
	// IsAgent is set for a subagent's plan, which no person is shown.
	IsAgent bool `json:"isAgent"`
}

func (p payload) input() toolInput { return agent.Lenient[toolInput](p.Input) }

func (p payload) call() agent.Tool {
	call := agent.Tool{Name: p.Tool, ID: p.ToolUseID, Failed: p.Event == "PostToolUseFailure"}
	switch p.Tool {
	case "Bash", "Monitor", "PowerShell":
		call.Command = p.input().Command
	}
	return call
}

func toolStarted(p payload) []protocol.Event {
	var events []protocol.Event
	switch p.Tool {
	case "Bash":
		events = append(events, protocol.Event{Kind: protocol.CommandStarted, ID: p.ToolUseID, Text: p.input().Command, Dir: p.Dir})
	case "CronCreate", "ScheduleWakeup":
		return scheduled(agent.Lenient[task](p.Input)) // a turn that is cut off has no Stop to list it
	case "AskUserQuestion":
		for _, question := range p.input().Questions {
			events = append(events, protocol.Event{Kind: protocol.Asked, Text: question.Text})
		}
	}
	return events
}

func toolSucceeded(p payload) []protocol.Event {
	switch p.Tool {
	case "Bash":
		return []protocol.Event{commandReturned(p)}
	case "TaskStop":
		// No notification follows, and nothing here names the call that started the task.
		if task := agent.Lenient[stopResponse](p.Response); task.Type == "local_bash" {
			return []protocol.Event{{Kind: protocol.CommandEnded, Name: task.ID, Reason: protocol.Interrupted}}
		}
	case "Agent":
		// Its parent may compact before any hook of the subagent's own has shown the task.
		if launched := agent.Lenient[agentResponse](p.Response); launched.Async && launched.ID != "" {
			return []protocol.Event{{Kind: protocol.SubagentStarted, Subagent: launched.ID, Text: launched.Task}}
		}
	case "Read":
		return fileTouched(p, protocol.FileRead)
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		return fileTouched(p, protocol.FileEdited)
	case "Skill":
		return skillLoaded(p, p.input().Skill)
	case "AskUserQuestion":
		return answered(p)
	case "TodoWrite":
		return todosWritten(p)
	case "TaskCreate":
		return taskCreated(p)
	case "TaskUpdate":
		return taskUpdated(p)
	case "ExitPlanMode":
		if plan := agent.Lenient[planResponse](p.Response); plan.Plan != "" && !plan.IsAgent {
			return []protocol.Event{{Kind: protocol.Planned, Text: plan.Plan, Path: plan.Path}}
		}
	}
	return nil
}

func commandReturned(p payload) protocol.Event {
	response := agent.Lenient[bashResponse](p.Response)
	ended := protocol.Event{Kind: protocol.CommandEnded, ID: p.ToolUseID, Text: joinLines(response.Stdout, response.Stderr)}
	switch {
	case response.Task != "":
		ended.Reason, ended.Name, ended.Path = protocol.Background, response.Task, outputFile(p, response.Task)
	case response.Interrupted:
		ended.Reason = protocol.Interrupted
	case response.Interpretation != "":
		ended.Exit = new(1)
	default:
		ended.Exit = new(0)
	}
	return ended
}

func toolFailed(p payload) []protocol.Event {
	if p.Tool != "Bash" {
		return nil
	}
	ended := protocol.Event{Kind: protocol.CommandEnded, ID: p.ToolUseID, Text: p.Error}
	if rest, ok := strings.CutPrefix(p.Error, "Exit code "); ok {
		ended.Exit = leadingNumber(rest)
		_, ended.Text, _ = strings.Cut(rest, "\n")
	}
	if p.IsInterrupt || strings.HasPrefix(ended.Text, "Command timed out after ") {
		ended.Reason = protocol.Interrupted
	}
	return []protocol.Event{ended}
}

func fileTouched(p payload, kind protocol.Kind) []protocol.Event {
	input := p.input()
	path := cmp.Or(input.File, input.Notebook)
	if path == "" {
		return nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Dir, path)
	}
	return []protocol.Event{{Kind: kind, Path: path}}
}

func answered(p payload) []protocol.Event {
	response := agent.Lenient[questionResponse](p.Response)
	var events []protocol.Event
	for _, question := range p.input().Questions {
		if answer := joinLines(response.Answers[question.Text], response.Annotations[question.Text].Notes); answer != "" {
			events = append(events, protocol.Event{Kind: protocol.Answered, Name: question.Text, Text: answer})
		}
	}
	return events
}

func joinLines(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n" + second
}
