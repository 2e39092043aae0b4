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

// Parse makes a List, leaving out blank lines and comments.
func Parse(lines []string) (list List) {
	budget := maxExpansion
	for _, line := range lines {
		line = strings.TrimRight(text.LowerASCII(line), " \t\r")
		if line == "" || line[0] == '#' {
			continue
		}
		if strings.HasSuffix(line, `\`) {
			line += " " // The trimmed space was escaped.
		}
		line, negated := strings.CutPrefix(line, "!")
		glob, anchored, dirOnly := trimSlashes(line)
		for _, alternative := range alternatives(glob, &budget) {
			if !anchored {
				alternative = "**/" + alternative
			}
			if !strings.Contains("/"+alternative+"/", "//") { // No file has an empty name.
				list = append(list, newPattern(alternative, negated, dirOnly))
			}
		}
	}
	return list
}

// Below rewrites the lines of a file in dir, so that they mean the same in a file at the root.
func Below(dir string, lines []string) (rewritten []string) {
	if dir == "." {
		return lines
	}
	for _, line := range lines {
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		glob, negated := strings.CutPrefix(line, "!")
		start := Literal(dir) + "/"
		if _, anchored, _ := trimSlashes(strings.TrimRight(glob, " \t")); !anchored {
			start += "**/"
		}
		if negated {
			start = "!" + start
		}
		rewritten = append(rewritten, start+strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"))
	}
	return rewritten
}

// Literal returns a pattern for one path from the root. It has a wildcard only in place of a special character.
func Literal(path string) string {
	return "/" + strings.Map(func(r rune) rune {
		if strings.ContainsRune(`\[]{}*`, r) {
			return '?'
		}
		return r
	}, path)
}

func trimSlashes(line string) (glob string, anchored, dirOnly bool) {
	glob, dirOnly = strings.CutSuffix(line, "/")
	return strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"), strings.Contains(glob, "/"), dirOnly
}

// Match reports whether the list ignores a file, given by its path from the root. As in git, the last
// matching pattern decides, and a negation cannot bring back a file whose directory is ignored.
func (l List) Match(file string) bool {
	if len(l) == 0 {
		return false
	}
	names := strings.Split(text.LowerASCII(path.Clean(file)), "/")
	for i, name := range names {
		if name != "" && l.ignores(names[:i+1], i+1 < len(names)) {
			return true
		}
	}
	return false
}

func (l List) ignores(names []string, isDir bool) bool {
	for _, p := range slices.Backward(l) {
		if (isDir || !p.dirOnly) && p.matches(names) {
			return !p.negated
		}
	}
	return false
}

type pattern struct {
	// parts are what stands between the glob's "**" names. Each has one glob for each name of a path.
	parts            [][]string
	negated, dirOnly bool
}

func newPattern(glob string, negated, dirOnly bool) pattern {
	if glob == "**" || strings.HasSuffix(glob, "/**") {
		glob += "/*" // This matches what is inside, not the directory itself.
	}
	var parts [][]string
	var part []string
	for name := range strings.SplitSeq(glob, "/") {
		if name == "**" {
			parts, part = append(parts, part), nil
		} else {
			part = append(part, name)
		}
	}
	return pattern{append(parts, part), negated, dirOnly}
}

// matches fits the first part to the start of the path, the last to its end, and each other part to the
// earliest place between. That needs no backtracking, which many "**" would make slow.
func (p pattern) matches(names []string) bool {
	for i, part := range p.parts[:len(p.parts)-1] {
		for !startsWith(names, part) {
			if i == 0 || len(names) == 0 {
				return false
			}
			names = names[1:]
		}
		names = names[len(part):]
	}
	last := p.parts[len(p.parts)-1]
	skipped := len(names) - len(last)
	if skipped < 0 || skipped > 0 && len(p.parts) == 1 {
		return false
	}
	return startsWith(names[skipped:], last)
}

func startsWith(names, globs []string) bool {
	return len(names) >= len(globs) && slices.EqualFunc(names[:len(globs)], globs, func(name, glob string) bool {
		matched, _ := path.Match(glob, name) // As in git, a malformed glob matches nothing.
		return matched
	})
}

// MatchGlob reports whether one of the configuration's globs matches a file or a directory above it.
// A glob without a slash matches at any depth. Unlike in a List, case matters, and "!", "#" and a
// trailing slash mean nothing.
func MatchGlob(glob, file string) bool {
	glob, anchored, _ := trimSlashes(glob)
	for ; file != "." && file != "/"; file = path.Dir(file) {
		name := file
		if !anchored {
			name = path.Base(file)
		}
		if name == glob || doublestar.MatchUnvalidated(glob, name) {
			return true
		}
	}
	return false
}
