package ignore

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"reanchor/internal/text"
)

// List is the patterns of one file or setting, in order. It ignores the case of ASCII letters.
type List []pattern

type pattern struct {
	glob                       string
	negated, anchored, dirOnly bool
}

// Parse makes a List, leaving out blank lines and comments.
func Parse(lines []string) (list List) {
	for _, line := range lines {
		line = strings.TrimRight(text.LowerASCII(line), " \t\r")
		if line == "" || line[0] == '#' {
			continue
		}
		if strings.HasSuffix(line, `\`) {
			line += " " // The trimmed space was escaped.
		}
		glob, negated := strings.CutPrefix(line, "!")
		p := parseGlob(glob)
		p.negated = negated
		if strings.HasSuffix(p.glob, "/**") {
			p.glob += "/*" // This matches what is inside, not the directory itself.
		}
		list = append(list, p)
	}
	return list
}

func parseGlob(glob string) (p pattern) {
	glob, p.dirOnly = strings.CutSuffix(glob, "/")
	p.anchored = strings.Contains(glob, "/")
	p.glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	return p
}

// Match reports whether the list ignores a file, given by its path from the root. As in git, the last
// matching pattern decides, and a negation cannot bring back a file whose directory is ignored.
func (l List) Match(file string) bool {
	if len(l) == 0 {
		return false
	}
	file = text.LowerASCII(path.Clean(file))
	for end := 1; end < len(file); end++ {
		if file[end] == '/' && l.ignores(file[:end], true) {
			return true
		}
	}
	return l.ignores(file, false)
}

func (l List) ignores(name string, isDir bool) bool {
	for _, p := range slices.Backward(l) {
		if (isDir || !p.dirOnly) && p.matches(name) {
			return !p.negated
		}
	}
	return false
}

// MatchGlob reports whether one glob matches a file or a directory above it. A glob without a slash
// matches at any depth. Unlike in a List, case matters, and "!", "#" and a trailing slash mean nothing.
func MatchGlob(glob, file string) bool {
	p := parseGlob(glob)
	for name := file; name != "." && name != "/"; name = path.Dir(name) {
		if p.matches(name) {
			return true
		}
	}
	return false
}

func (p pattern) matches(name string) bool {
	if !p.anchored {
		name = path.Base(name)
	}
	return name == p.glob || doublestar.MatchUnvalidated(p.glob, name)
}
