package main

import (
	"cmp"
	"strconv"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
)

func (s *session) addCodexRow(r row) {
	p := r.Payload
	switch p.Type {
	case "function_call":
		s.addWords(stringsIn([]byte(p.Arguments)), true)
	case "custom_tool_call":
		s.addWords(p.Input, true)
	case "function_call_output", "custom_tool_call_output", "user_message", "agent_message":
		s.addWords(p.Output+p.Message, false)
	}
	switch {
	case r.Type == "compacted":
		s.add(step{kind: compacted, text: p.Message})
	case p.Type == "task_complete":
		s.add(step{kind: stopped, text: s.lastMessage})
	case p.Type == "agent_message":
		s.lastMessage = p.Message
	case p.Type == "user_message":
		s.add(step{kind: prompted, text: p.Message})
	case p.Item.Type == "UserMessage":
		s.add(step{kind: prompted, text: textOf(p.Item.Content)})
	case p.Item.Type == "CommandExecution" && s.running[p.Item.ID] == "": // A command that was called through JavaScript.
		script, _ := shell.Script(p.Item.Command)
		s.add(step{kind: toolStarted, id: p.Item.ID, tool: "Bash", text: script, dir: strings.TrimPrefix(p.Item.Cwd, "file://")})
		s.add(step{kind: toolEnded, id: p.Item.ID, text: p.Item.Output, exit: p.Item.Exit})
	case p.Type == "function_call":
		s.addCodexCall(p.Call, p.Namespace+"__"+strings.TrimPrefix(p.Name, "_"), p.Arguments)
	case p.Type == "function_call_output":
		s.addCodexOutput(cmp.Or(s.running[p.Call], p.Call), p.Output)
	}
}

func (s *session) addCodexCall(id, tool, arguments string) {
	input := agent.Lenient[struct {
		Cmd, Workdir string

		Process int `json:"session_id"`
	}]([]byte(arguments))
	switch {
	case input.Cmd != "":
		s.running[id] = id
		s.add(step{kind: toolStarted, id: id, tool: "Bash", text: input.Cmd, dir: input.Workdir})
	case strings.HasSuffix(tool, "write_stdin"):
		s.running[id] = s.running[strconv.Itoa(input.Process)]
	default:
		s.add(step{kind: toolStarted, id: id, tool: tool})
	}
}

// addCodexOutput collects a command's output until one of the calls that poll it reports its end.
func (s *session) addCodexOutput(id, output string) {
	header, body, _ := strings.Cut(output, "\nOutput:\n")
	s.outputs[id] += body
	if process, running := numberAfter(header, "Process running with session ID "); running {
		s.running[strconv.Itoa(process)] = id
		return
	}
	exit, exited := numberAfter(header, "Process exited with code ")
	if !exited && s.running[id] != "" {
		s.add(step{kind: toolRefused, id: id})
		return
	}
	s.add(step{kind: toolEnded, id: id, text: s.outputs[id], exit: exit})
}
