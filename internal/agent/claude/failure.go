package claude

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

func turnFailed(p payload) []protocol.Event {
	if p.AgentID != "" {
		return nil // The subagent's parent gets the error and continues.
	}
	return event.List(failure(p.Error, p.LastMessage, time.Now()))
}

// failure converts Claude Code's error code, and the message that it showed at the given time.
func failure(code, message string, at time.Time) protocol.Event {
	failed := event.Failed(classify(code, message), message)
	if failed.Reason == protocol.Limit {
		failed.Until = timeAfter("resets ", message, at)
	}
	return failed
}

func classify(code, message string) protocol.Reason {
	switch code {
	case "rate_limit":
		return protocol.Limit
	case "server_error", "overloaded":
		return protocol.Server
	case "authentication_failed", "oauth_org_not_allowed", "account_on_hold", "verification_required",
		"billing_error", "cloud_credential_error":
		return protocol.Credentials
	}
	switch {
	case startsWithAny(message, "Prompt is too long", "Request too large", "Autocompact is thrashing"):
		return protocol.TooLong
	case startsWithAny(message, "API Error: 5", "API Error: Connection", "Request timed out"):
		return protocol.Server
	}
	return ""
}

// noticeRow parses the row that follows a failure and says whether Claude Code will retry by itself.
func noticeRow(r row) []protocol.Event {
	switch notice := r.Content.text; {
	case startsWithAny(notice, "Usage limit reached") && strings.Contains(notice, "continuing automatically"):
		failed := event.FailedAndRetrying(protocol.Limit, notice)
		failed.Until = timeAfter("continuing automatically at ", notice, r.time())
		return event.List(failed)
	case startsWithAny(notice, "Goal still active") && strings.Contains(notice, "retrying in "):
		return event.List(event.FailedAndRetrying(protocol.Server, notice))
	case startsWithAny(notice, "Automatic continue cancelled"):
		return event.List(event.Of(protocol.TurnInterrupted))
	}
	return nil
}

// maxAutomaticWait is the longest usage limit that Claude Code waits out without asking.
const maxAutomaticWait = 24 * time.Hour

// limitMenu infers the menu that a longer limit opens on the screen. No hook or row reports it.
func limitMenu(r row, failed protocol.Event) []protocol.Event {
	if r.Entrypoint != "cli" || r.time().IsZero() || failed.Until.Sub(r.time()) <= maxAutomaticWait {
		return nil
	}
	return event.List(event.DialogOpened("", "usage_limit", failed.Text))
}

// pastTolerance is how far in the past a stated time may be and still mean today. The time has no seconds.
const pastTolerance = 10 * time.Minute

// timeAfter parses the time that follows lead in message, such as "11:55am (UTC)" or "Jan 2, 3pm (Asia/Tokyo)",
// and returns its next occurrence. It returns zero if there is none.
func timeAfter(lead, message string, now time.Time) time.Time {
	_, stated, found := strings.Cut(message, lead)
	if !found || now.IsZero() {
		return time.Time{}
	}
	stated, _, _ = strings.Cut(stated, "·")
	stated, zoneName, zoned := strings.Cut(stated, "(")
	zone := time.Local
	if zoned {
		zoneName, _, _ = strings.Cut(zoneName, ")")
		var err error
		zone, err = time.LoadLocation(zoneName)
		if err != nil {
			return time.Time{}
		}
	}
	stated, now = strings.TrimSpace(strings.Replace(stated, " at ", ", ", 1)), now.In(zone)
	for _, date := range []string{"", "Jan 2, ", "Jan 2, 2006, "} {
		for _, clock := range []string{"3pm", "3:04pm", "15:04"} {
			if t, err := time.ParseInLocation(date+clock, stated, zone); err == nil {
				return nextOccurrence(t, date != "", now).UTC()
			}
		}
	}
	return time.Time{}
}

// nextOccurrence fills in the missing year of t, or its whole date if it is not dated.
func nextOccurrence(t time.Time, dated bool, now time.Time) time.Time {
	if t.Year() != 0 {
		return t
	}
	for ahead := -1; ; ahead++ {
		year, month, day := now.Year(), now.Month(), now.Day()+ahead
		if dated {
			year, month, day = now.Year()+ahead, t.Month(), t.Day()
		}
		if at := time.Date(year, month, day, t.Hour(), t.Minute(), 0, 0, now.Location()); now.Sub(at) < pastTolerance {
			return at
		}
	}
}

// budgetExceeded returns a failure if the ending process used up its --max-budget-usd. No row says so directly:
// one row gives the budget, and each process ends with a row of the session's total cost.
func budgetExceeded(transcript string) []protocol.Event {
	if !bytes.Contains(readEnd(transcript), []byte(`"budget_usd"`)) {
		return nil
	}
	file, err := textfile.Open(transcript)
	if err != nil {
		return nil
	}
	defer file.Close()
	var budget, costBefore float64
	var events []protocol.Event
	_, _ = textfile.Lines(file, maxEnd, func(line []byte) error { // After an error, use what was read.
		if !bytes.Contains(line, []byte(`"budget_usd"`)) && !bytes.Contains(line, []byte(`"cost-state"`)) {
			return nil
		}
		switch r := agent.Lenient[row](line); {
		case r.Attachment.Type == "budget_usd":
			budget, events = r.Attachment.Budget, nil
		case r.Type == "cost-state":
			events = nil
			if budget > 0 && r.Cost-costBefore >= budget {
				events = event.List(event.Failed(protocol.Capped, fmt.Sprintf("Exceeded USD budget (%g)", budget)))
			}
			budget, costBefore = 0, r.Cost
		}
		return nil
	})
	return events
}
