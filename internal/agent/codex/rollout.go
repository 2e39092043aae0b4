package codex

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

// maxLookup limits each read of a rollout. The first line, with the model's instructions, is about 20 kB.
const maxLookup = 1 << 20

// maxTurnLookup bounds the search for the start of a turn, back from a rollout's end.
const maxTurnLookup = 32 * maxLookup

// record is one line of a rollout.
type record struct {
	Timestamp string
	Payload   struct {
		Type string
		// Fields of an event.
		Item    item
		Goal    goal
		Reason  string
		Message string
		Error   *turnError
		Info    tokenCount
		// Fields of a message or tool result.
		Role    string
		Content content
		Call    string `json:"call_id"`
		Output  json.RawMessage
	}
}

func (r record) time() time.Time {
	at, _ := time.Parse(time.RFC3339, r.Timestamp)
	return at
}

// item is a finished step of a turn.
type item struct {
	Type, ID, Status, Source, Text string

	Content content
	Output  string `json:"aggregated_output"`
	Exit    *int   `json:"exit_code"`
	Changes map[string]struct {
		MovedTo string `json:"move_path"`
	}
}

func (i item) events() []protocol.Event {
	switch i.Type {
	case "CommandExecution":
		if i.Source != "user_shell" { // That is a !command that the person ran.
			return event.List(i.commandEnded())
		}
	case "FileChange":
		if i.Status == "completed" {
			return i.edits()
		}
	}
	return nil
}

func (i item) commandEnded() protocol.Event {
	ended := event.CommandEnded(i.ID, i.Output)
	switch {
	case i.Status == "declined":
		ended.Reason = protocol.Refused
	case i.Exit != nil && *i.Exit < 0: // Codex killed it.
		ended.Reason = protocol.Interrupted
	default:
		ended.Exit = i.Exit
	}
	return ended
}

// edits covers a patch that was sent as a shell command, after which no hook runs.
func (i item) edits() []protocol.Event {
	var events []protocol.Event
	for _, path := range slices.Sorted(maps.Keys(i.Changes)) {
		events = append(events, event.FileEdited(path))
		if moved := i.Changes[path].MovedTo; moved != "" {
			events = append(events, event.FileEdited(moved))
		}
	}
	return events
}

type content []struct {
	Text      string
	Encrypted string `json:"encrypted_content"`
}

func (c content) text() string {
	var text strings.Builder
	for _, part := range c {
		text.WriteString(part.Text)
	}
	return text.String()
}

// tokenCount is the session's use of tokens after a request.
type tokenCount struct {
	Total  tokenUse `json:"total_token_usage"`
	Last   tokenUse `json:"last_token_usage"`
	Window int64    `json:"model_context_window"`
}

type tokenUse struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_input_tokens"` // a part of Input
	Output int64 `json:"output_tokens"`
	Tokens int64 `json:"total_tokens"`
}

// measured uses the session's total as the request's id, because Codex repeats a count whenever its rate limits
// change.
func (c tokenCount) measured(at time.Time) []protocol.Event {
	if c.Last.Tokens == 0 {
		return nil
	}
	spent := max(0, c.Last.Input-c.Last.Cached) + c.Last.Output
	used := protocol.Tokens{Context: c.Last.Tokens, Window: compactionPoint(c.Window), Spent: spent}
	return event.List(event.At(at, event.Measured(strconv.FormatInt(c.Total.Tokens, 10), used)))
}

// origin is part of a rollout's first line. A fork or rewind starts a new file, which continues from the first End
// bytes of another.
type origin struct {
	ForkedFrom string `json:"forked_from_id"`
	Base       struct {
		Rollout string `json:"thread_id"`
		End     int64  `json:"end_byte_offset"`
	} `json:"history_base"`
}

func readOrigin(path string) origin {
	for line := range linesAt(path, 0, io.SeekStart) {
		return agent.Lenient[struct{ Payload origin }](line).Payload
	}
	return origin{}
}

// droppedPrompts returns, for each earlier rollout, the id of its first prompt that the rollout at path discarded.
func (o origin) droppedPrompts(path, session string) []string {
	name := filepath.Base(path)
	var earlier string
	switch {
	case isThreadID(o.Base.Rollout):
		earlier = o.Base.Rollout
	case isThreadID(session) && strings.Contains(name, session+"_"): // It was rewound to the very start.
		earlier = session + "*"
	default:
		return nil
	}
	sessions := filepath.Join(path, "..", "..", "..", "..") // rollouts are filed by year, month and day
	rollouts, _ := fs.Glob(os.DirFS(sessions), "*/*/*/rollout-*"+earlier+".jsonl")
	var ids []string
	for _, rollout := range rollouts {
		if filepath.Base(rollout) == name {
			continue
		}
		for line := range linesAt(filepath.Join(sessions, rollout), o.Base.End, io.SeekStart) {
			if step := agent.Lenient[record](line).Payload.Item; step.Type == "UserMessage" {
				ids = append(ids, step.ID)
				break
			}
		}
	}
	return ids
}

// lastPlan returns the plan that was proposed since the person's last message, if there is one.
func lastPlan(path string) string {
	var plan string
	for line := range linesAt(path, -maxLookup, io.SeekEnd) {
		if !bytes.Contains(line, []byte(`"item_completed"`)) {
			continue
		}
		switch step := agent.Lenient[record](line).Payload.Item; step.Type {
		case "Plan":
			plan = step.Text
		case "UserMessage":
			plan = ""
		}
	}
	return plan
}

// linesAt yields the whole lines in maxLookup bytes from an offset, or nothing if the file cannot be read.
func linesAt(path string, offset int64, whence int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		file, err := textfile.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		_, _ = file.Seek(offset, whence) // An offset before the start leaves the file at its start.
		lines(io.LimitReader(file, maxLookup))(yield)
	}
}

// lines yields the complete lines of r, up to its first error.
func lines(r io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		buffered := bufio.NewReader(r)
		for {
			line, err := buffered.ReadBytes('\n')
			if err != nil || !yield(line) {
				return
			}
		}
	}
}

// turnSettings decide whether a person is asked, which the hook's payload does not show.
type turnSettings struct {
	Reviewer      string                `json:"approvals_reviewer"`
	Collaboration struct{ Mode string } `json:"collaboration_mode"`
}

func currentTurn(path string) turnSettings {
	// The reads overlap, so that a line which one of them cuts is whole in the next.
	for back := int64(maxLookup); back <= maxTurnLookup; back += maxLookup / 2 {
		var last []byte
		for line := range linesAt(path, -back, io.SeekEnd) {
			if hasType(line, `"type":"turn_context"`) {
				last = line
			}
		}
		if last != nil {
			return agent.Lenient[struct{ Payload turnSettings }](last).Payload
		}
	}
	return turnSettings{}
}
