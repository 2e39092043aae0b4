package recovery

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/agent"
	"reanchor/internal/brief"
	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/protect"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// enterRepositories records the settings of each repository that the hook names for the first time. It comes before
// the call is judged, so the agent cannot change the file first.
func enterRepositories(c call) {
	paths := []string{c.Dir}
	if c.Dir != c.log.current.Dir {
		paths = append(paths, fsutil.Resolve(c.Dir))
	}
	if c.Point == agent.SessionStart {
		paths = append(paths, c.log.current.Roots...) // An earlier launch of the run worked in them.
	}
	named := slices.Clone(c.Tool.Writes)
	for _, e := range c.Events {
		if e.Kind == protocol.FileRead || e.Kind == protocol.FileEdited {
			named = append(named, e.Path)
		}
	}
	if c.Point == agent.BeforeTool && c.Tool.Command != "" {
		facts := c.log.observe(c.Tool.Command, c.Dir)
		named = slices.Concat(named, facts.Dirs, facts.Writes)
		paths = append(paths, wordsAsPaths(c.Tool.Command, c.Dir)...)
	}
	for _, path := range named {
		paths = append(paths, fsutil.Resolve(path))
	}
	enterRepositoriesOf(c, paths)
}

// classifyInRepositories also enters the repositories that only a step shows, as when a script goes to one.
func classifyInRepositories(c call) scannedCall {
	scanned := classifyTool(c)
	var paths []string
	for _, step := range scanned.steps {
		if step.Dir != "" {
			paths = append(paths, fsutil.Resolve(step.Dir))
		} else if strings.ContainsAny(c.Tool.Command, "$`*{") { // A loop may go through every repository here.
			paths = append(paths, directoriesBelow(c.Dir)...)
		}
	}
	if enterRepositoriesOf(c, paths) {
		return classifyTool(c) // Their rules may find more.
	}
	return scanned
}

// directoriesBelow lists two levels, which covers both src/NAME and src/OWNER/NAME.
func directoriesBelow(dir string) (dirs []string) {
	for _, pattern := range []string{"*", "*/*"} {
		found, _ := fs.Glob(os.DirFS(dir), pattern) // The pattern is well-formed.
		for _, name := range found {
			dirs = append(dirs, filepath.Join(dir, name))
		}
	}
	return dirs
}

// wordsAsPaths returns what the first words of a command would name if they were paths, as in `make -C shop deploy`.
func wordsAsPaths(command, dir string) (paths []string) {
	const maxWords = 64
	isPunctuation := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("'\"`();|&<>=,:", r) }
	for word := range strings.FieldsFuncSeq(command, isPunctuation) {
		if len(paths) == maxWords {
			break
		}
		if word[0] != '-' {
			word, _ = fsutil.ExpandHome(word) // After an error it is unchanged.
			paths = append(paths, filepath.Clean(agent.AbsPath(dir, word)))
		}
	}
	return paths
}

// pathsOfStep returns where a step acts, and what it names. It returns none if the place is not known.
func pathsOfStep(step approval.Step) []string {
	if step.Dir == "" {
		return nil
	}
	if step.Action == protocol.Commit || step.Action == protocol.Push {
		return []string{step.Dir} // Their words are messages and branches, which may equal a directory's name.
	}
	return append(wordsAsPaths(step.Command, step.Dir), step.Dir)
}

// enterRepositoriesOf reports whether any of the paths is in a repository with a configuration that was not known.
func enterRepositoriesOf(c call, paths []string) (isNew bool) {
	seen := map[string]bool{c.log.current.Worktree: true} // Its file was read at the launch.
	for _, path := range paths {
		for dir := path; filepath.IsAbs(dir) && !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if config.HasProjectDir(dir) && enterRepository(c, fsutil.Resolve(dir)) {
				isNew = true
			}
		}
	}
	return isNew
}

func enterRepository(c call, root string) (isNew bool) {
	if _, isKnown := config.FindRepository(c.log.current.RepositorySettings, root); isKnown {
		return false
	}
	settings := c.log.config()
	if found, err := git.Find(root); err != nil || found.Root != root || root == settings.Root {
		return false
	}
	if kept, isKept := config.FindRepository(settings.Repositories, root); isKept { // `reanchor resume` has kept them.
		c.record(event.SettingsFound(kept))
		return false
	}
	repository, warnings, found := settings.LoadRepository(root)
	if !found {
		return false
	}
	events := event.List(event.SettingsFound(repository))
	var names []string
	for _, rule := range protect.PlaceOf(c.ctx, cmp.Or(c.log.current.Dir, c.Dir)).OfRepository(c.ctx, repository) {
		events, names = append(events, event.Protected(rule, "")), append(names, config.PatternName(rule.Pattern))
	}
	if len(names) > 0 && repository.Unreadable == "" {
		events = append(events, event.PostedUntilReset(brief.Quote(protectedHeading, strings.Join(names, "\n"))))
	}
	c.record(events...)
	if keys := repository.Keys(); len(keys) > 0 && repository.Unreadable == "" {
		notice := "reanchor: " + config.ProjectFile(root) + " now applies to work in that repository: " + strings.Join(keys, ", ")
		c.log.notices = append(c.log.notices, redact.Line(notice))
	}
	if len(names) > 0 {
		warnings = append(warnings, protect.SpellingWarnings(c.ctx, root)...)
	}
	for _, warning := range warnings {
		c.warnOnce(warning)
	}
	return true
}
