package claude

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text/rawjson"
)

// What Claude Code tells the model about a call.
const (
	rejectedPrefix  = "The user doesn't want to proceed with this tool use."
	savedPrefix     = "<persisted-output>"
	savedLabel      = "Full output saved to: "
	backgroundLabel = "Output is being written to: "
)

// toolResult is a result whose call has not been read yet.
type toolResult struct {
	// body is what the model got, and details is the row's toolUseResult.
	body, details rawjson.Value
	failed        bool
	// denial is the row's toolDenialKind.
	denial          string
	deniedBeforeRun bool
}

// keepResults notes a row's tool results, if it has any, and returns the words that the person typed into their dialogs.
func (h *history) keepResults(row rawjson.Object, body rawjson.Value) (found bool, words []agent.Entry) {
	details := row.Get("toolUseResult")
	for block := range body.Items() {
		fields := block.Object()
		id := fields.Get("tool_use_id").Text()
		if id == "" {
			continue
		}
		result := toolResult{
			body: fields.Get("content"), details: details, failed: fields.Get("is_error").Bool(),
			denial: row.Get("toolDenialKind").Text(), deniedBeforeRun: row.Get("toolDenialBeforeRun").Bool(),
		}
		found, h.results[id] = true, result
		words = append(words, result.dialogWords()...)
	}
	// Words that came with a yes are a block of their own, beside the result.
	if found && strings.HasPrefix(row.Get("permissionDecision").Get("source").Text(), "user_") && row.Get("toolDenialKind") == "" {
		if typed := agent.BodyText(body); typed != "" {
			words = append(words, agent.Entry{Kind: agent.FromPerson, InDialog: true, Text: typed})
		}
	}
	return found, words
}

func (r toolResult) dialogWords() (words []agent.Entry) {
	if typed := r.declineWords(); typed != "" {
		return []agent.Entry{{Kind: agent.FromPerson, InDialog: true, Text: typed}}
	}
	if !strings.HasPrefix(string(r.details), `{"questions":`) {
		return nil
	}
	for _, answer := range r.details.Get("answers").Object() {
		text := joinLines(answer.Value.Text(), r.details.Get("annotations", answer.Name, "notes").Text())
		words = append(words, agent.Entry{Kind: agent.FromPerson, InDialog: true, Question: answer.DecodedName(), Text: text})
	}
	return words
}

func (r toolResult) declineWords() string {
	if !r.failed || !strings.HasPrefix(r.head(), rejectedPrefix) {
		return ""
	}
	return declineWords(agent.BodyText(r.body))
}

// head returns enough of the result's start to tell how the call ended.
func (r toolResult) head() string {
	const enough = 512
	return agent.BodyHead(r.body, enough)
}

// call reads a tool_use block, and joins it with its result.
func (h *history) call(block rawjson.Object, dir string) ([]agent.Entry, error) {
	entry := agent.Entry{ID: block.Get("id").Text(), Tool: block.Get("name").Text(), Dir: dir}
	result, returned := h.results[entry.ID]
	delete(h.results, entry.ID)

	input := block.Get("input")
	sources := []rawjson.Value{input, result.body, rawjson.Value(relativeTo(dir, input))}
	isSaved := h.source.SavedOutputs && result.isSaved(entry.Tool)
	if !isSaved && h.source.Skips(sources...) {
		return nil, nil
	}
	describeCall(&entry, input)
	wantsOutput := h.source.WantsOutput(entry)
	var saved string
	var err error
	if isSaved && wantsOutput {
		saved, err = h.savedOutput(result)
	}
	if isSaved && h.source.Skips(append(sources, rawjson.Value(saved))...) {
		return nil, err
	}
	if returned {
		h.setOutcome(&entry, result)
	}
	if wantsOutput {
		entry.Output = cmp.Or(saved, result.output(entry))
	}
	return []agent.Entry{entry}, err
}

// relativeTo returns the absolute form of a call's path, if the call gave a relative one.
func relativeTo(dir string, input rawjson.Value) string {
	if path := input.Get("file_path").Text(); path != "" && !filepath.IsAbs(path) {
		return filepath.Join(dir, path)
	}
	return ""
}

func describeCall(entry *agent.Entry, arguments rawjson.Value) {
	input := arguments.Object()
	text := func(name string) string { return input.Get(name).Text() }
	switch entry.Tool {
	case "Bash", "Monitor", "PowerShell":
		entry.Kind, entry.Text = agent.ShellCall, text("command")
	case "Read":
		entry.Kind, entry.Paths = agent.ReadCall, agent.AbsPaths(entry.Dir, text("file_path"))
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		entry.Kind, entry.Paths = agent.EditCall, agent.AbsPaths(entry.Dir, text("file_path"), text("notebook_path"))
		entry.Text = agent.EditText(text("old_string"), text("new_string")+text("content")+text("new_source"))
		for edit := range input.Get("edits").Items() {
			entry.Text = joinLines(entry.Text, agent.EditText(edit.Get("old_string").Text(), edit.Get("new_string").Text()))
		}
	case "Agent", "Task":
		entry.Kind, entry.Text = agent.SubagentCall, joinLines(text("description"), text("prompt"))
	default:
		entry.Kind, entry.Text = agent.OtherCall, agent.ArgumentLines(arguments)
	}
}

func (h *history) setOutcome(entry *agent.Entry, result toolResult) {
	head := result.head()
	status, exited := strings.CutPrefix(head, "Exit code ")
	switch {
	case neverRan(result.denial, result.deniedBeforeRun, result.declineWords()):
		entry.Outcome = agent.Refused
	case result.denial != "": // Esc during a call is also recorded as "user-rejected".
	case !result.failed:
		h.setSuccess(entry, result.details)
	case exited && entry.Kind == agent.ShellCall:
		if !strings.Contains(head, "\nCommand timed out after ") && !strings.Contains(head, "\n[Request interrupted by user") {
			entry.SetExit(leadingNumber(status))
		}
	case startsWithAny(head, "[Request interrupted by user", "[Tool call interrupted"):
	case startsWithAny(head, rejectedPrefix, "Permission to use ", "PreToolUse:", "<tool_use_error>Sibling tool call errored", "<tool_use_error>Cancelled"),
		entry.Kind == agent.ShellCall && startsWithAny(head, "<tool_use_error>"):
		entry.Outcome = agent.Refused
	default:
		entry.Outcome = agent.Failed
	}
}

func (h *history) setSuccess(entry *agent.Entry, details rawjson.Value) {
	switch {
	case entry.Kind == agent.SubagentCall && details.Get("isAsync").Bool():
		entry.Background = true
	case entry.Kind != agent.ShellCall:
		entry.Outcome = agent.Succeeded
	case entry.Tool == "Monitor" || details.Get("backgroundTaskId").Text() != "":
		entry.Background = true
		entry.SetExit(cmp.Or(h.exits[entry.ID], h.exits[details.Get("backgroundTaskId").Text()]))
	case details.Get("interrupted").Bool():
	case details.Get("returnCodeInterpretation").Text() != "":
		entry.SetExit(new(1))
	default:
		entry.SetExit(new(0))
	}
}

// output returns the result without what Claude Code adds for the model.
func (r toolResult) output(call agent.Entry) string {
	if call.Kind == agent.SubagentCall {
		if call.Background {
			return ""
		}
		if report := agent.BodyText(r.details.Get("content")); report != "" {
			return report
		}
	}
	output := agent.BodyText(r.body)
	switch {
	case r.failed && strings.HasPrefix(output, rejectedPrefix):
		return rejectedPrefix // What the person typed is an entry of its own.
	case r.failed && strings.HasPrefix(output, "Exit code "):
		_, output, _ = strings.Cut(output, "\n")
	case output == "(Bash completed with no output)":
		return ""
	}
	return output
}

// isSaved reports whether a file has the result: one that is long, or the output of a background command.
func (r toolResult) isSaved(tool string) bool {
	return strings.HasPrefix(r.head(), savedPrefix) || tool == "Bash" && r.details.Get("backgroundTaskId").Text() != ""
}

func (h *history) savedOutput(result toolResult) (string, error) {
	if head := result.head(); strings.HasPrefix(head, savedPrefix) {
		path := agent.Between(head, savedLabel, "\n")
		if !h.isResultFile(path) {
			return result.longestCopy(), nil
		}
		output, err := agent.ReadSavedOutput(path)
		if filepath.Ext(path) == ".json" {
			output = cmp.Or(agent.BodyText(rawjson.Value(output)), output)
		}
		return cmp.Or(output, result.longestCopy()), err
	}
	task := result.details.Get("backgroundTaskId").Text()
	name := string(filepath.Separator) + filepath.Join("tasks", task+".output")
	notice := agent.BodyText(result.body)
	dir, _, named := strings.Cut(notice[max(0, strings.LastIndex(notice, backgroundLabel)):], name)
	if !named {
		return "", nil
	}
	output, err := agent.ReadSavedOutput(strings.TrimPrefix(dir, backgroundLabel) + name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil // It is a temporary file.
	}
	return joinLines(notice, output), err
}

// isResultFile keeps a command that prints the same words from having any file read. A result file is
// PROJECTS/PROJECT/SESSION/tool-results/NAME, where SESSION is another one after a fork.
func (h *history) isResultFile(path string) bool {
	projects := filepath.Join(path, "..", "..", "..", "..") + string(filepath.Separator)
	return filepath.IsAbs(path) && filepath.Base(filepath.Dir(path)) == "tool-results" && strings.HasPrefix(h.source.Path, projects)
}

// longestCopy returns the start of a saved output, of which the details have more than the preview.
func (r toolResult) longestCopy() string {
	return cmp.Or(r.details.Get("stdout").Text(), agent.BodyText(r.details.Get("content")))
}
