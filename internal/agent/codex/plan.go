package codex

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"reanchor/internal/text/textfile"
)

// CarriedPlan looks for the copy of the plan that Codex has just saved for the new thread. Its hooks do not tell
// that choice from /clear.
func (Adapter) CarriedPlan(previous string) string {
	const justNow = time.Minute
	plan := lastPlan(previous)
	if plan == "" {
		return ""
	}
	// A rollout is HOME/sessions/YEAR/MONTH/DAY/NAME.
	attachments := filepath.Join(previous, "..", "..", "..", "..", "..", "attachments")
	entries, _ := os.ReadDir(attachments) // After an error, use what was read.
	for _, entry := range entries {
		path := filepath.Join(attachments, entry.Name(), "approved-plan.md")
		if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()) > justNow {
			continue
		}
		if saved, _ := textfile.Read(path, maxLookup); strings.TrimSpace(saved) == strings.TrimSpace(plan) {
			return plan
		}
	}
	return ""
}
