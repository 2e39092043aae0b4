package claude

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

// toolInput has the fields of all the tools that we follow.
type toolInput struct {
	Command   string           `json:"command"`
	File      string           `json:"file_path"`
	Notebook  string           `json:"notebook_path"`
	URL       string           `json:"url"`
	Skill     string           `json:"skill"`
	Plan      string           `json:"plan"`
	PlanFile  string           `json:"planFilePath"`
	Questions []agent.Question `json:"questions"`
}

type bashResponse struct {
	Stdout      string `json:"stdout"`
	Stderr      string `json:"stderr"`
	Interrupted bool   `json:"interrupted"`
	Task        string `json:"backgroundTaskId"`
	// Interpretation is set when Claude Code treats status 1 as an answer, as from grep, diff or test.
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

func (p payload) input() toolInput { return agent.LenientOnce[toolInput](p.Input) }

func (p payload) call() agent.Tool {
	call := agent.Tool{Name: p.Tool, ID: p.ToolUseID, Failed: p.Event == "PostToolUseFailure"}
	if p.Event != "PreToolUse" && p.Tool != "Bash" {
		call.Input, call.Result = string(p.Input), string(p.Response)+p.Error
		call.OnlyAfter = text.InList(p.Tool, onlyAfterTools, ' ')
		call.Waits = text.InList(p.Tool, "TaskOutput BashOutput Monitor ScheduleWakeup", ' ')
	}
	switch p.Tool {
	case "Bash", "Monitor", "PowerShell":
		call.Command = p.input().Command
	case "Write":
		call.Replaces = []string{agent.AbsPath(p.Dir, p.input().File)}
		call.Writes = call.Replaces
	case "Edit", "MultiEdit", "NotebookEdit":
		call.Writes = []string{agent.AbsPath(p.Dir, p.input().path())}
	}
	return call
}

func toolStarted(p payload) []protocol.Event {
	switch p.Tool {
	case "Bash":
		return event.List(event.CommandStarted(p.ToolUseID, p.input().Command, p.Dir))
	case "CronCreate", "ScheduleWakeup":
		return scheduled(agent.Lenient[scheduledTask](p.Input)) // An interrupted turn has no Stop hook to list it.
	case "AskUserQuestion":
		return agent.Asked(p.input().Questions)
	}
	return nil
}

func toolSucceeded(p payload) []protocol.Event {
	switch p.Tool {
	case "Bash":
		return event.List(commandReturned(p))
	case "TaskStop":
		// No notification follows, and nothing here names the call that started the task.
		if task := agent.Lenient[stopResponse](p.Response); task.Type == "local_bash" {
			return event.List(event.CommandEndedAs(protocol.Interrupted, "", task.ID))
		}
	case "Agent":
		// Record the task now: the parent may compact before the subagent's own hooks report it.
		if launched := agent.Lenient[agentResponse](p.Response); launched.Async && launched.ID != "" {
			started := event.SubagentStarted("", launched.Task)
			started.Subagent = launched.ID
			return event.List(started)
		}
	case "Read":
		return agent.FileEvents(event.FileRead, p.Dir, p.input().path())
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		return agent.FileEvents(event.FileEdited, p.Dir, p.input().path())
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
			return event.List(event.Planned(plan.Plan, plan.Path))
		}
	}
	return nil
}

func commandReturned(p payload) protocol.Event {
	response := agent.LenientOnce[bashResponse](p.Response)
	ended := event.CommandEnded(p.ToolUseID, joinLines(response.Stdout, response.Stderr))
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
	ended := event.CommandEnded(p.ToolUseID, p.Error)
	if rest, ok := strings.CutPrefix(p.Error, "Exit code "); ok {
		ended.Exit = leadingNumber(rest)
		_, ended.Text, _ = strings.Cut(rest, "\n")
	}
	if p.IsInterrupt || strings.HasPrefix(ended.Text, "Command timed out after ") {
		ended.Reason = protocol.Interrupted
	}
	return event.List(ended)
}

func answered(p payload) []protocol.Event {
	response := agent.Lenient[questionResponse](p.Response)
	var events []protocol.Event
	for _, question := range p.input().Questions {
		if answer := joinLines(response.Answers[question.Text], response.Annotations[question.Text].Notes); answer != "" {
			events = append(events, event.Answered(question.Text, answer))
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

func (in toolInput) path() string { return cmp.Or(in.File, in.Notebook) }

// subject returns what a permission dialog for the call asks about.
func (in toolInput) subject() string {
	var questions []string
	for _, question := range in.Questions {
		questions = append(questions, question.Text)
	}
	return cmp.Or(in.Command, in.path(), in.Skill, in.URL, strings.Join(questions, "\n"))
}

// todosWritten reads TodoWrite, which replaces the whole list. A subagent has a list of its own.
func todosWritten(p payload) []protocol.Event {
	type todo struct{ Content, Status string }
	todos := agent.Lenient[struct{ Todos []todo }](p.Input).Todos
	if todos == nil || p.AgentID != "" {
		return nil
	}
	return agent.TodoList(todos, func(t todo) (string, string) { return t.Content, t.Status })
}

func taskCreated(p payload) []protocol.Event {
	created := agent.Lenient[struct{ Task struct{ ID, Subject string } }](p.Response).Task
	if created.ID == "" {
		return nil
	}
	return event.List(event.ItemSet(created.ID, created.Subject, protocol.ItemPending))
}

// taskUpdated checks the response, because a refused update is not a failure of the tool.
func taskUpdated(p payload) []protocol.Event {
	outcome := agent.Lenient[struct {
		Success bool
		TaskID  string
	}](p.Response)
	if !outcome.Success {
		return nil
	}
	change := agent.Lenient[struct{ Subject, Status string }](p.Input)
	return event.List(event.ItemSet(outcome.TaskID, change.Subject, change.Status))
}

const notificationTag = "<task-notification>"

// outputFile finds a background command's output. Claude Code gives its path to the model but not to the hook.
func outputFile(p payload, task string) string {
	user, project := fmt.Sprintf("claude-%d", os.Getuid()), filepath.Base(filepath.Dir(p.Transcript))
	var paths []string
	for _, temp := range []string{os.Getenv("CLAUDE_CODE_TMPDIR"), os.TempDir(), "/tmp"} {
		if temp != "" {
			paths = append(paths, filepath.Join(temp, user, project, p.Session, "tasks", task+".output"))
		}
	}
	return firstFile(paths)
}

func backgroundCommandsEnded(prompt string) []protocol.Event {
	if !startsWithAny(prompt, notificationTag) {
		return nil
	}
	var events []protocol.Event
	for notification := range strings.SplitSeq(prompt, notificationTag) {
		id, summary := element(notification, "tool-use-id"), element(notification, "summary")
		if id == "" || !startsWithAny(summary, "Background command", "Background shell") {
			continue
		}
		ended := event.CommandEndedAs("", id, element(notification, "task-id"))
		if path := element(notification, "output-file"); filepath.Base(path) == ended.Name+".output" {
			ended.Path, ended.Text = path, readOutputTail(path)
		}
		switch element(notification, "status") {
		case "completed", "failed":
			ended.Exit = summaryExit(summary)
		default:
			ended.Reason = protocol.Interrupted
		}
		events = append(events, ended)
	}
	return events
}

// summaryExit parses the exit status after the quoted command, which may itself contain "exit code".
func summaryExit(summary string) *int {
	outcome := summary[strings.LastIndexByte(summary, '"')+1:]
	_, code, _ := strings.Cut(outcome, "exit code ")
	return leadingNumber(code)
}

func leadingNumber(text string) *int {
	var n int
	if _, err := fmt.Sscanf(text, "%d", &n); err != nil {
		return nil
	}
	return &n
}

func promptExpanded(p payload) []protocol.Event {
	if p.ExpansionType != "slash_command" {
		return nil
	}
	return skillLoaded(p, p.CommandName)
}

// skillLoaded searches for the file of a skill or custom command, because no hook names it. A plugin's skill may
// not be where it was installed, so it is found from the transcript instead (skillBody).
func skillLoaded(p payload, name string) []protocol.Event {
	name = strings.TrimPrefix(name, "/")
	if !filepath.IsLocal(namePath(name)) {
		return nil
	}
	// The transcript is CONFIG/projects/PROJECT/SESSION.jsonl, wherever the configuration is.
	config := filepath.Join(p.Transcript, "..", "..", "..")
	paths := skillFiles(config, name) // The user's skill hides the project's.
	for dir := p.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		paths = append(paths, skillFiles(filepath.Join(dir, ".claude"), name)...)
	}
	if plugin, inner, ok := strings.Cut(name, ":"); ok {
		for _, root := range pluginRoots(config, plugin+"@") {
			paths = append(paths, commandFile(root, inner))
		}
	}
	path := firstFile(paths)
	if path == "" {
		return nil
	}
	return event.List(event.SkillLoaded(name, path))
}

func skillFiles(root, name string) []string {
	return []string{filepath.Join(root, "skills", namePath(name), "SKILL.md"), commandFile(root, name)}
}

func commandFile(root, name string) string {
	return filepath.Join(root, "commands", namePath(name)+".md")
}

func namePath(name string) string { return strings.ReplaceAll(name, ":", "/") }

// skillBody parses the line that Claude Code puts above a skill's text.
func skillBody(text string) []protocol.Event {
	rest, ok := strings.CutPrefix(text, "Base directory for this skill: ")
	if !ok {
		return nil
	}
	dir, _, _ := strings.Cut(rest, "\n")
	return event.List(event.SkillLoaded(filepath.Base(dir), filepath.Join(dir, "SKILL.md")))
}

// readOutputTail drops a partial first line, because half a secret would escape masking.
func readOutputTail(path string) string {
	last := string(textfile.ReadEnd(path, maxTail))
	if fileSize(path) > maxTail {
		_, last, _ = strings.Cut(last, "\n")
	}
	return last
}

func firstFile(paths []string) string {
	for _, path := range paths {
		if fileSize(path) >= 0 {
			return path
		}
	}
	return ""
}
