package checkpoint

import (
	"slices"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/shell"
)

// minOverwritten is how many lines of the person's must all be gone before a change that no command announced is a loss.
const minOverwritten = 3

// fateOf judges a file of the previous checkpoint that has changed, or is no longer listed.
func (c *comparison) fateOf(f, now checkpointstore.File) fate {
	isStillDirty := now.Kind != "" && !now.IsDeleted() && (now.Size > 0 || f.Size == 0)
	switch {
	case sameContent(f, now) && (f.Owner == checkpointstore.TheRun || c.BetweenTurns || c.w.Head == c.w.before.Head):
		return fate{} // Someone has committed their own work, or git now ignores the file.
	case c.arrived[f.ID]:
		return fate{}
	case c.stashWith(f) != "":
		return fate{stash: c.stashWith(f)}
	case isStillDirty:
		return fate{isLost: c.isOverwritten(f, now)}
	}
	if found, isCommitted := c.commitWith(f, now); isCommitted {
		return found
	}
	if sameContent(f, now) || c.livesOn(f, now) || f.Owner == checkpointstore.TheRun && c.isBuildOutput(f) {
		return fate{}
	}
	c.isOnlyCopy = true
	return fate{isLost: !c.isDeliberate(f, now)}
}

func (c *comparison) stashWith(f checkpointstore.File) string {
	for _, stash := range c.stashes() {
		if _, has := stash.Files[f.Path]; has {
			return stash.Commit
		}
	}
	return ""
}

// commitWith finds the commit that a file's work went into. Committing one's own work on the branch needs no mention.
func (c *comparison) commitWith(f, now checkpointstore.File) (found fate, isCommitted bool) {
	since := c.index.Latest().Time.Truncate(time.Second)
	for _, commit := range c.commits() {
		written, has := commit.Files[f.Path]
		isEditedSince := has && written.ID != f.Blob
		if !has || isEditedSince && (commit.Time.Before(since) || f.Owner != checkpointstore.TheRun && !c.BetweenTurns && !c.isIn(f, written.ID)) {
			continue
		}
		offBranch := written.ID != now.Blob && (c.w.isGone || !c.w.repo.HeadHas(c.ctx, commit.Commit))
		if (f.Owner == checkpointstore.TheRun || c.BetweenTurns) && !offBranch {
			return fate{}, true
		}
		return fate{commit: commit.Commit, offBranch: offBranch}, true
	}
	return fate{}, false
}

// isIn reports whether any of a file's work is in a blob, or was changed on purpose before that was made.
func (c *comparison) isIn(f checkpointstore.File, blob string) bool {
	if c.State().Work.Files[c.w.Root+"/"+f.Path].Edited >= f.Changed {
		return true
	}
	work, isText := c.texts.workOf(f)
	return !isText || len(work) < minOverwritten || work.countIn(c.texts.blob(blob)) > 0
}

// isOverwritten reports whether the run has replaced a file's work, and not only edited it.
func (c *comparison) isOverwritten(f, now checkpointstore.File) bool {
	path, discards := c.w.Root+"/"+f.Path, c.discardsThatRan(f)
	byGit := slices.ContainsFunc(discards, func(d shell.Discard) bool { return d.ByGit })
	if f.ID == "" || f.Owner == checkpointstore.TheRun && !byGit || c.BetweenTurns || !changedByRun(c.State(), path, now) {
		return false
	}
	c.isOnlyCopy = c.isOnlyCopy || !changedByRun(c.State(), path, f) // It is the file as the person left it.
	if len(discards) == 0 && c.wasEdited(f, now) {
		return false
	}
	work, isText := c.texts.workOf(f)
	if !isText {
		return len(discards) > 0
	}
	isEnough := len(work) >= minOverwritten || len(work) > 0 && len(discards) > 0
	return isEnough && work.countIn(c.texts.file(path)) == 0
}

// wasEdited reports whether an editing tool gave a file its present content.
func (c *comparison) wasEdited(f, now checkpointstore.File) bool {
	return !now.IsDeleted() && c.State().Work.Files[c.w.Root+"/"+f.Path].Edited >= now.Changed
}

// livesOn reports whether most of a file's work is in what is now at its path or, if nothing is, in a new file.
func (c *comparison) livesOn(f, now checkpointstore.File) bool {
	const maxNewFiles = 20
	paths := []string{c.w.Root + "/" + f.Path}
	if now.IsDeleted() {
		paths = nil
		files, _ := newFiles([]*worktree{c.w})
		for _, arrived := range files[:min(len(files), maxNewFiles)] {
			paths = append(paths, c.w.Root+"/"+arrived.Path)
		}
	}
	if len(paths) == 0 || f.Base != "" && now.Blob == f.Base {
		return false
	}
	work, _ := c.texts.workOf(f)
	return len(work) > 0 && slices.ContainsFunc(paths, func(path string) bool { return 2*work.countIn(c.texts.file(path)) > len(work) })
}

func (c *comparison) isBuildOutput(f checkpointstore.File) bool {
	return f.Kind != checkpointstore.Tracked && (risk.Generated(f.Path) || f.ID != "" && c.texts.isBinary(f) && !c.isSweptByGit(f))
}

func (c *comparison) isSweptByGit(f checkpointstore.File) bool {
	return slices.ContainsFunc(c.discardsThatRan(f), func(d shell.Discard) bool { return d.ByGit })
}

// isDeliberate reports whether the agent has undone or removed its own work, knowing what it was. After a reset it may
// no longer know, and a git command does not show which files it takes.
func (c *comparison) isDeliberate(f, now checkpointstore.File) bool {
	if f.Owner != checkpointstore.TheRun || c.BetweenTurns || c.isSweptByGit(f) {
		return false
	}
	path := c.w.Root + "/" + f.Path
	isWritten := c.Occasion != BeforeCall && slices.Contains(c.Writes, path)
	if !now.IsDeleted() {
		return isWritten || c.wasEdited(f, now)
	}
	return (isWritten || len(c.discardsThatRan(f)) > 0) && time.UnixMilli(f.Changed).After(c.State().LastReset.Time)
}
