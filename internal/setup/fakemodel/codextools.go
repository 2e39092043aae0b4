package fakemodel

import (
	"fmt"
	"slices"
)

const (
	// javaScriptTool is the tool through which Codex's default model calls most of the others.
	javaScriptTool = "exec"
	// How long Codex waits for a command before its call returns: the least and the most that it allows.
	backgroundYieldMillis, foregroundYieldMillis = 250, 30_000
)

// offeredTool is a tool in a request, or a namespace of tools.
type offeredTool struct {
	Name  string        `json:"name"`
	Tools []offeredTool `json:"tools"`
}

func toolNames(tools []offeredTool) (names []string) {
	for _, tool := range tools {
		names = append(append(names, tool.Name), toolNames(tool.Tools)...)
	}
	return names
}

type execInput struct {
	Command     string `json:"cmd"`
	YieldMillis int    `json:"yield_time_ms"`
}

// foregroundScript waits until its command has ended, so that a slow machine does not put the
// script of a test out of step.
const foregroundScript = `// @exec: {"yield_time_ms": 600000}
let result = await tools.exec_command(%s);
text(result.output);
while (result.session_id) {
  result = await tools.write_stdin({session_id: result.session_id, chars: ""});
  text(result.output);
}
text("Process exited with code " + result.exit_code);`

// asCodexCall turns a reply into a call of one of the offered tools.
func asCodexCall(reply Reply, offered []string) Reply {
	if reply.command != "" {
		input := execInput{reply.command, foregroundYieldMillis}
		if reply.background {
			input.YieldMillis = backgroundYieldMillis
		}
		reply.tool, reply.input = "exec_command", input
	}
	if reply.tool == "" || slices.Contains(offered, reply.tool) || !slices.Contains(offered, javaScriptTool) {
		return reply
	}
	name := reply.tool
	if reply.namespace != "" {
		name = reply.namespace + "__" + name
	}
	script := fmt.Sprintf("text(await tools.%s(%s));", name, toJSON(reply.input))
	if reply.command != "" && !reply.background {
		script = fmt.Sprintf(foregroundScript, toJSON(reply.input))
	}
	reply.namespace, reply.tool, reply.input = "", javaScriptTool, script
	return reply
}
