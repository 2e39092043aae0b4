package codex

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"reanchor/internal/text"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/rawjson"
)

// persistedBytes is about where Codex cuts the output in an item. The model usually gets less, but can ask for more.
const persistedBytes = 60_000

// completed reads an item_completed event, which is the only record of a call that a script made.
func (h *history) completed(item rawjson.Object) []agent.Entry {
	entry := agent.Entry{ID: item.Get("id").Text(), Dir: h.dir}
	var describe func(*agent.Entry, rawjson.Object)
	var input, output rawjson.Value
	switch item.Get("type").Text() {
	case "UserMessage":
		return promptEntries(agent.BodyText(item.Get("content")))
	case "CommandExecution":
		describe, input, output = describeExecution, item.Get("command"), item.Get("aggregated_output")
	case "FileChange":
		describe, input, output = describeChanges, item.Get("changes"), item.Get("stdout")
	case "McpToolCall":
		describe, input, output = describeMCPCall, item.Get("arguments"), cmp.Or(item.Get("result", "content"), item.Get("error", "message"))
	default:
		return nil
	}
	h.listed[strings.Clone(entry.ID)] = true
	if given := h.outputs[entry.ID]; len(given) > len(output)+headerLength && len(output) > persistedBytes {
		output = given
	}
	if h.source.Skips(input, output) {
		return nil
	}
	if h.script != entry.ID {
		entry.Within = h.script
	}
	describe(&entry, item)
	if h.source.WantsOutput(entry) {
		entry.Output = agent.BodyText(output)
		if output == h.outputs[entry.ID] {
			entry.Output = joinOutputs([]rawjson.Value{output})
		}
	}
	setStatus(&entry, item)
	return []agent.Entry{entry}
}

func describeExecution(entry *agent.Entry, item rawjson.Object) {
	entry.Kind, entry.Tool, entry.Text = agent.ShellCall, "Bash", commandLine(item.Get("command"))
	entry.ByPerson = item.Get("source").Text() == "user_shell"
	entry.Dir = cmp.Or(item.Get("cwd").Text(), entry.Dir)
	if dir, err := url.Parse(entry.Dir); err == nil && dir.Scheme == "file" {
		entry.Dir = dir.Path
	}
}

func describeChanges(entry *agent.Entry, item rawjson.Object) {
	entry.Kind, entry.Tool = agent.EditCall, "apply_patch"
	var texts []string
	for _, change := range item.Get("changes").Object() {
		entry.Paths = append(entry.Paths, agent.AbsPaths(entry.Dir, change.DecodedName(), change.Value.Get("move_path").Text())...)
		texts = append(texts, change.Value.Get("content").Text()+change.Value.Get("unified_diff").Text())
	}
	entry.Text = strings.Join(texts, "\n")
}

func describeMCPCall(entry *agent.Entry, item rawjson.Object) {
	entry.Kind, entry.Text = agent.OtherCall, agent.ArgumentLines(item.Get("arguments"))
	entry.Tool = "mcp__" + item.Get("server").Text() + "__" + item.Get("tool").Text()
}

// commandLine reads a command that is a string or a list of arguments.
func commandLine(command rawjson.Value) string {
	if command.IsString() {
		return command.Text()
	}
	args := text.Map(slices.Collect(command.Items()), rawjson.Value.Text)
	if script, found := shell.Script(args); found {
		return script
	}
	return shell.Join(args)
}

// setStatus reads the outcome from an item, or from an exec_command_end event.
func setStatus(entry *agent.Entry, end rawjson.Object) {
	switch status, exit := end.Get("status").Text(), end.Get("exit_code").Int(); {
	case status == "declined":
		entry.Outcome = agent.Refused
	case exit != nil && *exit < 0: // Codex killed it.
		entry.Outcome = agent.NoResult
	case exit != nil:
		entry.SetExit(exit)
	case status == "completed":
		entry.Outcome = agent.Succeeded
	case status == "failed":
		entry.Outcome = agent.Failed
	}
}

// call reads a call of the model's, and joins it with its result.
func (h *history) call(payload rawjson.Object) []agent.Entry {
	entry := agent.Entry{ID: payload.Get("call_id").Text(), Tool: payload.Get("name").Text(), Dir: h.dir}
	input := cmp.Or(payload.Get("arguments"), payload.Get("input"), payload.Get("action"))
	outputs, end, listed := h.takeResult(entry.ID)
	if entry.Tool == "write_stdin" {
		return h.poll(entry, rawjson.Value(input.Text()), outputs)
	}
	if process := resultOf(outputs[0], headerLength).process; process != "" {
		slices.Reverse(h.polls[process])
		outputs, entry.Background = append(outputs, h.polls[process]...), true
		delete(h.polls, process)
	}
	whole := end.Get("aggregated_output")
	sources := append([]rawjson.Value{input, whole}, outputs...)
	if entry.Tool == "apply_patch" {
		sources = append(sources, rawjson.Value(strings.Join(agent.PatchedPaths(input.Text(), h.dir), "\n")))
	}
	if listed || h.source.Skips(sources...) {
		return nil
	}
	describeCall(&entry, payload, input)
	if h.source.WantsOutput(entry) {
		entry.Output = cmp.Or(whole.Text(), joinOutputs(outputs))
	}
	for _, output := range outputs {
		resultOf(output, headerLength).setOutcome(&entry)
	}
	setStatus(&entry, end)
	return withReplies(entry, input, outputs[0])
}

// takeResult returns what later lines said about a call, and forgets it. outputs has one element, which may be empty.
func (h *history) takeResult(id string) (outputs []rawjson.Value, end rawjson.Object, listed bool) {
	outputs, end, listed = []rawjson.Value{h.outputs[id]}, h.ends[id], h.listed[id]
	delete(h.outputs, id)
	delete(h.ends, id)
	delete(h.listed, id)
	if h.script == id {
		h.script = ""
	}
	return outputs, end, listed
}

// poll keeps the output of write_stdin for the command that it belongs to. The call is an entry only if it typed something.
func (h *history) poll(entry agent.Entry, arguments rawjson.Value, outputs []rawjson.Value) []agent.Entry {
	process := strings.Clone(string(arguments.Get("session_id")))
	h.polls[process] = append(h.polls[process], rawjson.Value(strings.Clone(string(outputs[0]))))
	entry.Kind, entry.Text, entry.Outcome = agent.OtherCall, arguments.Get("chars").Text(), agent.Succeeded
	if entry.Text == "" {
		return nil
	}
	return []agent.Entry{entry}
}

func describeCall(entry *agent.Entry, payload rawjson.Object, input rawjson.Value) {
	arguments := input
	if input.IsString() {
		arguments = rawjson.Value(input.Text())
	}
	isCustom := payload.Get("type").Text() == "custom_tool_call"
	switch entry.Tool {
	case "exec_command", "shell_command", "shell", "container.exec", "":
		entry.Kind, entry.Tool = agent.ShellCall, "Bash"
		entry.Text = commandLine(cmp.Or(arguments.Get("cmd"), arguments.Get("command")))
		entry.Dir = agent.AbsPath(entry.Dir, cmp.Or(arguments.Get("workdir").Text(), arguments.Get("working_directory").Text()))
	case "apply_patch":
		entry.Kind, entry.Text = agent.EditCall, cmp.Or(arguments.Get("input").Text(), string(arguments))
		entry.Paths = agent.PatchedPaths(entry.Text, entry.Dir)
	case "view_image":
		entry.Kind, entry.Paths = agent.ReadCall, agent.AbsPaths(entry.Dir, arguments.Get("path").Text())
	case "spawn_agent":
		entry.Kind, entry.Background = agent.SubagentCall, true
		entry.Text = agent.ArgumentLines(arguments.Get("task_name"), arguments.Get("message"), arguments.Get("items"))
	default:
		entry.Kind, entry.Text = agent.OtherCall, string(arguments)
		if !isCustom {
			entry.Text = agent.ArgumentLines(arguments)
		}
		if namespace := payload.Get("namespace").Text(); strings.HasPrefix(namespace, "mcp__") {
			entry.Tool = strings.TrimSuffix(namespace, "__") + "__" + strings.TrimPrefix(entry.Tool, "_")
		}
	}
}

// withReplies adds what the person or a subagent said in a call's result, as entries of their own.
func withReplies(call agent.Entry, input, output rawjson.Value) []agent.Entry {
	var replies []agent.Entry
	switch call.Tool {
	case "request_user_input":
		replies = agent.AnswerEntries(answered(agent.Lenient[toolInput]([]byte(input.Text())), output.Text()))
	case "wait_agent", "wait":
		for _, status := range rawjson.Value(output.Text()).Get("status").Object() {
			replies = append(replies, reportOf("subagent "+status.DecodedName(), agent.ArgumentLines(status.Value)))
		}
	case "spawn_agent":
		if call.Outcome == agent.Succeeded {
			call.Outcome, call.Output = agent.NoResult, ""
		}
	}
	if replies != nil {
		call.Output = ""
	}
	return append([]agent.Entry{call}, replies...)
}
