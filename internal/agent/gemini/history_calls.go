package gemini

import (
	"cmp"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text/rawjson"
)

func (h *history) call(call rawjson.Object) ([]agent.Entry, error) {
	input := call.Get("args")
	var response rawjson.Value
	for part := range call.Get("result").Items() {
		response = cmp.Or(response, part.Get("functionResponse", "response"))
	}
	output := cmp.Or(response.Get("output"), response.Get("error"))
	isSaved := h.source.SavedOutputs && strings.HasPrefix(output.Head(len(tooLarge)), tooLarge)
	if !isSaved && h.source.Skips(input, output, rawjson.Value(h.absolutePath(input))) {
		return nil, nil
	}
	entry := agent.Entry{ID: call.Get("id").Text(), Tool: call.Get("name").Text(), Dir: h.dir}
	describeCall(&entry, input)
	wantsOutput := h.source.WantsOutput(entry)
	if !wantsOutput && entry.Kind != agent.ShellCall && !opensDialog(entry.Tool) {
		output = ""
	}
	result := withoutHookContext(output.Text())
	var err error
	if isSaved && wantsOutput {
		result, err = h.savedOutput(result, call.Get("resultDisplay"))
	}
	setResult(&entry, call.Get("status").Text(), result)
	if !wantsOutput {
		entry.Output = ""
	}
	if opensDialog(entry.Tool) {
		answers := dialogAnswers(agent.Lenient[toolInput]([]byte(input)), result)
		return append([]agent.Entry{entry}, agent.AnswerEntries(answers)...), err
	}
	return []agent.Entry{entry}, err
}

func (h *history) absolutePath(input rawjson.Value) string {
	return strings.Join(agent.AbsPaths(h.dir, input.Get("file_path").Text()), "")
}

func describeCall(entry *agent.Entry, arguments rawjson.Value) {
	input := arguments.Object()
	text := func(name string) string { return input.Get(name).Text() }
	switch entry.Tool {
	case shellTool:
		entry.Kind, entry.Text, entry.Dir = agent.ShellCall, text("command"), agent.AbsPath(entry.Dir, text("dir_path"))
	case "read_file":
		entry.Kind, entry.Paths = agent.ReadCall, agent.AbsPaths(entry.Dir, text("file_path"))
	case "write_file", "replace":
		entry.Kind, entry.Paths = agent.EditCall, agent.AbsPaths(entry.Dir, text("file_path"))
		entry.Text = agent.EditText(text("old_string"), text("new_string")+text("content"))
	case "invoke_agent":
		entry.Kind, entry.Text = agent.SubagentCall, agent.ArgumentLines(input.Get("agent_name"), input.Get("prompt"))
	default:
		entry.Kind, entry.Text = agent.OtherCall, agent.ArgumentLines(arguments)
	}
}

// tooLarge begins a result of which the model got only the start and the end.
const tooLarge = "Output too large."

// savedOutput returns the whole of such a result, in the form that it has when it is short.
func (h *history) savedOutput(result string, display rawjson.Value) (string, error) {
	// The path leads through a home that lasted only as long as the launch.
	_, name, _ := strings.Cut(agent.Between(result, "For full output see: ", "\n"), "/tool-outputs/")
	if !filepath.IsLocal(name) {
		return result, nil
	}
	whole, err := agent.ReadSavedOutput(filepath.Join(h.project, "tool-outputs", name))
	if whole == "" && len(display) > len(result) && display.IsString() {
		// What the screen showed has the output, and the end of the result has the exit status.
		_, status, _ := strings.Cut(result[max(0, len(result)-200):], "\nExit Code: ")
		if code, _, _ := strings.Cut(status, "\n"); code != "" {
			return "Output: " + display.Text() + "\nExit Code: " + code, nil
		}
		return "Output: " + display.Text(), nil
	}
	return cmp.Or(whole, result), err
}

func setResult(entry *agent.Entry, status, result string) {
	entry.Output = result
	switch {
	case status == "cancelled" && !strings.Contains(result, "Command was "),
		status == "error" && (entry.Kind == agent.ShellCall || strings.HasPrefix(result, "Tool execution blocked")):
		entry.Outcome = agent.Refused
	case status == "error":
		entry.Outcome = agent.Failed
	case status != "success":
	case entry.Kind == agent.ShellCall:
		if _, shown, isCut := strings.Cut(result, "\n"); isCut && strings.HasPrefix(result, tooLarge) {
			result = shown
		}
		entry.Output = ""
		entry.End(commandEnded(agent.Tool{}, result))
	case entry.Kind == agent.SubagentCall:
		_, report, _ := strings.Cut(result, "\nResult:\n")
		entry.Outcome, entry.Output = agent.Succeeded, cmp.Or(rawjson.Value(report).Get("response").Text(), report, result)
	default:
		entry.Outcome = agent.Succeeded
	}
}
