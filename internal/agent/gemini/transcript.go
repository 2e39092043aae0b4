package gemini

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

// row is a line of the transcript. A message is written again whenever it changes.
type row struct {
	ID        string    `json:"id"`
	Time      time.Time `json:"timestamp"`
	Type      string    `json:"type"`
	Content   content   `json:"content"`
	Model     string    `json:"model"`
	Tokens    struct{ Input, Output, Cached, Thoughts, Total int64 }
	ToolCalls []struct {
		Name, Status string
		Args         toolInput
	}
	// Set is how older versions record a changed conversation: with all of its messages.
	Set struct{ Messages []row } `json:"$set"`
	// Newer versions write a row for each added message, and then one of these two for the removed ones.
	Patch    struct{ RemoveIDs []string } `json:"$patch"`
	RewindTo string                       `json:"$rewindTo"`
}

// replacesMessages reports whether the rows before this one describe another context.
func (r row) replacesMessages() bool {
	return len(r.Set.Messages) > 0 || len(r.Patch.RemoveIDs) > 0 || r.RewindTo != ""
}

func (r row) followsSummary() bool {
	return r.Type == "gemini" && r.Content == summaryReply && r.Model == ""
}

// summary returns what the row shows about the summary that begins the conversation.
func (r row) summary() (protocol.Event, bool) {
	for i, m := range r.Set.Messages {
		if i > 0 && i <= 2 && m.followsSummary() {
			return summarized(r.Set.Messages[i-1].ID, string(r.Set.Messages[i-1].Content)), true
		}
	}
	switch {
	case r.followsSummary():
		// The summary's text is in the previous row, and also in the next request.
		return event.Summarized(r.ID, ""), true
	case r.Type == "user" && strings.HasSuffix(strings.TrimSpace(string(r.Content)), sessionContextEnd):
		// When Gemini shortens old tool results, it rewrites every message under a new id, starting with this one. A
		// compaction does not rewrite this one.
		return event.Summarized("", ""), true
	}
	return protocol.Event{}, false
}

// earlyEnd parses a message from the screen that says why a turn ended early.
func (r row) earlyEnd() (e protocol.Event, found bool) {
	message := string(r.Content)
	switch {
	case r.Type != "error" && r.Type != "info" && r.Type != "warning":
	case strings.HasPrefix(message, "[API Error"):
		return failure(message, r.Time), true
	case strings.HasPrefix(message, "Request cancelled"):
		return event.Of(protocol.TurnInterrupted), true
	case strings.Contains(message, "might exceed the context window limit"):
		return event.Failed(protocol.TooLong, message), true
	case strings.HasPrefix(message, "The session has reached the maximum number of turns"):
		return event.Failed(protocol.Capped, message), true
	}
	return e, false
}

// content is the text of a string, a part or a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[':
		for _, part := range agent.Lenient[[]content](data) {
			*c += part
		}
	case '{':
		*c = content(agent.Lenient[struct{ Text string }](data).Text)
	default:
		_ = json.Unmarshal(data, (*string)(c)) // Anything else has no text.
	}
	return nil
}

func (Adapter) ParseTranscriptLine(line []byte) (events []protocol.Event) {
	has := func(mark string) bool { return bytes.Contains(line, []byte(mark)) }
	changesHistory := has(`{"$set":`) || has(`{"$patch":`)
	onlyUsers := has(`"type":"user"`) && !has(`"type":"gemini"`)
	// These stand in for a tool result that Gemini has moved to a file, or cut short.
	if changesHistory && (has("<tool_output_masked>") || has("[Tool output collapsed from previous turn")) {
		events = event.List(event.Of(protocol.Trimmed))
	}
	if changesHistory && !has(summaryReply) || onlyUsers && !has(sessionContextEnd) {
		return events
	}
	r := agent.Lenient[row](line)
	if summary, found := r.summary(); found {
		return append(events, summary)
	}
	if end, found := r.earlyEnd(); found {
		events = append(events, end)
	}
	if r.Tokens.Total > 0 {
		spent := r.Tokens.Input - r.Tokens.Cached + r.Tokens.Output + r.Tokens.Thoughts
		events = append(events, event.Measured(r.ID, protocol.Tokens{Context: r.Tokens.Total, Window: usageOf(r).DefaultWindow(), Spent: spent}))
	}
	for _, call := range r.ToolCalls {
		// No hook follows a call that the person declines or another hook denies.
		if call.Name == shellTool && (call.Status == "cancelled" || call.Status == "error") {
			events = append(events, event.CommandEndedAs(protocol.Refused, callID(call.Name, call.Args), ""))
		}
	}
	for i := range events {
		events[i].Time = r.Time
	}
	return events
}

func (Adapter) ContextUsage(transcript string) agent.Usage {
	for r := range lastRows(transcript) {
		if r.Tokens.Total > 0 {
			return usageOf(r)
		}
		if r.replacesMessages() {
			break
		}
	}
	return agent.Usage{}
}

// lastRows yields the rows near the end of the transcript, newest first.
func lastRows(path string) iter.Seq[row] {
	const nearEnd = 1 << 20
	return func(yield func(row) bool) {
		for _, line := range slices.Backward(bytes.Split(textfile.ReadEnd(path, nearEnd), []byte("\n"))) {
			if !yield(agent.Lenient[row](line)) {
				return
			}
		}
	}
}
