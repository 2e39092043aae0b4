package memory

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const (
	day      = 24 * time.Hour
	lifetime = 28 * day // of a confirmation

	maxText  = 500
	maxGlobs = 16
	maxGlob  = 200
	// maxBraces bounds the matching, which tries every combination of alternatives.
	maxBraces = 2
)

type Status string

// Only a current fact reaches a brief.
const (
	Current     Status = "current"
	Unconfirmed Status = "unconfirmed" // its lines are unchanged, but it has no recent confirmation
	Stale       Status = "stale"       // its lines are changed or gone
	Invalid     Status = "invalid"     // it cannot be read
)

type Fact struct {
	ID        string   `json:"id"`
	Text      string   `json:"text"`
	Cite      Cite     `json:"cite,omitzero"`
	Match     []string `json:"match,omitempty"`
	Confirmed string   `json:"confirmed,omitempty"`
	Personal  bool     `json:"personal"`
	Status    Status   `json:"status"`
	Why       string   `json:"why,omitempty"` // explains any status but Current

	digest string
}

// idOf depends only on the text, so a fact has the same ID on every branch and none is stored.
func idOf(words string) string { return text.Digest(words)[:8] }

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

// whyUnconfirmed returns why the confirmation does not count, or "".
func (f Fact) whyUnconfirmed(now time.Time) string {
	confirmed, err := time.Parse(time.DateOnly, f.Confirmed)
	switch age := now.UTC().Truncate(day).Sub(confirmed); {
	case f.Confirmed == "" || f.digest == "":
		return "never confirmed"
	case err != nil:
		return fmt.Sprintf("the date %q is not YYYY-MM-DD", f.Confirmed)
	case age < -day: // A date written east of UTC may be tomorrow's.
		return "its date is in the future"
	case age > lifetime:
		return "not confirmed within 28 days"
	}
	return ""
}

// matchesFile matches a glob without a slash at any depth. A directory matches everything in it.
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

// codeSpan formats the details on one line. Go's quoting is valid YAML.
func (f Fact) codeSpan() string {
	quote := func(s string) string { return strings.ReplaceAll(strconv.Quote(s), "`", `\x60`) }
	span := "`{cite: " + quote(f.Cite.String())
	if len(f.Match) > 0 {
		span += ", match: [" + strings.Join(text.Map(f.Match, quote), ", ") + "]"
	}
	return span + ", confirmed: " + f.Confirmed + ", digest: " + f.digest + "}`"
}

const (
	maxCitedLines = 100
	maxCitedFile  = 2 << 20
	maxPath       = 1024
	maxRenames    = 5
)

// A Cite is a range of lines, counted from 1. Its path is relative to the repository's root.
type Cite struct {
	Path  string `json:"path"`
	First int    `json:"first"`
	Last  int    `json:"last"`
}

// ParseCite parses FILE:LINE or FILE:FIRST-LAST.
func ParseCite(s string) (Cite, error) {
	colon := strings.LastIndexByte(s, ':')
	lines := regexp.MustCompile(`^(\d{1,9})(?:[-–](\d{1,9}))?$`).FindStringSubmatch(s[colon+1:])
	if colon < 1 || colon > maxPath || lines == nil {
		return Cite{}, fmt.Errorf("the citation %q is not FILE:LINE or FILE:FIRST-LAST", text.Short(s, maxPath))
	}
	c := Cite{Path: filepath.Clean(s[:colon])}
	c.First, _ = strconv.Atoi(lines[1]) // The pattern allows only digits.
	c.Last, _ = strconv.Atoi(cmp.Or(lines[2], lines[1]))
	if c.First < 1 || c.Last < c.First || c.Last-c.First >= maxCitedLines {
		return Cite{}, fmt.Errorf("%s must cite 1 to %d lines, as FIRST-LAST with line numbers that start at 1", s, maxCitedLines)
	}
	return c, nil
}

func (c Cite) String() string {
	if c.First == c.Last {
		return fmt.Sprintf("%s:%d", c.Path, c.First)
	}
	return fmt.Sprintf("%s:%d-%d", c.Path, c.First, c.Last)
}

// A View is a command's output.
type View struct {
	Facts  []Fact `json:"facts"`
	File   string `json:"file,omitempty"` // where a fact was added
	Remark string `json:"-"`              // the last line of the text output
}

// Show returns a View of the facts, masked because anyone may have written them.
func Show(facts []Fact) View {
	masked := func(s string) string { return text.Short(redact.Text(redact.Line(s)), 2*maxText) }
	v := View{Facts: []Fact{}}
	for _, f := range facts {
		f.Text, f.Why, f.Cite.Path, f.Confirmed = masked(f.Text), masked(f.Why), masked(f.Cite.Path), masked(f.Confirmed)
		f.Match = text.Map(f.Match, masked)
		v.Facts = append(v.Facts, f)
	}
	return v
}

func (v View) Text(time.Time) string {
	var out strings.Builder
	for _, f := range v.Facts {
		var notes []string
		note := func(when bool, words string) {
			if when {
				notes = append(notes, words)
			}
		}
		note(f.Cite != Cite{}, f.Cite.String())
		note(len(f.Match) > 0, "for "+strings.Join(f.Match, " "))
		note(f.Personal, "personal")
		note(f.Status == Current, "confirmed "+f.Confirmed)
		note(f.Why != "", f.Why)
		fmt.Fprintf(&out, "%s  %-11s  %s\n%23s%s\n", f.ID, f.Status, f.Text, "", strings.Join(notes, "; "))
	}
	if v.Remark != "" {
		out.WriteString(redact.Line(v.Remark) + "\n")
	}
	return out.String()
}
