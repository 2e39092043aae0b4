package gemini

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

// Gemini's own exit statuses.
const (
	exitNoLogin  = 41
	exitMaxTurns = 53
)

const maxReport = 64 << 20

// earlyEnd returns why the turn ended, unless the model finished its answer. A headless Gemini records no cause,
// and reports success.
func earlyEnd(transcript string) (end protocol.Event, endedEarly bool) {
	for r := range lastRows(transcript) {
		if end, found := r.earlyEnd(); found {
			return end, true
		}
		// A row without a model is a copy made by a compaction, not a new answer.
		if r.Type == "gemini" && len(r.ToolCalls) == 0 && r.Model != "" {
			break
		}
		if r.Type != "gemini" && r.Type != "user" {
			continue
		}
		// In the first turn of a resumed screen, the transcript does not get the error.
		if message := errorReportSince(os.TempDir(), r.Time); message != "" && !r.Time.IsZero() {
			return failure("[API Error: "+message+"]", time.Now()), true
		}
		// Past half of the window, Gemini has tried to compact.
		if use := (Adapter{}).ContextUsage(transcript); use.Tokens > use.Window {
			return event.Failed(protocol.TooLong, "the context is full, and Gemini cannot compact it"), true
		}
		return event.Failed("", "Gemini ended the turn before the model had answered"), true
	}
	return end, false
}

// failure classifies an error by its message, which includes the API's response.
func failure(message string, at time.Time) protocol.Event {
	failed := event.Failed("", message)
	matches := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(message) }
	const code = `(code\\?": ?|status:? )`
	switch {
	case matches(`exceeds the maximum number of tokens|payload size exceeds`):
		failed.Reason = protocol.TooLong
	case matches(code + `429|RESOURCE_EXHAUSTED|quota|exhausted your|rate limit|usage limit`):
		failed.Reason = protocol.Limit
		stated := regexp.MustCompile(`(?:reset after|retry in|retry after) ((?:[\d.]+(?:h|ms|m|s))+)`).FindStringSubmatch(message)
		if stated != nil {
			if wait, err := time.ParseDuration(stated[1]); err == nil {
				failed.Until = at.Add(wait)
			}
		}
	case matches(code + `40[13]|API.key|UNAUTHENTICATED|PERMISSION_DENIED|invalid_grant`):
		failed.Reason = protocol.Credentials
	case matches(code + `5\d\d|UNAVAILABLE|overloaded|fetch failed|ECONN|ETIMEDOUT|ENOTFOUND|socket hang up`):
		failed.Reason = protocol.Server
	}
	return failed
}

func (Adapter) Close(exit agent.Exit) ([]protocol.Event, error) {
	return exitFailure(exit), syncOverlay(agent.Getenv(exit.Env, homeVariable))
}

// exitFailure finds out why a headless Gemini failed, which fires no hook. Gemini exits with 1 or the low byte of
// the HTTP status, and leaves a report in the temporary directory.
func exitFailure(exit agent.Exit) []protocol.Event {
	byStatus := map[int]protocol.Reason{
		exitNoLogin: protocol.Credentials, 401 & 0xff: protocol.Credentials, 403 & 0xff: protocol.Credentials,
		exitMaxTurns: protocol.Capped, 429 & 0xff: protocol.Limit,
		500 & 0xff: protocol.Server, 502 & 0xff: protocol.Server, 503 & 0xff: protocol.Server, 504 & 0xff: protocol.Server,
	}
	reason := byStatus[exit.Status]
	if reason == "" && !slices.Contains([]int{1, 400 & 0xff, 404 & 0xff}, exit.Status) {
		return nil
	}
	message := errorReportSince(cmp.Or(agent.Getenv(exit.Env, "TMPDIR"), "/tmp"), time.Time{})
	if reason == "" && message == "" {
		return nil
	}
	failed := failure(cmp.Or(message, fmt.Sprintf("Gemini exited with status %d", exit.Status)), time.Now())
	failed.Reason = cmp.Or(reason, failed.Reason)
	return event.List(failed)
}

// errorReportSince returns the message of the newest error report, if it is from the last few seconds and not before since.
func errorReportSince(dir string, since time.Time) string {
	const justNow = 10 * time.Second
	entries, _ := os.ReadDir(dir) // After an error, use what was read.
	for _, entry := range slices.Backward(entries) {
		if !strings.HasPrefix(entry.Name(), "gemini-client-error-Turn.run-") {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) > justNow || info.ModTime().Before(since.Add(-fileTimeSlack)) {
			break
		}
		report, _ := textfile.ReadBytes(filepath.Join(dir, entry.Name()), maxReport) // Without it, the status is enough.
		return agent.Lenient[struct{ Error struct{ Message string } }](report).Error.Message
	}
	return ""
}
