package opencode

import (
	"cmp"
	"iter"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text"
	"reanchor/internal/text/rawjson"
)

func (Adapter) SharesHistoryFile() {}

func (Adapter) Subagents(source agent.HistorySource) (found []agent.HistorySource) {
	if source.Session == "" {
		return nil
	}
	for row, err := range query(source.Path, "SELECT id FROM session WHERE parent_id = ?", source.Session) {
		if err == nil { // History names a database that cannot be read.
			found = append(found, agent.HistorySource{Path: source.Path, Session: row.ColumnText(0)})
		}
	}
	return found
}

// History reads a session from OpenCode's database, in which a message has a row and so has each of its parts.
func (Adapter) History(source agent.HistorySource) iter.Seq2[agent.Entry, error] {
	return agent.EntriesOf(partsOf(source.Path, source.Session), history{source}.read)
}

type history struct{ source agent.HistorySource }

func (h history) read(part storedPart) (entries []agent.Entry, err error) {
	switch part.data.Get("type").Text() {
	case "text":
		entries = h.text(part)
	case "tool":
		entries, err = h.call(part)
	}
	for i := range entries {
		entries[i].Time = part.created
	}
	return entries, err
}

func (h history) text(part storedPart) []agent.Entry {
	if h.source.Skips(part.data.Get("text")) {
		return nil
	}
	text := part.data.Get("text").Text()
	switch {
	case part.isSummary:
		return agent.Message(agent.Summary, text)
	case !part.byUser:
		return agent.Message(agent.FromAgent, text)
	case !part.data.Get("synthetic").Bool():
		text = unquoteOperand(text)
		return agent.Message(agent.Prompter(isMachinePrompt(text)), text)
	case strings.HasPrefix(text, "<task id="): // A subagent that worked in the background has ended.
		return []agent.Entry{{Kind: agent.SubagentCall, Text: "a subagent in the background", Output: reportIn(text), Outcome: agent.Succeeded}}
	case strings.HasPrefix(text, "<path>"): // A file that the person attached with @.
		return []agent.Entry{{Kind: agent.ReadCall, Paths: []string{agent.Between(text, "<path>", "</path>")}, Output: text, Outcome: agent.Succeeded}}
	}
	return agent.Message(agent.FromMachine, text)
}

func reportIn(output string) string {
	_, report, found := strings.Cut(output, "<task_result>\n")
	if end := strings.LastIndex(report, "\n</task_result>"); found && end >= 0 {
		return report[:end]
	}
	return output
}

func (h history) call(part storedPart) ([]agent.Entry, error) {
	state := part.data.Get("state").Object()
	input, metadata := state.Get("input"), state.Get("metadata").Object()
	// While a command runs, only the metadata has its output.
	output := cmp.Or(state.Get("output"), state.Get("error"), metadata.Get("output"))
	sources := []rawjson.Value{input, output, metadata.Get("filepath"), metadata.Get("files")}
	file := h.savedFile(metadata)
	if file == "" && h.source.Skips(sources...) {
		return nil, nil
	}
	entry := agent.Entry{ID: part.data.Get("callID").Text(), Tool: part.data.Get("tool").Text(), Dir: part.dir}
	describeCall(&entry, input)
	var err error
	if h.source.WantsOutput(entry) {
		if file != "" {
			entry.Output, err = agent.ReadSavedOutput(file)
		}
		entry.Output = cmp.Or(entry.Output, output.Text())
	}
	setOutcome(&entry, state.Get("status").Text(), state.Get("error").Text(), metadata)
	if entry.Kind == agent.SubagentCall {
		entry.Output = reportIn(entry.Output)
	}
	if entry.Output == "(no output)" || entry.Background {
		entry.Output = ""
	}
	return append([]agent.Entry{entry}, dialogWords(entry, state)...), err
}

// savedFile returns the file with the whole of a long output, which lies beside the database.
func (h history) savedFile(metadata rawjson.Object) string {
	path := metadata.Get("outputPath").Text()
	if !h.source.SavedOutputs || filepath.Base(filepath.Dir(path)) != "tool-output" {
		return ""
	}
	return path
}

func describeCall(entry *agent.Entry, arguments rawjson.Value) {
	input := arguments.Object()
	text := func(name string) string { return input.Get(name).Text() }
	switch entry.Tool {
	case "bash":
		entry.Kind, entry.Text, entry.Dir = agent.ShellCall, text("command"), agent.AbsPath(entry.Dir, text("workdir"))
	case "read":
		entry.Kind, entry.Paths = agent.ReadCall, agent.AbsPaths(entry.Dir, text("filePath"))
	case "edit", "write":
		entry.Kind, entry.Paths = agent.EditCall, agent.AbsPaths(entry.Dir, text("filePath"))
		entry.Text = agent.EditText(text("oldString"), text("newString")+text("content"))
	case "apply_patch":
		entry.Kind, entry.Text, entry.Paths = agent.EditCall, text("patchText"), agent.PatchedPaths(text("patchText"), entry.Dir)
	case "task":
		entry.Kind, entry.Text = agent.SubagentCall, agent.ArgumentLines(input.Get("description"), input.Get("prompt"))
	default:
		entry.Kind, entry.Text = agent.OtherCall, agent.ArgumentLines(arguments)
	}
}

const (
	rejectedPrefix = "The user rejected permission to use this specific tool call"
	feedbackPrefix = rejectedPrefix + " with the following feedback: "
)

func setOutcome(entry *agent.Entry, status, problem string, metadata rawjson.Object) {
	switch {
	case status == "completed" && entry.Kind == agent.ShellCall:
		entry.SetExit(metadata.Get("exit").Int()) // It has none after a timeout or Esc.
	case status == "completed" && metadata.Get("background").Bool():
		entry.Background = true
	case status == "completed":
		entry.Outcome = agent.Succeeded
	case status != "error" || problem == "Tool execution aborted":
	case entry.Kind == agent.ShellCall || text.HasAnyPrefix(problem, rejectedPrefix, "The user has specified a rule"):
		entry.Outcome = agent.Refused
	default:
		entry.Outcome = agent.Failed
	}
}

func dialogWords(call agent.Entry, state rawjson.Object) []agent.Entry {
	if typed, found := strings.CutPrefix(state.Get("error").Text(), feedbackPrefix); found {
		return []agent.Entry{{Kind: agent.FromPerson, InDialog: true, Text: typed}}
	}
	if call.Tool != "question" {
		return nil
	}
	return agent.AnswerEntries(payload{Tool: call.Tool, Input: []byte(state.Get("input")), Metadata: []byte(state.Get("metadata"))}.toolReturned())
}
