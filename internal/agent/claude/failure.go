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
		return nil // its parent is told, and goes on
	}
	return event.List(failure(p.Error, p.LastMessage, time.Now()))
}

func failedRow(r row) protocol.Event {
	failed := failure(r.Error, r.Message.Content.text, r.time())
	if failed.Reason == protocol.Limit && r.Quota.ResetsAt > 0 {
		failed.Until = time.Unix(r.Quota.ResetsAt, 0).UTC()
	}
	return failed
}

// failure reads claude's code for an error, and the words in which it told of it at a time.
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

// noticeRow reads the line, after a failure's own row, on whether claude will try again by itself.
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

// maxAutomaticWait is the longest limit that claude waits out unasked.
const maxAutomaticWait = 24 * time.Hour

// limitMenu infers the menu that a distant limit opens on the screen, of which no hook or row tells.
func limitMenu(r row, failed protocol.Event) []protocol.Event {
	if r.Entrypoint != "cli" || r.time().IsZero() || failed.Until.Sub(r.time()) <= maxAutomaticWait {
		return nil
	}
	return event.List(event.DialogOpened("", "usage_limit", failed.Text))
}

// pastTolerance is how far behind a stated time may lie and still be today's: it is cut to the minute.
const pastTolerance = 10 * time.Minute

// timeAfter reads the time that follows lead in claude's message, such as "11:55am (UTC)" or
// "Jan 2, 3pm (Asia/Tokyo)", as its next occurrence from now. It is zero if there is none.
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

// nextOccurrence gives t the year, or else the whole date, that it lacks.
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

// budgetExceeded tells whether the process that is ending used up its --max-budget-usd. No row says so:
// one gives the budget, and each process closes with the session's cost so far.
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
	_, _ = textfile.Lines(file, maxEnd, func(line []byte) error { // what was read still counts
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
