package classify

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
)

// maxIncludes bounds git's configuration files that include one another.
const maxIncludes = 3

// branchSwitch is a change of branch earlier on the line.
type branchSwitch struct{ dir, branch string }

func (s *scanner) recordSwitch(c call, branch string) {
	s.switches = append(s.switches, branchSwitch{c.Dir, branch})
}

func repository(dir string) (r git.Repo) {
	if dir != "" {
		r, _ = git.Find(dir)
	}
	return r
}

// currentBranch is the one that is checked out when c runs.
func (s *scanner) currentBranch(c call) string {
	if c.Dir == "" {
		return unknown
	}
	r := repository(c.Dir)
	for _, change := range slices.Backward(s.switches) {
		if change.dir == "" {
			return unknown
		}
		if change.dir == c.Dir || r.Root != "" && repository(change.dir).Root == r.Root {
			return change.branch
		}
	}
	if r.Root == "" {
		return unknown
	}
	name, ok := strings.CutPrefix(strings.TrimSpace(s.readFile(filepath.Join(r.GitDir, "HEAD"))), "ref: refs/heads/")
	if !ok || name == ".invalid" { // detached, or kept in a reftable
		return unknown
	}
	return name
}

// gitConfig holds the values of each key, in git's order. Only a subsection keeps its capitals.
type gitConfig map[string][]string

func (g gitConfig) get(key string) string {
	if values := g[configKey(key)]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (g gitConfig) add(key, value string) { g[configKey(key)] = append(g[configKey(key)], value) }

func configKey(key string) string {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return key
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}

// gitConfig reads the user's and the repository's files, then what the line sets.
func (s *scanner) gitConfig(c call, global shell.Options) gitConfig {
	g := gitConfig{}
	home := os.Getenv("HOME")
	files := []string{filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "config"), filepath.Join(home, ".gitconfig")}
	if file := os.Getenv("GIT_CONFIG_GLOBAL"); file != "" {
		files = []string{file}
	}
	if r := repository(c.Dir); r.Root != "" {
		files = append(files, filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree"))
	}
	for _, file := range files {
		s.readConfig(g, file, maxIncludes)
	}
	for _, setting := range slices.Concat(s.gitSettings, shell.Texts(global.Values("-c"))) {
		key, value, _ := strings.Cut(setting, "=")
		g.add(key, value)
	}
	return g
}

func (s *scanner) readConfig(g gitConfig, file string, includes int) {
	parsed := config.New()
	_ = config.NewDecoder(strings.NewReader(s.readFile(file))).Decode(parsed) // what precedes a fault still counts
	for _, section := range parsed.Sections {
		for _, option := range section.Options {
			g.add(section.Name+"."+option.Key, option.Value)
			if section.IsName("include") && includes > 0 && s.commands < maxCommands {
				s.commands += maxCommands / 100
				included := strings.Replace(option.Value, "~/", os.Getenv("HOME")+"/", 1)
				s.readConfig(g, shell.Command{Dir: filepath.Dir(file)}.Path(shell.Word{Text: included}), includes-1)
			}
		}
		for _, sub := range section.Subsections {
			for _, option := range sub.Options {
				g.add(section.Name+"."+sub.Name+"."+option.Key, option.Value)
			}
		}
	}
}
