package agent

import (
	"encoding/json"
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reanchor/internal/store/event"
	"reanchor/internal/text/lazyjson"
	"reanchor/protocol"
)

// NoTranscript is the TranscriptReader of an agent that reports everything through its hooks.
type NoTranscript struct{}

func (NoTranscript) ParseTranscriptLine([]byte) []protocol.Event { return nil }
func (NoTranscript) ContextUsage(string) Usage                   { return Usage{} }

// Unmarshal is lazyjson.Decode, but skips a field of an unexpected type. If a release of an agent
// changes one field, the others are still read.
func Unmarshal[T any](data []byte, into *T) error {
	err := lazyjson.Decode(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return nil
	}
	return err
}

// Lenient parses JSON and ignores all errors. Whatever is missing or of another type stays zero.
func Lenient[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// LenientOnce is Lenient through lazyjson, for the few values that every tool call's hook reads. Lenient is faster
// for many long values, such as a transcript's rows.
func LenientOnce[T any](data []byte) (value T) {
	_ = lazyjson.Decode(data, &value)
	return value
}

// JSONLine encodes a value that cannot fail to encode, and adds a newline.
func JSONLine(value any) []byte {
	encoded, _ := json.Marshal(value)
	return append(encoded, '\n')
}

func JSONLineUnlessZero[T comparable](value T) []byte {
	var zero T
	if value == zero {
		return nil
	}
	return JSONLine(value)
}

// QuoteJSON returns s as a JSON string, which TOML and JavaScript can also read.
func QuoteJSON(s string) string { return strings.TrimSuffix(string(JSONLine(s)), "\n") }

// ShellQuote quotes words for the user's shell. It puts backslashes outside the quotes, where fish
// reads them as the POSIX shells do.
func ShellQuote(words ...string) string {
	escape := strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`)
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + escape.Replace(word) + "'"
	}
	return strings.Join(quoted, " ")
}

// Getenv returns the last value of a variable in env, which is the one that a program sees.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func AbsPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Between returns the text after the first opening, up to the next closing or the end of s.
func Between(s, opening, closing string) string {
	_, rest, _ := strings.Cut(s, opening)
	inside, _, _ := strings.Cut(rest, closing)
	return inside
}

// WithOwnPrefix marks text that the agent will submit as a prompt, so that it is not taken for the person's.
func WithOwnPrefix(text string) string {
	return OwnPrefix + " " + strings.TrimPrefix(text, OwnPrefix+" ")
}

// ClassifyStatus returns the class of failure that a provider's HTTP status indicates, or "".
func ClassifyStatus(status int) protocol.Reason {
	switch {
	case status >= http.StatusInternalServerError:
		return protocol.Server
	case status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden:
		return protocol.Credentials
	case status == http.StatusTooManyRequests:
		return protocol.Limit
	case status == http.StatusRequestEntityTooLarge:
		return protocol.TooLong
	}
	return ""
}

// SessionEvents converts a SessionStart hook of Claude Code or Codex. The first event is SessionStarted.
func SessionEvents(transcript, source string) []protocol.Event {
	started := event.SessionStarted(transcript)
	switch source {
	case "compact":
		return event.List(started, event.Reset(protocol.Compaction))
	case "resume", "clear", "fork": // The reasons have the same names.
		return event.List(started, event.Reset(protocol.Reason(source)))
	}
	return event.List(started)
}

// FileEvents returns the event for a tool's path, or none if the path is empty.
func FileEvents(newEvent func(path string) protocol.Event, dir, path string) []protocol.Event {
	if path == "" {
		return nil
	}
	return event.List(newEvent(AbsPath(dir, path)))
}

// TodoList returns the events that replace the agent's to-do list.
func TodoList[T any](items []T, describe func(T) (text, status string)) []protocol.Event {
	events := event.List(event.Of(protocol.ItemsCleared))
	for i, item := range items {
		text, status := describe(item)
		events = append(events, event.ItemSet(strconv.Itoa(i+1), text, status))
	}
	return events
}
