package memory

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"reanchor/internal/text/redact"
)

const (
	day = 24 * time.Hour
	// lifetime is how long a confirmation lasts.
	lifetime = 28 * day

	maxText  = 500
	maxGlobs = 16
	maxGlob  = 200
	// maxBraces bounds the matching, which tries every combination of alternatives.
	maxBraces = 2
)

// Status is where a fact stands.
type Status string

// Only a current fact reaches a brief.
const (
	Current     Status = "current"
	Unconfirmed Status = "unconfirmed" // its lines stand, but it has no recent confirmation
	Stale       Status = "stale"       // its lines are changed or gone
	Invalid     Status = "invalid"     // it cannot be read
)

// Fact is one thing to remember.
type Fact struct {
	ID        string   `json:"id"`
	Text      string   `json:"text"`
	Cite      Cite     `json:"cite,omitzero"`
	Match     []string `json:"match,omitempty"`
	Confirmed string   `json:"confirmed,omitempty"`
	Personal  bool     `json:"personal"`
	Status    Status   `json:"status"`
	// Why explains any status but Current.
	Why string `json:"why,omitempty"`

	digest string
}

// idOf goes by the words alone, so that a fact has the same id on every branch and none is stored.
func idOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:8] }

func oneLine(text string) string { return strings.Join(strings.Fields(redact.Plain(text)), " ") }

func (f Fact) validate() error {
	switch {
	case f.Text == "":
		return errors.New("the fact has no text")
	case len(f.Text) > maxText:
		return fmt.Errorf("the text has %d bytes, and the limit is %d; shorten it", len(f.Text), maxText)
	case len(f.Match) > maxGlobs:
		return fmt.Errorf("a fact takes at most %d globs", maxGlobs)
	}
	for _, glob := range f.Match {
		if len(glob) > maxGlob || strings.Count(glob, "{") > maxBraces {
			return fmt.Errorf("a glob takes at most %d bytes and %d pairs of braces", maxGlob, maxBraces)
		}
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a glob; write one such as 'billing/**' or '*.sql'", glob)
		}
	}
	return nil
}

// whyUnconfirmed says why the confirmation does not count, if it does not.
func (f Fact) whyUnconfirmed(now time.Time) string {
	confirmed, err := time.Parse(time.DateOnly, f.Confirmed)
	switch age := now.UTC().Truncate(day).Sub(confirmed); {
	case f.Confirmed == "" || f.digest == "":
		return "never confirmed"
	case err != nil:
		return fmt.Sprintf("the date %q is not YYYY-MM-DD", f.Confirmed)
	case age < -day: // a date typed east of Greenwich may be tomorrow's
		return "its date is in the future"
	case age > lifetime:
		return "not confirmed within 28 days"
	}
	return ""
}

// matchesFile reads a glob as .gitignore does: without a slash it applies at any depth, and a
// directory stands for all that is in it.
func (f Fact) matchesFile(file string) bool {
	return slices.ContainsFunc(f.Match, func(glob string) bool {
		glob = strings.TrimSuffix(glob, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(path.Clean(glob), "/")
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
	})
}
