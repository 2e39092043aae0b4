package recall

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/redact"
)

// screen removes what must not be shown from entries: secrets, and the contents of excluded files.
type screen struct {
	History
	hiders map[string]config.Hider // by directory
	// numberedLine is a line of a search's output that follows the name of its file, and contextLine one that begins with it.
	numberedLine, contextLine *regexp.Regexp
}

func newScreen(h History) *screen {
	return &screen{
		History: h, hiders: map[string]config.Hider{},
		numberedLine: regexp.MustCompile(`^\s*(L|Line )?\d+[:-]`), contextLine: regexp.MustCompile(`^(\S+?)-\d+-`),
	}
}

func (s *screen) apply(e agent.Entry) agent.Entry {
	e.Text, e.Output = redact.Plain(e.Text), redact.Plain(e.Output)
	if e.IsCall() && e.Kind != agent.SubagentCall {
		e = s.withoutHiddenFiles(e)
	}
	e.Text, e.Question, e.Output = redact.Sanitize(e.Text), redact.Sanitize(e.Question), redact.Sanitize(e.Output)
	e.Paths = slices.Clone(e.Paths)
	for i, path := range e.Paths {
		e.Paths[i] = redact.Sanitize(redact.Line(path))
	}
	return e
}

func (s *screen) withoutHiddenFiles(e agent.Entry) agent.Entry {
	dir := cmp.Or(e.Dir, s.dir)
	hidden := s.hider(dir)
	reads, writes := e.Paths, e.Paths
	switch e.Kind {
	case agent.ShellCall:
		facts := shell.Observe(e.Text, dir)
		reads, writes = facts.Reads, append(facts.Writes, agent.PatchedPaths(e.Text, dir)...)
	case agent.OtherCall:
		// Which arguments are files, and whether the tool reads or writes them, is not known.
		writes = strings.FieldsFunc(strings.ReplaceAll(e.Text, `\n`, "\n"), func(r rune) bool { return strings.ContainsRune(" \t\n\\'\"`();|&<>=,", r) })
		writes = slices.DeleteFunc(writes, func(word string) bool { return !strings.ContainsAny(word, "./") })
	}
	if e.Kind == agent.ShellCall || e.Kind == agent.OtherCall {
		e.Output = hidden.Output(s.withoutHiddenSections(e.Output, hidden), e.Text)
	}
	isHidden := func(path string) bool {
		target, err := filepath.EvalSymlinks(agent.AbsPath(dir, path))
		return hidden(path) || err == nil && hidden(target)
	}
	if i := slices.IndexFunc(reads, isHidden); i >= 0 {
		e.Output = notShown(reads[i])
	}
	if i := slices.IndexFunc(writes, isHidden); i >= 0 {
		e.Text, e.Output = notShown(writes[i]), ""
	}
	return e
}

func notShown(path string) string { return "(not shown: " + path + " is secret or excluded)" }

// hider judges a path by the rules of the run's repository that holds it, wherever the call ran.
func (s *screen) hider(dir string) config.Hider {
	return func(path string) bool {
		path = filepath.Clean(agent.AbsPath(dir, path))
		inRoots := false
		for _, root := range s.roots {
			if strings.HasPrefix(path, root+string(filepath.Separator)) {
				if s.hiderOf(root)(path) {
					return true
				}
				inRoots = true
			}
		}
		if inRoots {
			return false
		}
		return s.hiderOf(dir)(path) || strings.HasPrefix(path, s.dir) && s.hiderOf(s.dir)(path)
	}
}

func (s *screen) hiderOf(dir string) config.Hider {
	if s.hiders[dir] == nil {
		s.hiders[dir] = s.config.Hider(dir)
	}
	return s.hiders[dir]
}

// withoutHiddenSections handles an output that lists several files, each under its name: a diff, or a search's matches.
func (s *screen) withoutHiddenSections(output string, hidden config.Hider) string {
	var kept strings.Builder
	var inHiddenSection, inHiddenMatches bool
	var previous string
	for line := range strings.Lines(output) {
		line := strings.TrimSuffix(line, "\n")
		if paths := sectionPaths(line); paths != nil {
			i := slices.IndexFunc(paths, hidden)
			inHiddenSection = i >= 0
			if inHiddenSection {
				kept.WriteString(notShown(paths[i]) + "\n")
			}
		}
		if !s.numberedLine.MatchString(line) {
			previous, inHiddenMatches = line, false
		} else if previous != "" {
			path := strings.TrimSuffix(strings.TrimPrefix(previous, "File: "), ":")
			previous, inHiddenMatches = "", !strings.Contains(path, " ") && hidden(path)
		}
		if inHiddenSection || inHiddenMatches {
			continue
		}
		if strings.Contains(line, "-") {
			if found := s.contextLine.FindStringSubmatch(line); found != nil && hidden(found[1]) {
				line = found[1] + ": (not shown)"
			}
		}
		kept.WriteString(line + "\n")
	}
	return kept.String()
}

// sectionPaths returns the files that a line names if it opens a section, as git diff and head write one.
func sectionPaths(line string) []string {
	if names, isDiff := strings.CutPrefix(strings.ReplaceAll(line, `"`, ""), "diff --git "); isDiff {
		before, after, _ := strings.Cut(strings.TrimPrefix(names, "a/"), " b/")
		return append([]string{before, after}, strings.Fields(names)...) // The prefixes can be turned off.
	}
	for _, marks := range [][2]string{{"==> ", " <=="}, {"--- ", " ---"}} {
		if strings.HasPrefix(line, marks[0]) && strings.HasSuffix(line, marks[1]) {
			return []string{agent.Between(line, marks[0], marks[1])}
		}
	}
	return nil
}
