package protect

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
)

// Steps returns a step for each rule that the writes would break, with the person's words if they gave the rule.
func (p Place) Steps(rules []state.Protection, writes []shell.Write, said func() []state.Message) (steps []approval.Step, words string) {
	var names []string
	for _, write := range writes {
		names = append(names, p.namesOf(write, rules)...)
	}
	for _, rule := range rules {
		files := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !Applies(rule, name, said) })
		step := approval.Step{Step: config.EditStep(rule.Pattern), Files: files}
		if len(files) > 0 && !slices.ContainsFunc(steps, func(s approval.Step) bool { return s.Step == step.Step }) {
			steps = append(steps, step)
			words = cmp.Or(words, rule.Words)
		}
	}
	return steps, words
}

// namesOf returns the paths that a write changes, as far as a rule may cover them.
func (p Place) namesOf(write shell.Write, rules []state.Protection) (names []string) {
	paths, _ := filepath.Glob(write.Path) // A malformed glob is a plain name.
	if len(paths) == 0 || fsutil.Exists(write.Path) {
		paths = []string{write.Path}
	}
	for _, path := range paths {
		own := fsutil.ResolveParent(path)
		names = append(names, p.Name(own))
		stat := fsutil.Lstat(own)
		if stat.IsLink() && !write.Recursive {
			names = append(names, p.Name(fsutil.Resolve(own)))
		} else if stat.Mode.IsDir() && write.Recursive {
			names = append(names, p.namesBelow(own, rules)...)
		}
	}
	return names
}

// namesBelow leaves out untracked files that only a glob matches, so that removing node_modules is never held.
func (p Place) namesBelow(dir string, rules []state.Protection) (names []string) {
	for _, rule := range rules {
		if path := absolute(p.root, rule.Pattern); fsutil.IsWithin(path, dir) && fsutil.Exists(path) {
			names = append(names, p.Name(path))
		}
	}
	if other := p.placeOf(dir); other.repo.Root != "" && other.repo.CommonDir != p.repo.CommonDir {
		for _, file := range other.committed() {
			if path := filepath.Join(other.root, file); fsutil.IsWithin(path, dir) {
				names = append(names, p.NameIn(other.repo, path))
			}
		}
	}
	name := p.Name(dir)
	if filepath.IsAbs(name) {
		return names
	}
	for _, file := range p.committed() {
		if name == "." || strings.HasPrefix(file, name+"/") {
			names = append(names, file)
		}
	}
	return names
}
