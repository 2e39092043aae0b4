package withhold

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/redact"
)

// Filter judges the entries of one run.
type Filter struct {
	config   config.Config
	dir      string
	roots    []string
	hiders   map[string]config.Hider // by directory
	resolved map[string]string
	// numberedLine is a line of a search's output that follows the name of its file, and contextLine one that begins with it.
	numberedLine, contextLine *regexp.Regexp
}

// NewFilter takes the run's directory, and the roots of its repositories.
func NewFilter(settings config.Config, dir string, roots []string) *Filter {
	return &Filter{settings, dir, roots, map[string]config.Hider{}, map[string]string{}, regexp.MustCompile(`^\s*(L|Line )?\d+[:-]`), regexp.MustCompile(`^(\S+?)-\d+-`)}
}

// Apply returns an entry that may be shown whole.
func (f *Filter) Apply(e agent.Entry) agent.Entry {
	var facts shell.Facts
	e.Text = redact.Plain(e.Text)
	if e.Kind == agent.ShellCall {
		facts = shell.Observe(e.Text, cmp.Or(e.Dir, f.dir))
	}
	e = f.WithoutHiddenFiles(e, facts)
	e.Text, e.Question, e.Output = redact.Sanitize(e.Text), redact.Sanitize(e.Question), redact.Sanitize(e.Output)
	e.Paths = slices.Clone(e.Paths)
	for i, path := range e.Paths {
		e.Paths[i] = redact.Sanitize(redact.Line(path))
	}
	return e
}

// WithoutHiddenFiles masks no secrets. It takes the facts of an entry that is a shell command.
func (f *Filter) WithoutHiddenFiles(e agent.Entry, facts shell.Facts) agent.Entry {
	dir := cmp.Or(e.Dir, f.dir)
	hidden := f.hider(dir)
	e.Output = redact.Plain(e.Output)
	if e.Kind != agent.ReadCall && e.Kind != agent.EditCall && e.Output != "" {
		e.Output = hidden.Output(f.withoutHiddenSections(e.Output, hidden), "")
	}
	reads, writes := e.Paths, e.Paths
	switch e.Kind {
	case agent.ShellCall:
		reads, writes = facts.Reads, append(slices.Clip(facts.Writes), agent.PatchedPaths(e.Text, dir)...)
		dirs := append([]string{dir}, facts.Dirs...)
		if facts.Changes == shell.RunsScript { // The script may have the contents.
			writes = append(writes, f.hiddenFileIn(e.Text, dirs, false)...)
		} else if e.Output != "" {
			reads = append(slices.Clip(reads), f.hiddenFileIn(e.Text, dirs, facts.Changes <= shell.ChangesWorktree && !facts.Check)...)
		}
	case agent.OtherCall: // Which arguments are files, and whether the tool reads or writes them, is not known.
		writes = f.hiddenFileIn(strings.ReplaceAll(e.Text, `\n`, "\n"), []string{dir}, true)
	}
	isHidden := func(path string) bool { return hidden(path) || hidden(f.resolve(agent.AbsPath(dir, path))) }
	if i := slices.IndexFunc(reads, isHidden); i >= 0 {
		e.Output = notShown(reads[i])
	}
	if i := slices.IndexFunc(writes, isHidden); i >= 0 {
		e.Text, e.Output = notShown(writes[i]), ""
	}
	return e
}

// resolve follows symbolic links. Most calls name the same few files.
func (f *Filter) resolve(path string) string {
	if f.resolved[path] == "" {
		target, _ := filepath.EvalSymlinks(path) // A file that is gone has only its own name.
		f.resolved[path] = cmp.Or(target, path)
	}
	return f.resolved[path]
}

// anyFile is a name for testing whether a whole directory is hidden.
const anyFile = "*"

// hiddenFileIn returns at most one hidden file that a text names, also by a glob, or else a hidden directory that it
// runs in. A directory that is only named counts if asked for, because `npm run build` does not read build/.
func (f *Filter) hiddenFileIn(text string, dirs []string, namedDirs bool) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\\'\"`();|&<>=,:", r) })
	slices.Sort(words)
	words = slices.Compact(words)
	for _, dir := range dirs {
		hidden := f.hider(dir)
		if hidden(anyFile) {
			return []string{filepath.Join(dir, anyFile)}
		}
		for _, word := range words {
			paths := []string{agent.AbsPath(dir, word)}
			if strings.Contains(word, "*") && strings.Count(word, "*") <= 2 && strings.ContainsFunc(word, unicode.IsLetter) {
				matches, _ := filepath.Glob(paths[0]) // A word that is no pattern matches nothing.
				paths = append(paths, matches...)
			}
			for _, path := range paths {
				if hidden(path) {
					return []string{path}
				}
				if inside := filepath.Join(path, anyFile); namedDirs && hidden(inside) && isDir(path) {
					return []string{inside}
				}
			}
		}
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func notShown(path string) string { return "(not shown: " + path + " is secret or excluded)" }

// hider judges a path by the rules of the run's repository that holds it, wherever the call ran.
func (f *Filter) hider(dir string) config.Hider {
	return func(path string) bool {
		path = filepath.Clean(agent.AbsPath(dir, path))
		inRoots := false
		for _, root := range f.roots {
			if strings.HasPrefix(path, root+string(filepath.Separator)) {
				if f.hiderOf(root)(path) {
					return true
				}
				inRoots = true
			}
		}
		if inRoots {
			return false
		}
		return f.hiderOf(dir)(path) || strings.HasPrefix(path, f.dir) && f.hiderOf(f.dir)(path)
	}
}

func (f *Filter) hiderOf(dir string) config.Hider {
	if f.hiders[dir] == nil {
		f.hiders[dir] = f.config.Hider(dir)
	}
	return f.hiders[dir]
}

// withoutHiddenSections handles an output that lists several files, each under its name: a diff, or a search's matches.
func (f *Filter) withoutHiddenSections(output string, hidden config.Hider) string {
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
		if !f.numberedLine.MatchString(line) {
			previous, inHiddenMatches = line, false
		} else if previous != "" {
			path := strings.TrimSuffix(strings.TrimPrefix(previous, "File: "), ":")
			previous, inHiddenMatches = "", !strings.Contains(path, " ") && hidden(path)
		}
		if inHiddenSection || inHiddenMatches {
			continue
		}
		if strings.Contains(line, "-") {
			if found := f.contextLine.FindStringSubmatch(line); found != nil && hidden(found[1]) {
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
