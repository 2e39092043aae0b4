package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/text/redact"
)

// maxReferences is how many are looked up.
const maxReferences = 20_000

// addMissing records a reference, unless that would quote from a secret file.
func (s *auditor) addMissing(path string, m mention) {
	r := Reference{s.displayPath(path), m.line, m.kind, redact.Text(m.target)}
	if len(s.report.Missing) < maxReferences && !s.reported[r] && !s.hidden(path) && !s.hidden(realPath(path)) {
		s.reported[r] = true
		s.report.Missing = append(s.report.Missing, r)
	}
}

// checkReferences looks up the links and the paths in backticks of a project's file. Those in the
// user's own files may be meant for another project.
func (s *auditor) checkReferences(path string, mentions []mention) {
	if _, inProject := relativeTo(s.Root, path); !inProject {
		return
	}
	dirs := []string{filepath.Dir(path), filepath.Dir(realPath(path)), s.Root, s.Dir}
	for _, m := range mentions {
		s.lookups++
		if s.lookups > maxReferences {
			s.addProblem(fmt.Sprintf("only the first %d references were looked up", maxReferences))
			return
		}
		if m.kind == quoted {
			m.target, _, _ = strings.Cut(strings.ReplaceAll(m.target, "#", ":"), ":")
		}
		if (m.kind == link && strings.ContainsAny(m.target, "./") || m.kind == quoted && isProjectPath(m.target, dirs)) && s.isMissing(m, dirs) {
			s.addMissing(path, m)
		}
	}
}

// isMissing is false wherever there is doubt: for what git ignores, which may be built later, and for a
// path in backticks that fits from any directory.
func (s *auditor) isMissing(m mention, dirs []string) bool {
	if m.kind == quoted && s.tree.hasSuffix(filepath.Clean(m.target)) {
		return false
	}
	return !slices.ContainsFunc(dirs, func(dir string) bool {
		path := filepath.Join(dir, m.target)
		rel, inside := relativeTo(s.Root, path)
		return exists(path) || exists(s.absPath(dir, m.target)) || inside && s.gitignore.Match(rel+"/x")
	})
}

// isProjectPath wants a file's or a directory's name below a directory that exists, which a
// package, a branch, a command or a pattern rarely is.
func isProjectPath(span string, dirs []string) bool {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/", r)
	}
	first, rest, _ := strings.Cut(strings.TrimPrefix(span, "./"), "/")
	extension, lower := filepath.Ext(rest), strings.ToLower(span)
	isFile := len(extension) > 1 && extension == strings.ToLower(extension)
	placeholder := slices.ContainsFunc([]string{"...", "path/to", "foo", "xxx", "yyyy", "nnn", "your", "/my"}, func(s string) bool { return strings.Contains(lower, s) })
	if first == "" || first == ".." || first == ".git" || placeholder || strings.ContainsFunc(span, odd) || !isFile && !strings.HasSuffix(rest, "/") {
		return false
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, first))
		return err == nil && info.IsDir()
	})
}

// meantAsFile tells an import from a person's handle, a package's scope or a decorator.
func meantAsFile(target string) bool {
	switch strings.ToLower(filepath.Ext(target)) {
	case ".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".json", ".yaml", ".yml", ".toml":
		return true
	}
	return strings.HasPrefix(target, "./") || strings.HasPrefix(target, "../") || strings.HasPrefix(target, "~/")
}
