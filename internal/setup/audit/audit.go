package audit

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/text/ignore"
)

// ErrUnknownAgent is the error for a name that is no agent's.
var ErrUnknownAgent = errors.New("unknown agent")

// A Subject is where the agents would start. Its paths are absolute.
type Options struct {
	Dir, Root, Home string
	Getenv          func(string) string
	Config          config.Config
	// Agent is the one to look at, in use or not. Without it, all in use are.
	Agent string
}

// auditor is an audit under way.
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

// Run audits s.
func Run(s Options) (Report, error) {
	done, err := inspect(s)
	if err != nil {
		return Report{}, err
	}
	return done.report, nil
}

func inspect(options Options) (*auditor, error) {
	var names []string
	for _, a := range agents() {
		names = append(names, a.name)
	}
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
		s.addProblem(fmt.Sprintf("only the %d paths nearest the root were searched for secret and vendored ones", maxEntries))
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

func (s *auditor) addProblem(what string) {
	if !slices.Contains(s.report.Problems, what) {
		s.report.Problems = append(s.report.Problems, what)
	}
}

// displayPath spells a path for the report.
func (s *auditor) displayPath(path string) string {
	if rel, ok := relativeTo(s.Root, path); ok {
		return rel
	}
	if rel, ok := relativeTo(s.Home, path); ok {
		return "~/" + rel
	}
	return path
}

// absPath makes absolute a path that was written in dir.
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
