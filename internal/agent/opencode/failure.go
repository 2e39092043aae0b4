package opencode

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// turnError is why a turn failed, after OpenCode's own retries.
type turnError struct {
	Name string
	Data struct {
		Message         string
		StatusCode      int
		IsRetryable     bool
		ResponseBody    string
		ResponseHeaders map[string]string
	}
}

func (e turnError) failed(now time.Time) protocol.Event {
	failed := event.Failed(e.classify(), cmp.Or(e.Data.Message, e.Name))
	if failed.Reason == protocol.Limit {
		failed.Until = e.limitEnd(now)
	}
	return failed
}

func (e turnError) classify() protocol.Reason {
	switch class := agent.ClassifyStatus(e.Data.StatusCode); {
	case e.Name == "ContextOverflowError", class == protocol.TooLong:
		return protocol.TooLong
	case e.Name == "ProviderAuthError", class == protocol.Credentials,
		mentions(e.Data.Message+e.Data.ResponseBody, "insufficient_quota", "credit balance is too low"):
		return protocol.Credentials
	case class != "":
		return class
	case e.Data.IsRetryable, e.Data.StatusCode == 0 && mentions(e.Data.Message, "timed out", "connection", "unable to connect", "overloaded"):
		return protocol.Server
	}
	return ""
}

// limitEnd returns the end of the limit, or zero if the provider does not give it.
func (e turnError) limitEnd(now time.Time) time.Time {
	type body struct {
		Error struct {
			ResetsAt int64 `json:"resets_at"`
		}
	}
	if at := agent.Lenient[body]([]byte(e.Data.ResponseBody)).Error.ResetsAt; at > 0 {
		return time.Unix(at, 0).UTC()
	}
	after := e.Data.ResponseHeaders["retry-after"]
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		return now.Add(time.Duration(seconds) * time.Second)
	}
	at, _ := http.ParseTime(after) // zero if it is no date
	return at
}

// retrying reports a long wait before OpenCode's own retry. Only the message shows its cause.
func retrying(message string, until time.Time) protocol.Event {
	failed := event.FailedAndRetrying(protocol.Server, message)
	failed.Until = until
	if mentions(message, "limit", "too many requests", "quota", "usage") {
		failed.Reason = protocol.Limit
	}
	return failed
}

func mentions(message string, phrases ...string) bool {
	return text.ContainsAny(strings.ToLower(message), phrases...)
}
