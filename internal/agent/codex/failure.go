package codex

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// turnError is why a turn failed, after Codex's own retries.
type turnError struct {
	Message string
	// Info is a code, or an object that holds an HTTP status under the code.
	Info json.RawMessage `json:"codex_error_info"`
}

func (e turnError) failed(at time.Time, zone *time.Location) protocol.Event {
	failed := event.At(at, event.Failed(e.classify(), e.Message))
	if failed.Reason == protocol.Limit {
		failed.Until = limitEnd(e.Message, at.In(zone))
	}
	return failed
}

func (e turnError) classify() protocol.Reason {
	switch code, status := e.code(); code {
	case "usage_limit_exceeded":
		return e.classifyUsageLimit()
	case "rate_limit_exceeded":
		return protocol.Limit
	case "context_window_exceeded":
		return protocol.TooLong
	case "session_budget_exceeded":
		return protocol.Capped
	case "unauthorized":
		return protocol.Credentials
	case "server_overloaded", "internal_server_error", "flex_unavailable":
		return protocol.Server
	case "http_connection_failed", "response_stream_connection_failed", "response_stream_disconnected",
		"response_too_many_failed_attempts":
		if status == 0 || status == http.StatusRequestTimeout { // The request got no answer.
			return protocol.Server
		}
		return agent.ClassifyStatus(status)
	}
	switch {
	case text.HasAnyPrefix(e.Message, "stream disconnected before completion", "request timed out"):
		return protocol.Server
	case text.HasAnyPrefix(e.Message, "Missing environment variable"): // the provider's key
		return protocol.Credentials
	case text.HasAnyPrefix(e.Message, "Error running remote compact task"):
		return protocol.TooLong
	}
	return ""
}

// classifyUsageLimit separates a limit that expires from those that need payment. They have the same code.
func (e turnError) classifyUsageLimit() protocol.Reason {
	switch {
	case text.HasAnyPrefix(e.Message, "Quota exceeded", "To use Codex with your ChatGPT plan", "Your workspace is out of credits"):
		return protocol.Credentials
	case text.HasAnyPrefix(e.Message, "You hit your spend cap"):
		return protocol.Capped
	}
	return protocol.Limit
}

func (e turnError) code() (code string, status int) {
	type detail struct {
		Status int `json:"http_status_code"`
	}
	for code, detail := range agent.Lenient[map[string]detail](e.Info) {
		return code, detail.Status
	}
	return agent.Lenient[string](e.Info), 0
}

// limitEnd parses the end of a limit from a message that was written at now, in now's time zone. It returns zero
// if the message does not give one.
func limitEnd(message string, now time.Time) time.Time {
	message = strings.ToLower(message)
	if _, wait, ok := strings.Cut(message, "try again in "); ok {
		wait, _, _ = strings.Cut(strings.Replace(wait, " second", "s ", 1), " ")
		if delay, err := time.ParseDuration(strings.TrimRight(wait, ".,")); err == nil {
			return now.Add(delay)
		}
	}
	stated := regexp.MustCompile(`try again at (?:(\w+ \d+)\w\w(, \d+) )?(\d+:\d\d [ap]m)`).FindStringSubmatch(message)
	if stated == nil {
		return time.Time{}
	}
	const dateLayout, clockLayout = "Jan 2, 2006", "3:04 pm"
	date, clock := stated[1]+stated[2], stated[3]
	if date == "" { // Use the day on which Codex wrote it, which may have just ended.
		date = now.Format(dateLayout)
		if before := now.Add(-time.Minute); before.Format(clockLayout) == clock {
			date = before.Format(dateLayout)
		}
	}
	minute, err := time.ParseInLocation(dateLayout+" "+clockLayout, date+" "+clock, now.Location())
	if err != nil {
		return time.Time{}
	}
	// When the clocks go back, an hour comes twice.
	if again := minute.Add(time.Hour); again.Format(clockLayout) == clock && !minute.Add(time.Minute).After(now) {
		minute = again
	}
	return minute.Add(time.Minute) // The message omits the seconds.
}
