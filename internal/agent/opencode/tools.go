package opencode

import (
	"cmp"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/protocol"
)

// toolInput has the arguments of all the tools that we follow.
type toolInput struct {
	Command, Workdir, FilePath, Name, PatchText string

	Todos     []todo
	Questions []agent.Question
}

type todo struct{ Content, Status string }

type toolMetadata struct {
	Exit    *int
	Dir     string
	Files   []struct{ FilePath, MovePath string }
	Answers [][]string
}

func (p payload) input() toolInput { return agent.Lenient[toolInput](p.Input) }

func (p payload) call() agent.Tool {
	call := agent.Tool{Name: mcpName(p.Tool, p.Servers), ID: p.Call, Failed: p.Event == "tool.failed", OnlyAfter: p.OnlyAfter}
	if p.Event != "tool.before" && p.Tool != "bash" {
		call.Input, call.Result = string(p.Input), p.Text
	}
	switch p.Tool {
	case "write":
		call.Replaces = []string{agent.AbsPath(p.Dir, p.input().FilePath)}
		call.Writes = call.Replaces
	case "edit":
		call.Writes = []string{agent.AbsPath(p.Dir, p.input().FilePath)}
	case "apply_patch":
		patch := p.input().PatchText
		call.Replaces, call.Writes = agent.ReplacedPaths(patch, p.Dir), agent.PatchedPaths(patch, p.Dir)
	case "bash":
		exit := agent.Lenient[toolMetadata](p.Metadata).Exit
		call.Command, call.Failed = p.input().Command, call.Failed || exit != nil && *exit != 0
	}
	return call
}

// mcpName converts an MCP tool's name from SERVER_TOOL to mcp__SERVER__TOOL. Other names are unchanged.
func mcpName(tool string, servers []string) string {
	var owner string
	for _, server := range servers {
		if strings.HasPrefix(tool, server+"_") && len(server) > len(owner) {
			owner = server
		}
	}
	if owner == "" {
		return tool
	}
	return "mcp__" + owner + "__" + tool[len(owner)+1:]
}

func (p payload) workDir() string {
	if p.Tool != "bash" {
		return p.Dir
	}
	return agent.AbsPath(p.Dir, p.input().Workdir)
}

func (p payload) toolStarted() []protocol.Event {
	switch p.Tool {
	case "bash":
		return event.List(event.CommandStarted(p.Call, p.input().Command, p.workDir()))
	case "question":
		return agent.Asked(p.input().Questions)
	}
	return nil
}

func (p payload) toolReturned() (events []protocol.Event) {
	input, result := p.input(), agent.Lenient[toolMetadata](p.Metadata)
	switch p.Tool {
	case "bash":
		ended := event.CommandEnded(p.Call, p.Text)
		ended.Exit = result.Exit
		if ended.Text == "(no output)" {
			ended.Text = ""
		}
		if ended.Exit == nil { // a timeout, or Esc
			ended.Reason = protocol.Interrupted
		}
		return event.List(ended)
	case "read":
		return agent.FileEvents(event.FileRead, p.Dir, input.FilePath)
	case "edit", "write":
		return agent.FileEvents(event.FileEdited, p.Dir, input.FilePath)
	case "apply_patch":
		for _, file := range result.Files {
			events = append(events, agent.FileEvents(event.FileEdited, p.Dir, cmp.Or(file.MovePath, file.FilePath))...)
		}
	case "skill":
		if filepath.IsAbs(result.Dir) { // A built-in skill has no file.
			return event.List(event.SkillLoaded(input.Name, filepath.Join(result.Dir, "SKILL.md")))
		}
	case "todowrite":
		if input.Todos != nil && p.Subagent == "" { // A subagent has a list of its own.
			return agent.TodoList(input.Todos, todo.describe)
		}
	case "question":
		for i, q := range input.Questions[:min(len(input.Questions), len(result.Answers))] {
			if answer := strings.Join(result.Answers[i], ", "); answer != "" {
				events = append(events, event.Answered(q.Text, answer))
			}
		}
	}
	return events
}

func (t todo) describe() (text, status string) {
	if t.Status == "cancelled" {
		return t.Content, protocol.ItemDeleted
	}
	return t.Content, t.Status
}

// toolFailed ends a command that was refused or aborted. A command that exits non-zero goes to toolReturned.
func (p payload) toolFailed() (events []protocol.Event) {
	if words, found := strings.CutPrefix(p.Text, feedbackPrefix); found && words != "" {
		input := p.input()
		events = append(events, event.PermissionAnswered(cmp.Or(input.Command, input.FilePath), words, false))
	}
	if p.Tool != "bash" {
		return events
	}
	ended := event.CommandEnded(p.Call, p.Text)
	ended.Reason = protocol.Refused
	if p.Text == "Tool execution aborted" {
		ended.Reason = protocol.Interrupted
	}
	return append(events, ended)
}
