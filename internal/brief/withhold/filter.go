package withhold

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/redact"
)

// Filter judges the entries of one run.
type Filter struct {
	dir   string
	hider config.Hider
	// numberedLine is a line of a search's output that follows the name of its file, and contextLine one that begins with it.
	numberedLine, contextLine *regexp.Regexp
}

// NewFilter takes the run's directory, and the roots of its repositories.
func NewFilter(settings config.Config, dir string, roots []string) *Filter {
	return &Filter{dir, settings.Hider(dir, roots...), regexp.MustCompile(`^\s*(L|Line )?\d+[:-]`), regexp.MustCompile(`^(\S+?)-\d+-`)}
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
	hider := f.hider.In(dir)
	e.Output = redact.Plain(e.Output)
	if e.Kind != agent.ReadCall && e.Kind != agent.EditCall && e.Output != "" {
		e.Output = hider.Output(f.withoutHiddenSections(e.Output, hider))
	}
	firstHidden := func(paths []string) string {
		if i := slices.IndexFunc(paths, hider.Hides); i >= 0 {
			return paths[i]
		}
		return ""
	}
	var read, written string
	switch e.Kind {
	case agent.ShellCall:
		written = firstHidden(append(slices.Clip(facts.Writes), agent.PatchedPaths(e.Text, dir)...))
		if facts.Changes == shell.RunsScript { // The script may have the contents.
			written = cmp.Or(written, hider.NamedIn(e.Text, facts))
		} else if e.Output != "" {
			read = hider.NamedIn(e.Text, facts)
		}
	case agent.OtherCall: // Which arguments are files, and whether the tool reads or writes them, is not known.
		written = hider.NamedIn(strings.ReplaceAll(e.Text, `\n`, "\n"), shell.Facts{})
	default:
		written = firstHidden(e.Paths)
	}
	if written != "" {
		e.Text, e.Output = notShown(written), ""
	} else if read != "" {
		e.Output = notShown(read)
	}
	return e
}

func notShown(path string) string { return "(not shown: " + path + " is secret or excluded)" }

// withoutHiddenSections handles an output that lists several files, each under its name: a diff, or a search's matches.
func (f *Filter) withoutHiddenSections(output string, hider config.Hider) string {
	var kept strings.Builder
	var inHiddenSection, inHiddenMatches bool
	var previous string
	for line := range strings.Lines(output) {
		line := strings.TrimSuffix(line, "\n")
		if paths := sectionPaths(line); paths != nil {
			i := slices.IndexFunc(paths, hider.Hides)
			inHiddenSection = i >= 0
			if inHiddenSection {
				kept.WriteString(notShown(paths[i]) + "\n")
			}
		}
		if !f.numberedLine.MatchString(line) {
			previous, inHiddenMatches = line, false
		} else if previous != "" {
			path := strings.TrimSuffix(strings.TrimPrefix(previous, "File: "), ":")
			previous, inHiddenMatches = "", !strings.Contains(path, " ") && hider.Names(path)
		}
		if inHiddenSection || inHiddenMatches {
			continue
		}
		if strings.Contains(line, "-") {
			if found := f.contextLine.FindStringSubmatch(line); found != nil && hider.Names(found[1]) {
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
