package checkpoint

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// The values of Loss.Fate.
const (
	Lost      = "lost"
	Stashed   = "stashed"
	Committed = "committed"
)

// maxListed is how many of a loss's files are in its JSON.
const maxListed = 1000

// Loss is uncommitted work that has left a worktree, and has not come back.
type Loss struct {
	Time time.Time `json:"time"` // when it was noticed
	Root string    `json:"root"`
	Fate string    `json:"fate"`
	// Stash is a name such as stash@{0}, and Commit the commit that has the work. Work that is Lost has a Commit if it
	// was in a stash that has been dropped, and no checkpoint has it.
	Stash        string `json:"stash,omitempty"`
	Commit       string `json:"commit,omitempty"`
	OffBranch    bool   `json:"off_branch,omitempty"` // the branch that is checked out lacks that commit
	Checkpoint   int    `json:"checkpoint,omitempty"`
	Command      string `json:"after_command,omitempty"`
	BetweenTurns bool   `json:"between_turns,omitempty"`

	Files     []LostFile `json:"files"`
	FileCount int        `json:"file_count"`
	// Recover is the command with which a person brings the work back, if there is one.
	Recover string `json:"recover,omitempty"`

	all      checkpointstore.Files
	isHidden func(path string) bool
}

type LostFile struct {
	Path  string                `json:"path"`
	Owner checkpointstore.Owner `json:"owner"`
	Saved bool                  `json:"saved"`
}

// Losses returns the run's losses as they stand now, oldest first.
func (r Run) Losses(ctx context.Context, index checkpointstore.Index) []Loss {
	return r.describe(ctx, index, index.Losses)
}

func (r Run) describe(ctx context.Context, index checkpointstore.Index, recorded []checkpointstore.Loss) (losses []Loss) {
	for _, record := range recorded {
		files, _ := r.Store().List(record.List) // Restoring reports the damage.
		loss := Loss{
			Time: record.Time, Root: record.Root, Fate: Lost, Commit: record.Commit, Checkpoint: record.Checkpoint,
			Command: record.Command, BetweenTurns: record.BetweenTurns,
		}
		if record.Commit != "" {
			repo, err := git.At(record.Root)
			if err != nil {
				repo = git.Objects(record.CommonDir)
			}
			loss.Fate, loss.OffBranch = Committed, record.OffBranch && !repo.HeadHas(ctx, record.Commit)
			files = slices.DeleteFunc(files, func(f checkpointstore.File) bool { return !loss.OffBranch && f.Owner == checkpointstore.TheRun })
		} else {
			files = stillMissing(ctx, record.Root, files)
		}
		if len(files) == 0 {
			continue
		}
		if record.Stash != "" {
			loss.findStash(ctx, record)
		}
		loss.all, loss.FileCount, loss.isHidden = files, len(files), r.SecretOrExcluded(index, record.Root)
		for _, f := range files[:min(len(files), maxListed)] {
			loss.Files = append(loss.Files, LostFile{f.Path, f.Owner, f.IsSaved()})
		}
		loss.Recover = loss.recoverCommand(r.Run.ID())
		losses = append(losses, loss)
	}
	return losses
}

// stillMissing leaves out the files that have come back since the last checkpoint, or after the run.
func stillMissing(ctx context.Context, root string, files checkpointstore.Files) checkpointstore.Files {
	var present []git.DirtyFile
	for i, stat := range fsutil.LstatAll(root, pathsOf(files)) {
		if stat.HasContent() && files[i].ID != "" {
			present = append(present, git.DirtyFile{Path: files[i].Path, Stat: stat})
		}
	}
	blobs := map[string]string{}
	for i, digest := range digestsIn(ctx, root, present) {
		blobs[present[i].Path] = digest.Blob
	}
	return slices.DeleteFunc(files, func(f checkpointstore.File) bool { return f.ID != "" && blobs[f.Path] == f.Blob })
}

func (l *Loss) findStash(ctx context.Context, record checkpointstore.Loss) {
	stashes := git.Objects(record.CommonDir).Stashes(ctx)
	if i := slices.Index(stashes, record.Stash); i >= 0 {
		l.Fate, l.Stash, l.Commit = Stashed, fmt.Sprintf("stash@{%d}", i), record.Stash
	} else if record.Checkpoint == 0 {
		l.Commit = record.Stash
	}
}

func (l Loss) recoverCommand(run string) string {
	switch {
	case l.Fate == Committed:
		return ""
	case l.Commit != "":
		// Git takes a short hash that has only digits for a position in the list of stashes.
		return shell.Join([]string{"git", "-C", l.Root, "stash", "apply", l.Commit})
	case len(l.Unsaved()) == l.FileCount:
		return ""
	}
	return fmt.Sprintf("reanchor restore %d --lost --run %s", l.Checkpoint, run)
}

// MostImportantFirst takes losses in the order in which they happened. It puts first the person's work that vanished
// while the agent worked, and among equals the newest.
func MostImportantFirst(losses []Loss) []Loss {
	rank := func(l Loss) int {
		switch {
		case l.Fate == Committed || l.BetweenTurns:
			return 3
		case l.Fate == Stashed:
			return 2
		case l.IsTheRunsOwn():
			return 1
		}
		return 0
	}
	slices.Reverse(losses)
	slices.SortStableFunc(losses, func(a, b Loss) int { return rank(a) - rank(b) })
	return losses
}

// IsOutOfSight is false for work that is committed on the branch, and so still on disk.
func (l Loss) IsOutOfSight() bool { return l.Fate != Committed || l.OffBranch }

// Paths returns the files of one owner, or of all if owner is empty.
func (l Loss) Paths(owner checkpointstore.Owner) []string {
	return l.pathsWhere(func(f checkpointstore.File) bool { return owner == "" || f.Owner == owner })
}

// Unsaved returns the files of which there is no copy.
func (l Loss) Unsaved() []string {
	return l.pathsWhere(func(f checkpointstore.File) bool { return l.Fate == Lost && !f.IsSaved() })
}

// Hidden returns the lost files that have a copy which only a person may restore.
func (l Loss) Hidden() []string {
	return l.pathsWhere(func(f checkpointstore.File) bool {
		return l.Fate == Lost && l.Checkpoint != 0 && f.IsSaved() && l.isHidden(f.Path)
	})
}

// IsTheRunsOwn reports whether all of it is the agent's work.
func (l Loss) IsTheRunsOwn() bool {
	return !slices.ContainsFunc(l.all, func(f checkpointstore.File) bool { return f.Owner != checkpointstore.TheRun })
}

func (l Loss) pathsWhere(matches func(checkpointstore.File) bool) (paths []string) {
	for _, f := range l.all {
		if matches(f) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// Without returns the loss without the files that match.
func (l Loss) Without(matches func(checkpointstore.File) bool) Loss {
	l.all = slices.DeleteFunc(slices.Clone(l.all), matches)
	l.FileCount = len(l.all)
	l.Files = slices.DeleteFunc(slices.Clone(l.Files), func(f LostFile) bool {
		_, isKept := l.all.Find(f.Path)
		return !isKept
	})
	return l
}

// Outcome says where the work went, as the end of a sentence whose subject is the work.
func (l Loss) Outcome() string {
	commit := "went into commit " + text.Head(l.Commit, 12)
	switch {
	case l.Fate == Stashed:
		return "went into " + l.Stash
	case l.Fate == Committed && l.OffBranch:
		return commit + ", which is not on the branch that is checked out"
	case l.Fate == Committed:
		return commit
	case l.Commit != "":
		return "vanished with a stash that was dropped"
	}
	return "vanished"
}

// Summary says in one line, for a person, what went where and how to get it back.
func (l Loss) Summary() string {
	paths := l.Paths("")
	summary := "uncommitted work in " + text.Count(l.FileCount, "file") + " " + l.Outcome()
	if l.BetweenTurns {
		summary += " while the agent was idle"
	}
	if len(paths) > 0 {
		summary += " (" + text.Some(paths, l.FileCount, 3) + ")"
	}
	if earlier := len(l.Paths(checkpointstore.BeforeTheRun)); earlier == l.FileCount {
		summary += ", all of it yours from before the run"
	} else if earlier > 0 {
		summary += fmt.Sprintf(", %d with your work from before the run", earlier)
	}
	if unsaved := len(l.Unsaved()); unsaved > 0 {
		summary += "; " + text.Count(unsaved, "file") + " could not be saved"
	}
	if l.Recover != "" {
		summary += ". To restore it: `" + l.Recover + "`"
	}
	return redact.Line(summary)
}

// RestoreArguments returns the arguments of `reanchor restore` for an agent in dir, or nil if it can restore nothing. A
// directory that is gone stands for its files. If they are still too many, or cannot be shown, they are not named.
func (l Loss) RestoreArguments(dir string) []string {
	const maxPaths, maxBytes = 12, 400
	paths := l.pathsWhere(func(f checkpointstore.File) bool { return f.IsSaved() && !l.isHidden(f.Path) })
	if len(paths) == 0 {
		return nil
	}
	if len(paths) > maxPaths {
		paths = slices.Compact(text.Map(paths, l.goneDirectoryOf))
	}
	for i, file := range paths {
		paths[i] = filepath.Join(l.Root, file)
		if relative, isBelow := fsutil.Below(dir, paths[i]); isBelow {
			paths[i] = relative
		}
	}
	wasOnlyStaged := slices.ContainsFunc(l.all, func(f checkpointstore.File) bool { return f.IsSaved() && f.ID == f.Staged.ID })
	if joined := shell.Join(paths); wasOnlyStaged || len(paths) > maxPaths || len(joined) > maxBytes || redact.Text(redact.Line(joined)) != joined {
		return []string{strconv.Itoa(l.Checkpoint), "--yes", "--lost"}
	}
	return append([]string{strconv.Itoa(l.Checkpoint), "--yes", "--"}, paths...)
}

// goneDirectoryOf returns the highest directory above a file that no longer exists, or else the file.
func (l Loss) goneDirectoryOf(file string) string {
	for dir := path.Dir(file); dir != "." && !fsutil.Exists(filepath.Join(l.Root, dir)); dir = path.Dir(dir) {
		file = dir
	}
	return file
}
