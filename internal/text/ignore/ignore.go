package ignore

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"reanchor/internal/text"
)

// List is the patterns of one file or setting, in order. It ignores the case of ASCII letters.
type List []gitignore.Pattern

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
	matcher, names := gitignore.NewMatcher(l), strings.Split(text.LowerASCII(path.Clean(file)), "/")
	for i, name := range names {
		if name != "" && matcher.Match(names[:i+1], i+1 < len(names)) {
			return true
		}
	}
	return false
}

// A pattern is the parts of a glob between its "**" names. It gives go-git one part at a time, with
// exactly as many names as the part has, for two reasons. go-git does not backtrack after "**", so
// "**/a/b" would miss a/x/a/b. And it also matches a file by its ancestors, so "!keys/" would undo
// "*.key" for keys/a.key.
type pattern []part

type part struct {
	gitignore.Pattern
	depth int // the number of names
}

func newPattern(glob string, negated, dirOnly bool) (p pattern) {
	if glob == "**" || strings.HasSuffix(glob, "/**") {
		glob += "/*" // This matches what is inside, not the directory itself.
	}
	line, depth := "", 0
	for name := range strings.SplitSeq(glob, "/") {
		if name == "**" {
			p, line, depth = append(p, part{gitignore.ParsePattern(line, nil), depth}), "", 0
			continue
		}
		for strings.Contains(name, "**") { // go-git would match nothing.
			name = strings.ReplaceAll(name, "**", "*")
		}
		line, depth = line+"/"+name, depth+1
	}
	if negated {
		line = "!" + line
	}
	if dirOnly {
		line += "/"
	}
	return append(p, part{gitignore.ParsePattern(line, nil), depth})
}

// Match fits the first part to the start of the path, the last to its end, and each other part to the
// earliest place between.
func (p pattern) Match(names []string, isDir bool) gitignore.MatchResult {
	for i, part := range p[:len(p)-1] {
		for part.depth > 0 && part.Match(names, true) == gitignore.NoMatch {
			if i == 0 || len(names) == 0 {
				return gitignore.NoMatch
			}
			names = names[1:]
		}
		names = names[part.depth:]
	}
	last := p[len(p)-1]
	skipped := len(names) - last.depth
	if skipped < 0 || skipped > 0 && len(p) == 1 {
		return gitignore.NoMatch
	}
	return last.Match(names[skipped:], isDir)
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
