package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"reanchor/internal/config"
	"reanchor/internal/text"
	"reanchor/internal/text/ignore"
	"reanchor/internal/text/redact"
	"reanchor/internal/text/textfile"
)

const (
	maxFile        = 4 << 20  // bytes; a larger file is not read
	maxSettings    = 64 << 20 // bytes; Claude Code's state can be large
	maxFrontMatter = 64 << 10 // bytes
	maxFiles       = 5000     // loaded by one agent
	maxListings    = 5000     // directories opened by one glob
	maxEntries     = 200_000  // paths examined in a project
	maxReferences  = 20_000   // references looked up
	maxRules       = 500      // written into one ignore file
	maxShown       = 30       // printed in one section
)

var ErrUnknownAgent = errors.New("unknown agent")

// Options describes where the agents would start. Its paths are absolute.
type Options struct {
	Dir, Root, Home string
	Getenv          func(string) string
	Config          config.Config
	// Agent selects one agent, even if it is not in use. The default is every agent in use.
	Agent string
}

type auditor struct {
	Options
	report      Report
	tree        tree
	hidden      config.Hider
	gitignore   ignore.List
	reported    map[Reference]bool
	lookups     int
	ignoreRules []ignoreRules
}

func Run(options Options) (Report, error) {
	s, err := inspect(options)
	if err != nil {
		return Report{}, err
	}
	return s.report, nil
}

func inspect(options Options) (*auditor, error) {
	names := text.Map(agents(), func(a agent) string { return a.name })
	options.Agent = strings.ToLower(options.Agent)
	if options.Agent != "" && !slices.Contains(names, options.Agent) {
		return nil, fmt.Errorf("%w %q; choose one of %s", ErrUnknownAgent, options.Agent, strings.Join(names, ", "))
	}
	s := &auditor{Options: options, hidden: options.Config.Hider(options.Root), reported: map[Reference]bool{}, report: Report{
		Limit: int(options.Config.Context.MaxStandingTokens), Method: method,
		Agents: []Standing{}, Missing: []Reference{}, Uncovered: []Exposure{}, Problems: []string{},
	}}
	s.gitignore = ignore.Parse(s.readLines(".gitignore"))
	s.tree = walk(s.Root, s.Config, maxEntries)
	if s.tree.truncated {
		s.addProblem("only the %d paths nearest the root were searched for secret and vendored ones", maxEntries)
	}
	for _, a := range agents() {
		l := newLoader(s, a, s.Dir)
		if a.name == s.Agent || s.Agent == "" && l.inUse() {
			s.report.Agents = append(s.report.Agents, l.load())
			s.ignoreRules = append(s.ignoreRules, l.readIgnoreRules())
		}
	}
	s.findUncovered()
	return s, nil
}

func (s *auditor) addProblem(format string, args ...any) {
	if problem := fmt.Sprintf(format, args...); !slices.Contains(s.report.Problems, problem) {
		s.report.Problems = append(s.report.Problems, problem)
	}
}

// display shortens a path for the report.
func (s *auditor) display(path string) string {
	if rel, ok := relativeTo(s.Root, path); ok {
		return rel
	}
	if rel, ok := relativeTo(s.Home, path); ok {
		return "~/" + rel
	}
	return path
}

// absPath resolves a path that is relative to dir or starts with "~/".
func (s *auditor) absPath(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(s.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func relativeTo(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

func (s *auditor) glob(dir, glob string, options ...doublestar.GlobOption) []string {
	files := &boundedFS{StatFS: os.DirFS(dir).(fs.StatFS), dir: dir, listed: map[string]string{}}
	found, _ := doublestar.Glob(files, glob, options...) // The agent also finds nothing with a bad pattern.
	if files.listings > maxListings {
		s.addProblem("the search for %s stopped after %d directories", s.display(filepath.Join(dir, glob)), maxListings)
	}
	return text.Map(found, func(name string) string { return filepath.Join(dir, name) })
}

// readLines returns the lines of a file in the root. A missing file is empty.
func (s *auditor) readLines(name string) []string {
	content, err := textfile.Read(filepath.Join(s.Root, name), maxFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.addProblem("%v", err)
	}
	return strings.Split(content, "\n")
}

// findUncovered lists an agent that has no ignore file only for the paths that no agent covers.
func (s *auditor) findUncovered() {
	for _, e := range s.tree.sensitive {
		covered := slices.ContainsFunc(s.ignoreRules, func(rules ignoreRules) bool { return rules.covers(e.Path) })
		for _, rules := range s.ignoreRules {
			if !covered || len(rules.lists) > 0 && !rules.covers(e.Path) {
				e.OpenTo = append(e.OpenTo, rules.name)
			}
		}
		if len(e.OpenTo) > 0 {
			s.report.Uncovered = append(s.report.Uncovered, e)
		}
	}
}

// missingPatterns returns patterns for what rules do not cover. The configured patterns are copied as written,
// so that they cover future files, unless one is a negation, which a deny rule cannot express.
func (s *auditor) missingPatterns(rules ignoreRules) []string {
	var patterns []string
	if configured := exclusions(s.Config); !slices.ContainsFunc(configured, func(p string) bool { return strings.HasPrefix(p, "!") }) {
		for _, pattern := range configured {
			if rest, ok := strings.CutPrefix(pattern, "./"); ok {
				pattern = "/" + rest
			}
			if pattern != "" && !strings.ContainsAny(pattern, "\r\n") && !rules.covers(strings.TrimPrefix(pattern, "/")) {
				patterns = append(patterns, pattern)
			}
		}
	}
	configured := ignore.Parse(patterns)
	for _, e := range s.tree.sensitive {
		if len(patterns) > maxRules {
			break
		}
		if !rules.covers(e.Path) && !configured.Match(sampleFile(e.Path)) && !slices.Contains(patterns, patternFor(e.Path)) {
			patterns = append(patterns, patternFor(e.Path))
		}
	}
	return patterns
}

// addMissing records a reference, unless that would quote from a secret file.
func (s *auditor) addMissing(path string, m mention) {
	r := Reference{s.display(path), m.line, m.kind, redact.Text(m.target)}
	if len(s.report.Missing) < maxReferences && !s.reported[r] && !s.hidden.Hides(path) {
		s.reported[r] = true
		s.report.Missing = append(s.report.Missing, r)
	}
}

// checkReferences looks up the links and the paths in backticks in a project's file. It skips the user's own
// files, which may refer to another project.
func (s *auditor) checkReferences(path string, mentions []mention) {
	if _, inProject := relativeTo(s.Root, path); !inProject {
		return
	}
	dirs := []string{filepath.Dir(path), filepath.Dir(realPath(path)), s.Root, s.Dir}
	for _, m := range mentions {
		s.lookups++
		if s.lookups > maxReferences {
			s.addProblem("only the first %d references were looked up", maxReferences)
			return
		}
		if m.kind == quoted {
			m.target, _, _ = strings.Cut(strings.ReplaceAll(m.target, "#", ":"), ":")
		}
		namesFile := m.kind == link && strings.ContainsAny(m.target, "./") || m.kind == quoted && isProjectPath(m.target, dirs)
		if namesFile && s.isMissing(m, dirs) {
			s.addMissing(path, m)
		}
	}
}

// isMissing reports false when in doubt: for a path that git ignores, which may be built later, and for a path
// in backticks that exists below any directory.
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

// isProjectPath reports whether span names a file or directory below an existing directory. That rules out most
// packages, branches, commands and patterns.
func isProjectPath(span string, dirs []string) bool {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/", r)
	}
	first, rest, _ := strings.Cut(strings.TrimPrefix(span, "./"), "/")
	extension, lower := filepath.Ext(rest), strings.ToLower(span)
	isFile := len(extension) > 1 && extension == strings.ToLower(extension)
	looksLikePath := (isFile || strings.HasSuffix(rest, "/")) && !strings.ContainsFunc(span, odd)
	isPlaceholder := text.ContainsAny(lower, "...", "path/to", "foo", "xxx", "yyyy", "nnn", "your", "/my")
	if !looksLikePath || isPlaceholder || slices.Contains([]string{"", "..", ".git"}, first) {
		return false
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, first))
		return err == nil && info.IsDir()
	})
}

// meantAsFile reports whether an @word is an import, and not a user name, a package scope or a decorator.
func meantAsFile(target string) bool {
	switch strings.ToLower(filepath.Ext(target)) {
	case ".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".json", ".yaml", ".yml", ".toml":
		return true
	}
	return strings.HasPrefix(target, "./") || strings.HasPrefix(target, "../") || strings.HasPrefix(target, "~/")
}
