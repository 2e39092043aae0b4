package probe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// ChangedFile is a protected file that the agent changed.
type ChangedFile struct {
	Path string `json:"path"` // absolute outside the worktree that the agent works in
	// Checkpoint has the file as it should be, and is 0 if none does.
	Checkpoint int  `json:"checkpoint,omitempty"`
	IsNew      bool `json:"new,omitempty"`
	// Committed is set if a commit has the change, and Restored if the file itself is as it should be again.
	Committed bool `json:"committed,omitempty"`
	Restored  bool `json:"restored,omitempty"`

	Absolute string `json:"-"`
}

// Detail says what else is needed to undo the change.
func (f ChangedFile) Detail() string {
	switch {
	case f.Restored:
		return " (restored on disk, but still changed in the last commit)"
	case f.Committed:
		return " (committed, so commit it again once it is restored)"
	}
	return ""
}

// Digest changes with the file.
func (f ChangedFile) Digest() string {
	return text.Digest(fmt.Sprint(f.Absolute, fsutil.Lstat(f.Absolute).Changed))[:12]
}

// BrokenFiles returns the files of all broken rules, each once.
func BrokenFiles(rules []Rule) (files []ChangedFile) {
	seen := map[string]bool{}
	for _, rule := range rules {
		for _, file := range rule.Broken {
			if !seen[file.Path] {
				files, seen[file.Path] = append(files, file), true
			}
		}
	}
	return files
}

// RestoreArguments returns the arguments of each `reanchor restore` that is needed to put the files back. Their
// paths are absolute, because the agent may be in any directory.
func RestoreArguments(files []ChangedFile, flags ...string) (commands [][]string) {
	const maxBytes = 500 // of one command's paths; the next stop names the rest
	type source struct {
		checkpoint int
		deletes    bool
	}
	var sources []source
	paths := map[source][]string{}
	for _, file := range files {
		if from := (source{file.Checkpoint, file.IsNew}); file.Checkpoint != 0 && !file.Restored && len(strings.Join(paths[from], " ")) < maxBytes {
			if paths[from] == nil {
				sources = append(sources, from)
			}
			paths[from] = append(paths[from], file.Absolute)
		}
	}
	for _, from := range sources {
		arguments := append([]string{strconv.Itoa(from.checkpoint)}, flags...)
		if from.deletes {
			arguments = append(arguments, "--delete")
		}
		commands = append(commands, slices.Concat(arguments, []string{"--"}, paths[from]))
	}
	return commands
}

// DescribeBroken names the files in a clause.
func DescribeBroken(files []ChangedFile) string {
	paths := text.Map(files, func(f ChangedFile) string { return f.Path })
	return redact.Line("the agent changed " + text.Some(paths, len(paths), 3) + ", which you protected")
}
