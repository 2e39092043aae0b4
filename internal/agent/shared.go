package agent

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"reanchor/protocol"
)

// Getenv is the value that a program started with env sees: the last one given.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Unmarshal leaves out a field whose type is not the one expected, so that a release of an agent
// that changes one field does not cost the others.
func Unmarshal(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return nil
	}
	return err
}

// Lenient gives as much of a T as data holds.
func Lenient[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value) // what is missing or of another shape stays zero
	return value
}

// QuoteJSON is s as a string of JSON, which TOML and JavaScript read too.
func QuoteJSON(s string) string {
	quoted, _ := json.Marshal(s) // strings always encode
	return string(quoted)
}

// ClassifyStatus is the kind of failure that a provider's HTTP status stands for, if it tells.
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

// TodoList gives the events that replace the agent's to-do list. describe gives an item's text and status.
func TodoList[T any](items []T, describe func(T) (text, status string)) []protocol.Event {
	events := []protocol.Event{{Kind: protocol.ItemsCleared}}
	for i, item := range items {
		text, status := describe(item)
		events = append(events, protocol.Event{Kind: protocol.ItemSet, ID: strconv.Itoa(i + 1), Text: text, Name: status})
	}
	return events
}
