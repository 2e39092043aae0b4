package generic

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/text"
)

// ClaudeStylePayload has the fields that Qwen and Copilot both copied from Claude Code's hooks.
type ClaudeStylePayload struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Dir     string `json:"cwd"`
	Source  string `json:"source"`
	Prompt  string `json:"prompt"`
	Tool    string `json:"tool_name"`
	Input   struct {
		Command LooseString `json:"command"`
		File    LooseString `json:"file_path"`
		Path    LooseString `json:"path"`
	} `json:"tool_input"`
	Error LooseString `json:"error"`
}

// LooseString is empty unless the JSON is a string. Other tools may use the same field with any type.
type LooseString string

func (l *LooseString) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*string)(l))
	return nil
}

// ReadPayload parses the payload of the named agent into a struct that embeds common.
func ReadPayload(name string, payload []byte, into any, common *ClaudeStylePayload) error {
	err := unmarshal(payload, into)
	if err == nil && (common.Event == "" || common.Session == "") {
		err = errors.New("it lacks hook_event_name or session_id")
	}
	if err != nil {
		return fmt.Errorf("cannot read %s's hook payload: %w", name, err)
	}
	return nil
}

// ToEvent converts the fields that the two agents share. The event has no name if it is to be ignored.
func (p ClaudeStylePayload) ToEvent(shellTool string) Event {
	e := Event{Session: p.Session, Dir: p.Dir, Text: p.Prompt, Command: string(p.Input.Command)}
	switch p.Event {
	case "SessionStart":
		e.Name = "session_start"
		if p.Source == "resume" || p.Source == "clear" {
			e.Reason = p.Source
		}
	case "UserPromptSubmit":
		e.Name = "prompt"
	case "PreToolUse":
		e.Name = "command"
	case "PostToolUse", "PostToolUseFailure":
		e.Name = "result"
	case "Stop":
		e.Name = "stop"
	case "SessionEnd":
		e.Name = "session_end"
	}
	if p.Tool != "" && p.Tool != shellTool {
		e.Command = ""
	}
	return e
}

// ToHook converts e, keeping the agent's own event name. A hook without events may still deliver a brief.
func (p ClaudeStylePayload) ToHook(e Event) (hook agent.Hook, err error) {
	onTool := e.Name == "command" || e.Name == "result"
	switch {
	case e.Name == "":
		return hook, nil
	case onTool && e.Command == "", e.Name == "prompt" && e.Text == "":
		hook = agent.Hook{Session: e.Session, Dir: e.Dir, CanInjectContext: true, AnyLaunchMode: true}
		if e.Name == "command" {
			hook.Point, hook.Tool.Name, hook.Tool.Writes = agent.BeforeTool, p.Tool, p.writes()
		}
	default:
		hook, err = e.toHook()
	}
	hook.EventName = p.Event
	hook.CanInjectContext = hook.CanInjectContext && e.Name != "command" && e.Name != "reset"
	return hook, err
}

// writes returns the file of an editing tool.
func (p ClaudeStylePayload) writes() []string {
	file := string(cmp.Or(p.Input.File, p.Input.Path))
	if file == "" || !text.InList(p.Tool, "write_file edit Write Edit", ' ') {
		return nil
	}
	return []string{agent.AbsPath(p.Dir, file)}
}

// LastExitStatus parses the group of the last match of pattern. It returns nil if there is no match.
func LastExitStatus(output, pattern string) *int {
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(output, -1)
	if len(matches) == 0 {
		return nil
	}
	exit, _ := strconv.Atoi(matches[len(matches)-1][1]) // the group holds only digits
	return &exit
}

func ClaudeStyleEvents() []string {
	return []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"}
}

func HookTimeout(event string) time.Duration {
	if event == "Stop" {
		return agent.StopTimeout
	}
	return time.Minute
}
