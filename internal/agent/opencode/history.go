package opencode

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/text/rawjson"
)

func (Adapter) SharesHistoryFile() {}

func (Adapter) Subagents(source agent.HistorySource) (found []agent.HistorySource) {
	if source.Session == "" {
		return nil
	}
	db := database{path: source.Path}
	defer db.close()
	children, _ := db.childrenOf(source.Session) // History names a database that cannot be read.
	for _, child := range children {
		found = append(found, agent.HistorySource{Path: source.Path, Session: child})
	}
	return found
}

// History reads a session from OpenCode's database, in which a message has a row and so has each of its parts.
func (Adapter) History(source agent.HistorySource) iter.Seq2[agent.Entry, error] {
	return func(yield func(agent.Entry, error) bool) {
		db := &database{path: source.Path}
		defer db.close()
		named := func(err error) error { return fmt.Errorf("cannot read %s: %w", source.Path, err) }
		parts, partsErr := db.rowsOf("part", source.Session)
		messages, messagesErr := db.rowsOf("message", source.Session)
		err := cmp.Or(partsErr, messagesErr)
		if err == nil && len(parts.left) == 0 {
			err = errors.New("it has nothing of the session " + source.Session)
		}
		if err != nil && !yield(agent.Entry{}, named(err)) {
			return
		}
		h := history{source: source, rows: messages, messages: map[string]message{}}
		for len(parts.left) > 0 {
			part, err := parts.next()
			if err != nil && !yield(agent.Entry{}, named(err)) {
				return
			}
			entries, err := h.read(part)
			if err != nil && !yield(agent.Entry{}, err) {
				return
			}
			for _, entry := range slices.Backward(entries) {
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}

type history struct {
	source agent.HistorySource
	// messages has the rows that have been read so far, by id.
	rows     *sessionRows
	messages map[string]message
}

// message has the time of its creation, which unlike that of its parts is kept in a fork.
type message struct {
	byUser, isSummary bool
	dir               string
	created           time.Time
}

func (h history) messageOf(part stored) message {
	for len(h.rows.left) > 0 {
		if _, known := h.messages[part.message]; known {
			break
		}
		row, _ := h.rows.next() // Without its message, a part is still an entry.
		m := message{
			byUser: row.data.Get("role").Text() == "user", isSummary: row.data.Get("summary").Bool(),
			dir: strings.Clone(row.data.Get("path", "cwd").Text()),
		}
		if created := row.data.Get("time", "created").Int(); created != nil {
			m.created = time.UnixMilli(int64(*created)).UTC()
		}
		h.messages[strings.Clone(row.id)] = m
	}
	return h.messages[part.message]
}

func (h history) read(part stored) (entries []agent.Entry, err error) {
	switch part.data.Get("type").Text() {
	case "text":
		entries = h.text(part)
	case "tool":
		entries, err = h.call(part)
	}
	for i := range entries {
		entries[i].Time = h.messageOf(part).created
	}
	return entries, err
}

func (h history) text(part stored) []agent.Entry {
	if h.source.Skips(part.data.Get("text")) {
		return nil
	}
	text := part.data.Get("text").Text()
	switch m := h.messageOf(part); {
	case m.isSummary:
		return agent.Message(agent.Summary, text)
	case !m.byUser:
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

func (h history) call(part stored) ([]agent.Entry, error) {
	state := part.data.Get("state").Object()
	input, metadata := state.Get("input"), state.Get("metadata").Object()
	// While a command runs, only the metadata has its output.
	output := cmp.Or(state.Get("output"), state.Get("error"), metadata.Get("output"))
	sources := []rawjson.Value{input, output, metadata.Get("filepath"), metadata.Get("files")}
	file := h.savedFile(metadata)
	if file == "" && h.source.Skips(sources...) {
		return nil, nil
	}
	entry := agent.Entry{ID: part.data.Get("callID").Text(), Tool: part.data.Get("tool").Text(), Dir: h.messageOf(part).dir}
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
	case entry.Kind == agent.ShellCall || agent.HasAnyPrefix(problem, rejectedPrefix, "The user has specified a rule"):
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
