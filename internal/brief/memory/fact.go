package memory

import (
	"cmp"
	"crypto/sha256"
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

// codeSpan words the details on one line. Go's quoting is YAML's too.
func (f Fact) codeSpan() string {
	quote := func(s string) string { return strings.ReplaceAll(strconv.Quote(s), "`", `\x60`) }
	span := "`{cite: " + quote(f.Cite.String())
	if len(f.Match) > 0 {
		var globs []string
		for _, glob := range f.Match {
			globs = append(globs, quote(glob))
		}
		span += ", match: [" + strings.Join(globs, ", ") + "]"
	}
	return span + ", confirmed: " + f.Confirmed + ", digest: " + f.digest + "}`"
}

const (
	maxCitedLines = 100
	maxCitedFile  = 2 << 20
	maxPath       = 1024
	maxRenames    = 5
)

// Cite is a range of lines, counted from 1, in a file named from the repository's root.
type Cite struct {
	Path  string `json:"path"`
	First int    `json:"first"`
	Last  int    `json:"last"`
}

// ParseCite reads FILE:LINE or FILE:FIRST-LAST.
func ParseCite(s string) (Cite, error) {
	colon := strings.LastIndexByte(s, ':')
	lines := regexp.MustCompile(`^(\d{1,9})(?:[-–](\d{1,9}))?$`).FindStringSubmatch(s[colon+1:])
	if colon < 1 || colon > maxPath || lines == nil {
		return Cite{}, fmt.Errorf("the citation %q is not FILE:LINE or FILE:FIRST-LAST", text.Short(s, maxPath))
	}
	c := Cite{Path: filepath.Clean(s[:colon])}
	c.First, _ = strconv.Atoi(lines[1]) // they are digits
	c.Last, _ = strconv.Atoi(cmp.Or(lines[2], lines[1]))
	if c.First < 1 || c.Last < c.First || c.Last-c.First >= maxCitedLines {
		return Cite{}, fmt.Errorf("%s must cite from 1 to %d lines, counted from 1, in rising order", s, maxCitedLines)
	}
	return c, nil
}

func (c Cite) String() string {
	if c.First == c.Last {
		return fmt.Sprintf("%s:%d", c.Path, c.First)
	}
	return fmt.Sprintf("%s:%d-%d", c.Path, c.First, c.Last)
}

// View is facts as a command shows them.
type View struct {
	Facts []Fact `json:"facts"`
	// File is where a fact was added.
	File string `json:"file,omitempty"`
	// Remark is the last line for a person.
	Remark string `json:"-"`
}

// Show masks the facts, which may be anyone's words.
func Show(facts []Fact) View {
	masked := func(s string) string { return text.Short(redact.Text(redact.Line(s)), 2*maxText) }
	v := View{Facts: []Fact{}}
	for _, f := range facts {
		f.Text, f.Why, f.Cite.Path, f.Confirmed = masked(f.Text), masked(f.Why), masked(f.Cite.Path), masked(f.Confirmed)
		f.Match = slices.Clone(f.Match)
		for i, glob := range f.Match {
			f.Match[i] = masked(glob)
		}
		v.Facts = append(v.Facts, f)
	}
	return v
}

// Text gives each fact two lines.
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
