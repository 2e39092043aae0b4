package handoff

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

var citation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?:[\\pL_][\\pL\\pN_.\\])+-]*|`[^`]+)(?::L?|#L)[0-9]+")
})

// sanitizeItem makes outside text fit for one line of a file that may be committed.
func sanitizeItem(s string) string {
	s = strings.Join(strings.Fields(redact.Text(redact.Plain(s))), " ")
	return text.Short(strings.ReplaceAll(withoutGrants(s), "<!--", "<!-"), maxItem)
}

// withCitation adds to a finished item the changes that it names, or else the one made last before it was noted.
func (w work) withCitation(words string, at time.Time) string {
	var named []change
	var latest change
	for _, c := range w.changes {
		switch {
		case strings.Contains(words, c.path+":") && citation().MatchString(words):
			return words
		case c.line == 0:
		case strings.Contains(words, path.Base(c.path)):
			named = append(named, c)
		case latest.path == "" || !c.edited.After(at) && (c.edited.After(latest.edited) || latest.edited.After(at)):
			latest = c
		}
	}
	if len(named) > 0 {
		return words + " " + cite("", named)
	}
	return words + " " + cite("nearest change: ", []change{latest})
}

func cite(label string, changes []change) string {
	var places []string
	for _, c := range changes {
		if c.line > 0 && len(places) < 2 {
			places = append(places, c.location())
		}
	}
	if len(places) == 0 {
		return uncited
	}
	return "(" + label + strings.Join(places, ", ") + ")"
}

func code(s string) string { return "`" + redact.Text(redact.Line(s)) + "`" }

func (c change) location() string { return code(fmt.Sprintf("%s:%d", c.path, c.line)) }

func (c change) describe() string {
	switch {
	case c.state == git.Deleted:
		return "Deleted " + code(c.path) + " " + uncited
	case c.line == 0:
		return "Changed " + code(c.path) + " " + uncited
	case c.state == git.Added || c.state == git.Untracked:
		return "Added " + c.location()
	}
	return "Changed " + c.location()
}
