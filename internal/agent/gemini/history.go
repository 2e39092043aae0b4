package gemini

import (
	"cmp"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/text/rawjson"
	"reanchor/internal/text/textfile"
)

func (Adapter) History(source agent.HistorySource) iter.Seq2[agent.Entry, error] {
	return func(yield func(agent.Entry, error) bool) {
		if wasDiscarded(source.Path) {
			return
		}
		project := projectDir(source.Path)
		root := strings.TrimSpace(string(textfile.ReadStart(filepath.Join(project, ".project_root"), 4<<10)))
		h := history{source: source, project: project, dir: root, seen: map[string]bool{}}
		agent.ReadRows(source, h.read)(yield)
	}
}

// Subagents lists PROJECT/chats/SESSION/SUBAGENT.jsonl.
func (Adapter) Subagents(source agent.HistorySource) (found []agent.HistorySource) {
	if !filepath.IsLocal(source.Session) {
		return nil
	}
	dir := filepath.Join(projectDir(source.Path), "chats", source.Session)
	names, _ := fs.Glob(os.DirFS(dir), "*.jsonl")
	for _, name := range names {
		found = append(found, agent.HistorySource{Path: filepath.Join(dir, name), Session: strings.TrimSuffix(name, ".jsonl")})
	}
	return found
}

// projectDir returns the directory in which Gemini keeps what belongs to a project.
func projectDir(transcript string) string {
	dir := filepath.Dir(transcript)
	if filepath.Base(dir) != "chats" {
		dir = filepath.Dir(dir)
	}
	return filepath.Dir(dir)
}

// wasDiscarded recognizes the file that Gemini names as it starts to resume a session, and deletes when it goes on in
// the old one. Both names end in the start of the session's id.
func wasDiscarded(path string) bool {
	name := filepath.Base(path)
	if _, err := os.Stat(path); err == nil || !strings.HasPrefix(name, "session-") {
		return false
	}
	others, _ := fs.Glob(os.DirFS(filepath.Dir(path)), "session-*"+name[strings.LastIndexByte(name, '-'):])
	return len(others) > 0
}

// history reads a transcript backwards.
type history struct {
	source       agent.HistorySource
	project, dir string
	// seen has the ids of the messages that have been read. The last version of a message is the whole one.
	seen map[string]bool
	// rewriting is set among the rows that Gemini writes when it changes the conversation, as at a compaction. They are
	// copies with new ids, all written at about the time rewritten.
	rewriting bool
	rewritten time.Time
	// precedesSummary is set when the next row to be read is a summary.
	precedesSummary bool
}

func (h *history) read(row rawjson.Object) ([]agent.Entry, error) {
	if row.Get("$patch", "removeIds") != "" || row.Get("$rewindTo") != "" {
		h.rewriting, h.rewritten = true, time.Time{}
	}
	if messages := row.Get("$set", "messages"); messages != "" {
		return h.summaryIn(messages), nil
	}
	id := row.Get("id").Text()
	if id == "" || h.seen[id] {
		return nil, nil
	}
	h.seen[strings.Clone(id)] = true
	entries, err := h.message(row)
	for i := range entries {
		entries[i].Time = row.Get("timestamp").Time()
	}
	return entries, err
}

func (h *history) message(row rawjson.Object) (entries []agent.Entry, err error) {
	body, isSummary := row.Get("content"), h.precedesSummary
	h.precedesSummary = isSummaryReply(row)
	switch {
	case isSummary:
		return summaryOf(body), nil
	case h.isCopy(row) || h.precedesSummary:
		return nil, nil
	case row.Get("type").Text() == "user":
		return h.prompt(body), nil
	case row.Get("type").Text() != "gemini":
		return nil, nil
	}
	if !h.source.Skips(body) {
		entries = agent.Message(agent.FromAgent, agent.BodyText(body))
	}
	for call := range row.Get("toolCalls").Items() {
		called, callErr := h.call(call.Object())
		entries, err = append(entries, called...), cmp.Or(err, callErr)
	}
	return entries, err
}

func isSummaryReply(row rawjson.Object) bool {
	return row.Get("type").Text() == "gemini" && row.Get("model") == "" && agent.BodyText(row.Get("content")) == summaryReply
}

func summaryOf(body rawjson.Value) []agent.Entry {
	text := agent.BodyText(body)
	if i := strings.LastIndex(text, sessionContextEnd); i >= 0 {
		text = text[i+len(sessionContextEnd):]
	}
	return []agent.Entry{{Kind: agent.Summary, Text: strings.TrimSpace(text)}}
}

// summaryIn reads how older versions record a changed conversation. Its other messages have rows of their own.
func (h *history) summaryIn(messages rawjson.Value) []agent.Entry {
	var previous rawjson.Object
	for message := range messages.Items() {
		row := message.Object()
		if id := previous.Get("id").Text(); isSummaryReply(row) && !h.seen[id] {
			h.seen[strings.Clone(id)] = true
			summary := summaryOf(previous.Get("content"))
			summary[0].Time = previous.Get("timestamp").Time()
			return summary
		}
		previous = row
	}
	return nil
}

func (h *history) isCopy(row rawjson.Object) bool {
	const longestRewrite = 250 * time.Millisecond
	if !h.rewriting {
		return false
	}
	at := row.Get("timestamp").Time()
	if h.rewritten.IsZero() {
		h.rewritten = at
	}
	h.rewriting = row.Get("model") == "" && h.rewritten.Sub(at) <= longestRewrite
	return h.rewriting
}

// prompt skips the results of calls, which have the user's role too.
func (h *history) prompt(body rawjson.Value) []agent.Entry {
	if strings.HasPrefix(string(body), `[{"functionResponse"`) || h.source.Skips(body) {
		return nil
	}
	text := agent.BodyText(body)
	if strings.HasSuffix(strings.TrimSpace(text), sessionContextEnd) {
		return nil
	}
	text = typedText(withoutHookContext(text))
	return agent.Message(agent.Prompter(strings.Contains("\n"+text, "\n"+agent.OwnPrefix)), text)
}

// withoutHookContext removes what hooks added to a prompt or a result, such as a brief.
func withoutHookContext(text string) string {
	for {
		before, added, found := strings.Cut(text, contextStart)
		_, after, closed := strings.Cut(added, contextEnd)
		if !found || !closed {
			return text
		}
		text = strings.TrimRight(before, "\n") + after
	}
}
