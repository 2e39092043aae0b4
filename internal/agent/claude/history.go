package claude

import (
	"cmp"
	"hash/maphash"
	"html"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"reanchor/internal/agent"
	"reanchor/internal/text/rawjson"
)

func (Adapter) History(source agent.HistorySource) iter.Seq2[agent.Entry, error] {
	return func(yield func(agent.Entry, error) bool) {
		h := history{
			source: source, results: map[string]toolResult{}, exits: map[string]*int{},
			leftQueue: map[uint64]int{}, seed: maphash.MakeSeed(),
		}
		agent.ReadRows(source, h.read)(yield)
	}
}

func (Adapter) Subagents(source agent.HistorySource) (found []agent.HistorySource) {
	dir := filepath.Join(strings.TrimSuffix(source.Path, ".jsonl"), "subagents")
	names, _ := doublestar.Glob(os.DirFS(dir), "**/agent-*.jsonl") // A workflow's agents are in directories of their own.
	for _, name := range names {
		id := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(name), "agent-"), ".jsonl")
		found = append(found, agent.HistorySource{Path: filepath.Join(dir, name), Session: id})
	}
	return found
}

func (Adapter) SessionOfCommand(env []string) string {
	return agent.Getenv(env, "CLAUDE_CODE_SESSION_ID")
}

// history reads a transcript backwards, so it keeps what later rows say about the rows that are still to be read.
type history struct {
	source agent.HistorySource
	// results and exits are by the id of a call. An exit is that of a background command.
	results map[string]toolResult
	exits   map[string]*int
	// leftQueue counts, by a hash of their text, the prompts that were submitted or taken back.
	leftQueue map[uint64]int
	seed      maphash.Seed
	// shellOutput is the output of a command that the person ran with "!".
	shellOutput string
	// hasSummary is set between a summary and its compact_boundary.
	hasSummary bool
}

func (h *history) read(row rawjson.Object) (entries []agent.Entry, err error) {
	switch row.Get("type").Text() {
	case "assistant":
		entries, err = h.reply(row)
	case "user":
		entries = h.userRow(row)
	case "attachment":
		if attached := row.Get("attachment"); attached.Get("type").Text() == "queued_command" {
			entries = h.submitted(agent.BodyText(attached.Get("prompt")), byMachine(attached.Object()) || row.Get("isSidechain").Bool())
		}
	case "queue-operation":
		entries = h.queueRow(row)
	case "system":
		if row.Get("subtype").Text() == "compact_boundary" {
			if !h.hasSummary {
				entries = []agent.Entry{{Kind: agent.Summary}}
			}
			h.hasSummary = false
		}
	}
	for i := range entries {
		if entries[i].Time.IsZero() {
			entries[i].Time = row.Get("timestamp").Time()
		}
	}
	return entries, err
}

func byMachine(fields rawjson.Object) bool {
	from := provenance{Meta: fields.Get("isMeta").Bool(), Source: fields.Get("promptSource").Text()}
	from.Origin.Kind = fields.Get("origin", "kind").Text()
	return from.byMachine()
}

// reply reads the model's messages and calls.
func (h *history) reply(row rawjson.Object) (entries []agent.Entry, err error) {
	message := row.Get("message").Object()
	// Claude Code writes errors and "No response requested." in the model's place.
	speaker := agent.FromAgent
	if message.Get("model").Text() == "<synthetic>" || row.Get("isApiErrorMessage").Bool() {
		speaker = agent.FromMachine
	}
	say := func(text rawjson.Value) {
		if !h.source.Skips(text) {
			entries = append(entries, agent.Message(speaker, text.Text())...)
		}
	}
	if body := message.Get("content"); body.IsString() {
		say(body)
	}
	for block := range message.Get("content").Items() {
		switch fields := block.Object(); fields.Get("type").Text() {
		case "text":
			say(fields.Get("text"))
		case "tool_use":
			called, callErr := h.call(fields, row.Get("cwd").Text())
			entries, err = append(entries, called...), cmp.Or(err, callErr)
		}
	}
	return entries, err
}

func (h *history) userRow(row rawjson.Object) []agent.Entry {
	body := row.Get("message", "content")
	if found, words := h.keepResults(row, body); found {
		return words
	}
	text := agent.BodyText(body)
	switch {
	case row.Get("isCompactSummary").Bool():
		h.hasSummary = true
		return []agent.Entry{{Kind: agent.Summary, Text: text}}
	case row.Get("isSidechain").Bool():
		return h.submitted(text, true)
	case row.Get("promptSource").Text() != "" && !startsWithAny(text, "<command-message>"):
		return h.submitted(text, byMachine(row)) // It was submitted, whatever it looks like.
	case startsWithAny(text, "<command-message>", "<command-name>"):
		// A command that begins with its name ran without the model, as /clear and /model do.
		return h.submitted(slashCommand(text), byMachine(row) || startsWithAny(text, "<command-name>"))
	case startsWithAny(text, "<bash-std"):
		h.shellOutput = joinLines(element(text, "bash-stdout"), element(text, "bash-stderr"))
		return nil
	case startsWithAny(text, "<bash-input>"):
		ran := agent.Entry{Kind: agent.ShellCall, ByPerson: true, Text: element(text, "bash-input"), Dir: row.Get("cwd").Text()}
		ran.Output, h.shellOutput = h.shellOutput, ""
		return []agent.Entry{ran}
	case startsWithAny(text, "<local-command-caveat>"):
		return nil
	}
	return h.submitted(text, byMachine(row) || startsWithAny(text, "<local-command-", "[Request interrupted by user"))
}

func (h *history) submitted(text string, machine bool) []agent.Entry {
	h.leftQueue[h.hash(text)]++
	return h.prompt(text, machine)
}

func (h *history) hash(prompt string) uint64 {
	return maphash.String(h.seed, strings.TrimSpace(prompt))
}

// queueRow reads a prompt that was sent while the agent worked. Older versions write no other row for one that
// joins the turn.
func (h *history) queueRow(row rawjson.Object) []agent.Entry {
	text := agent.BodyText(row.Get("content"))
	switch key := h.hash(text); row.Get("operation").Text() {
	case "popAll", "popOne":
		h.leftQueue[key]++
	case "enqueue":
		if h.leftQueue[key] == 0 {
			return h.prompt(text, false)
		}
		h.leftQueue[key]--
	}
	return nil
}

func (h *history) prompt(text string, machine bool) (entries []agent.Entry) {
	// The first three are how older versions announce the end of a background task.
	machine = machine || startsWithAny(text, "<agent-notification>", "<bash-notification>", `{"task_id":`) || isMachinePrompt(text)
	if !startsWithAny(text, notificationTag) {
		return agent.Message(agent.Prompter(machine), text)
	}
	for notification := range strings.SplitSeq(text, notificationTag) {
		entries = append(entries, h.notified(notification)...)
	}
	return entries
}

// notified reads the end of a background command or subagent.
func (h *history) notified(notification string) []agent.Entry {
	head, report, reports := strings.Cut(notification, "<result>")
	id, summary, status := element(head, "tool-use-id"), element(head, "summary"), element(head, "status")
	if !reports {
		if startsWithAny(summary, "Background command", "Background shell") && (status == "completed" || status == "failed") {
			h.exits[strings.Clone(cmp.Or(id, element(head, "task-id")))] = summaryExit(summary)
		}
		return agent.Message(agent.FromMachine, strings.TrimSpace(strings.ReplaceAll(notification, "</task-notification>", "")))
	}
	if end := strings.LastIndex(report, "</result>"); end >= 0 {
		report = report[:end]
	}
	entry := agent.Entry{Kind: agent.SubagentCall, ID: id, Tool: "Agent", Text: summary, Output: html.UnescapeString(report), Outcome: agent.Failed}
	if status == "completed" {
		entry.Outcome = agent.Succeeded
	}
	return []agent.Entry{entry}
}
