package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// Repository has the settings of a repository that the agent works in, although the launch began elsewhere. They are
// only those that hold, deny or withhold more, so they need no trust.
type Repository struct {
	Root        string `json:"root"`
	Forbid      Scopes `json:"forbid,omitempty"`
	Protect     List   `json:"protect,omitempty"`
	Exclude     List   `json:"exclude,omitempty"`
	Rules       Rules  `json:"rules,omitempty"`
	StrictGuard bool   `json:"strict_guard,omitempty"`
	StrictGate  bool   `json:"strict_gate,omitempty"`
	Unreadable  string `json:"unreadable,omitempty"` // as in Config
}

// HasProjectDir is a quick test that is false for nearly every directory without a configuration.
func HasProjectDir(dir string) bool { return fsutil.Exists(projectDir(dir)) }

// LoadRepository returns what the repository at root adds to c. found is false if it has no configuration.
func (c Config) LoadRepository(root string) (r Repository, warnings []string, found bool) {
	var own Config
	files := filesIn(projectDir(root))
	for _, path := range files {
		warnings = append(warnings, own.mergeFile(path, root, func(string) bool { return false })...)
	}
	r = Repository{
		Root: root, Forbid: without(own.Forbid, c.Forbid), Protect: own.Protect, Exclude: own.Exclude, Unreadable: own.Unreadable,
		StrictGuard: own.Guard == GuardStrict && c.Guard != GuardStrict && !c.GuardIsFromFlag,
		StrictGate:  own.Gate == GateStrict && c.Gate != GateStrict && !c.GateIsFromFlag,
	}
	r.Forbid = text.Map(r.Forbid, redact.Text) // The journal keeps them, and the steps that they are compared with are masked too.
	for _, rule := range own.Rules {
		if !slices.ContainsFunc(c.Rules, rule.equals) {
			rule.Command = redact.Text(rule.Command)
			r.Rules = append(r.Rules, rule)
		}
	}
	if isSameRepository(root, c.Root) {
		r.Protect = without(r.Protect, c.Protect) // The launch's patterns apply in each of its worktrees.
		if len(without(r.Exclude, c.Exclude)) == 0 {
			r.Exclude = nil
		}
	}
	isAboutTrust := func(warning string) bool { return strings.HasSuffix(warning, needsTrustNote) }
	return r, slices.DeleteFunc(warnings, isAboutTrust), len(files) > 0
}

func without[S ~[]string](items, known S) S {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(known, item) })
}

func (r Rule) equals(other Rule) bool {
	return r.Command == other.Command && r.Action == other.Action && slices.Equal(r.Unless, other.Unless)
}

// isSameRepository reports whether two directories are in worktrees of one repository.
func isSameRepository(a, b string) bool {
	first, errFirst := git.Find(a)
	second, errSecond := git.Find(b)
	return a != "" && b != "" && errFirst == nil && errSecond == nil && first.CommonDir == second.CommonDir
}

// Keys names the settings that r has.
func (r Repository) Keys() (keys []string) {
	add := func(key string, isSet bool) {
		if isSet {
			keys = append(keys, key)
		}
	}
	add("forbid", len(r.Forbid) > 0)
	add("protect", len(r.Protect) > 0)
	add("exclude", len(r.Exclude) > 0)
	add("rules", len(r.Rules) > 0)
	add("guard", r.StrictGuard)
	add("gate", r.StrictGate)
	return keys
}

// FindRepository returns the entry for a root.
func FindRepository(repositories []Repository, root string) (r Repository, found bool) {
	if i := slices.IndexFunc(repositories, func(r Repository) bool { return r.Root == root }); i >= 0 {
		return repositories[i], true
	}
	return r, false
}

// With adds the repositories that a launch has come to. A run has one gate, so a strict one counts only for a repository
// among workedIn, and not for one that was merely read.
func (c Config) With(repositories []Repository, workedIn []string) Config {
	for _, r := range repositories {
		if _, isKnown := FindRepository(c.Repositories, r.Root); !isKnown {
			c.Repositories, c.Rules = append(slices.Clip(c.Repositories), r), slices.Concat(c.Rules, r.Rules)
		}
		if r.StrictGate && slices.Contains(workedIn, r.Root) {
			c.Gate = GateStrict
		}
	}
	return c
}

// ForStep returns the settings for a step that acts in or on some paths. One that is in no known repository may
// concern any of them, so it gets the settings of all.
func (c Config) ForStep(paths []string) Config {
	var roots []string
	for _, path := range paths {
		if root := rootAround(path); root != "" {
			roots = append(roots, root)
		}
	}
	for _, r := range c.Repositories {
		isConcerned := func(root string) bool { return fsutil.IsWithin(root, r.Root) || isSameRepository(root, r.Root) }
		if len(roots) > 0 && !slices.ContainsFunc(roots, isConcerned) {
			continue
		}
		c.Forbid, c.Unreadable = slices.Concat(c.Forbid, r.Forbid), cmp.Or(c.Unreadable, r.Unreadable)
		if r.StrictGuard {
			c.Guard = GuardStrict
		}
	}
	return c
}

// rootAround returns the worktree that holds an existing file or directory, or "".
func rootAround(path string) string {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		path = filepath.Dir(path)
	}
	found, _ := git.Find(path)
	return found.Root
}

// excludedByRepository returns the patterns of the repository at root, if that is not the launch's. A search can show
// its files although no call has named it, so the file is read now if it has not been recorded.
func (c Config) excludedByRepository(root string) List {
	r, isKnown := FindRepository(c.Repositories, root)
	if !isKnown && c.Root != "" && root != c.Root && HasProjectDir(root) {
		r, _, _ = c.LoadRepository(root)
	}
	return r.Exclude
}
