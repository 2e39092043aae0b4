package checkpoint

import (
	"path"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/shell"
)

const (
	// Work has been replaced if less than littleLeft of it is there, and lives on in another file if more than mostLeft is.
	littleLeft, mostLeft = 0.25, 0.66
	// minOverwritten is how many lines must be replaced before a change that no command announced is a loss.
	minOverwritten = 3
)

// fate is what became of a file's work. The zero fate means that it is still there, or is of no worth.
type fate struct {
	isLost        bool
	stash, commit string
	offBranch     bool
}

// fateOf judges a file of the previous checkpoint that has changed, or is no longer listed.
func (c *comparison) fateOf(f, now checkpointstore.File) fate {
	isOwn, isCommittedOrIgnored := f.Owner == checkpointstore.TheRun, sameContent(f, now)
	isStillDirty := now.Kind != "" && !now.IsDeleted() && (now.Size > 0 || f.Size == 0) && (f.Staged.ID == "" || now.Blob != f.Staged.ID)
	switch {
	case isCommittedOrIgnored && c.w.Head == c.w.before.Head:
		c.isOnlyCopy = c.isOnlyCopy || !isOwn
		return fate{}
	case isCommittedOrIgnored && (isOwn || c.BetweenTurns), c.arrived[f.ID], c.wasWrittenByMerge(f):
		return fate{}
	case c.stashWith(f) != "":
		return fate{stash: c.stashWith(f)}
	case isStillDirty:
		return fate{isLost: c.isOverwritten(f, now)}
	}
	if found, isCommitted := c.commitWith(f, now); isCommitted {
		return found
	}
	if isCommittedOrIgnored || isOwn && c.isBuildOutput(f) {
		return fate{}
	}
	c.isOnlyCopy = true
	return fate{isLost: !c.isDeliberate(f, now) && !c.livesOn(f, now)}
}

func (c *comparison) pathOf(f checkpointstore.File) string { return c.w.Root + "/" + f.Path }

// editedSince reports whether one of the agent's editing tools has changed a file at or after a time.
func (c *comparison) editedSince(f checkpointstore.File, unixMilli int64) bool {
	return c.State().Work.Files[c.pathOf(f)].Edited >= max(unixMilli, 1)
}

// wasWrittenByMerge reports whether git wrote the content in a merge or the like that was under way, and can do so again.
func (c *comparison) wasWrittenByMerge(f checkpointstore.File) bool {
	isByGit := f.Owner == checkpointstore.TheRun && !c.editedSince(f, f.Changed) || f.Owner == checkpointstore.SomeoneElse && c.BetweenTurns
	if c.w.before.Operation == "" || f.Kind != checkpointstore.Tracked || !isByGit {
		return false
	}
	c.isOnlyCopy = true // A command may have resolved a conflict in it.
	return true
}

func (c *comparison) stashWith(f checkpointstore.File) string {
	for _, stash := range c.stashes() {
		if written, has := stash.Files[f.Path]; has && c.isIn(f, written.ID) {
			return stash.Commit
		}
	}
	return ""
}

// commitWith finds the commit that a file's work went into. Committing one's own work on the branch needs no mention.
func (c *comparison) commitWith(f, now checkpointstore.File) (found fate, isCommitted bool) {
	since, isOwn := c.index.Latest().Time.Truncate(time.Second), f.Owner == checkpointstore.TheRun || c.BetweenTurns
	for _, commit := range c.commits() {
		written, has := commit.Files[f.Path]
		isNew := !commit.Time.Before(since)
		if !has || written.ID != f.Blob && (!isNew || !isOwn && !c.isIn(f, written.ID)) {
			continue
		}
		offBranch := written.ID != now.Blob && !c.w.repo.HeadHas(c.ctx, commit.Commit)
		if isOwn && (!offBranch || !isNew) {
			return fate{}, true
		}
		return fate{commit: commit.Commit, offBranch: offBranch}, true
	}
	return fate{}, false
}

// isIn reports whether a file's work is in a blob, or was changed on purpose before that was made.
func (c *comparison) isIn(f checkpointstore.File, blob string) bool {
	if blob == f.Blob || c.editedSince(f, c.index.Latest().Time.UnixMilli()) {
		return true
	}
	work := c.texts.workOf(f)
	isEnough := work.lines >= minOverwritten || work.lines > 0 && len(c.discardsThatRan(f)) > 0
	return !isEnough || work.shareIn(c.texts.workIn(c.texts.blob(blob), f)) >= littleLeft
}

// isOverwritten reports whether the run has replaced a file's work, and not only edited it.
func (c *comparison) isOverwritten(f, now checkpointstore.File) bool {
	s, isAnnounced := c.State(), len(c.discardsThatRan(f)) > 0
	if f.ID == "" || f.Owner == checkpointstore.TheRun && !c.isSweptByGit(f) || c.BetweenTurns || !changedByRun(s, c.pathOf(f), now) {
		return false
	}
	c.isOnlyCopy = c.isOnlyCopy || c.isSweptByGit(f) || !changedByRun(s, c.pathOf(f), f) // The last is the file as the person left it.
	if !isAnnounced && c.editedSince(f, now.Changed) {
		return false
	}
	work := c.texts.workOf(f)
	if work.lines == 0 {
		return isAnnounced && c.texts.isBinary(f)
	}
	left := work.shareIn(c.texts.workIn(textOfFile(c.pathOf(f)), f))
	return left < littleLeft && (isAnnounced || work.lines >= minOverwritten) || left < 1 && c.isSweptByGit(f)
}

// livesOn reports whether most of a file's work is in what is now at its path or, if nothing is, in a new file.
func (c *comparison) livesOn(f, now checkpointstore.File) bool {
	const maxOtherNames = 20
	if !now.IsDeleted() {
		return now.Blob != f.Base && now.Blob != f.Staged.ID && c.isMostlyIn(f, c.texts.workOf(f), f.Path)
	}
	arrivals := c.arrivals()
	if len(arrivals) == 0 {
		return false
	}
	work := c.texts.workOf(f)
	for i, other := range arrivals {
		hasSameName := path.Base(other) == path.Base(f.Path)
		if hasSameName && c.texts.reads > maxTexts || (hasSameName || i < maxOtherNames) && c.isMostlyIn(f, work, other) {
			return true
		}
	}
	return false
}

func (c *comparison) isMostlyIn(f checkpointstore.File, work work, other string) bool {
	return work.lines > 0 && work.shareIn(c.texts.workIn(textOfFile(c.w.Root+"/"+other), f)) > mostLeft
}

func (c *comparison) isBuildOutput(f checkpointstore.File) bool {
	isProgram := f.Kind != checkpointstore.Tracked && f.ID != "" && !c.isSweptByGit(f) && c.texts.isBinary(f)
	return isProgram || risk.Generated(f.Path) && !c.editedSince(f, 0)
}

// discardsThatRan returns those that are about a file.
func (c *comparison) discardsThatRan(f checkpointstore.File) []shell.Discard {
	if c.Occasion == BeforeCall {
		return nil
	}
	return covering(c.Discards, c.pathOf(f), f.Kind)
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
	isNamed := c.Occasion != BeforeCall && (slices.Contains(c.Writes, c.pathOf(f)) || strings.Contains(c.Line, path.Base(f.Path)))
	switch {
	case c.Restores && c.Occasion != BeforeCall:
		return true
	case !now.IsDeleted():
		return isNamed || c.editedSince(f, now.Changed)
	}
	return (isNamed || len(c.discardsThatRan(f)) > 0) && time.UnixMilli(f.Changed).After(c.State().LastReset.Time)
}

// fateAfterStash judges a file of a stash that has been popped or dropped.
func (c *comparison) fateAfterStash(f, now checkpointstore.File) fate {
	switch {
	case c.isBack(f, now), c.arrived[f.ID]:
		return fate{}
	case c.stashWith(f) != "":
		return fate{stash: c.stashWith(f)}
	}
	return fate{isLost: now.Kind == "" || c.texts.workOf(f).lines > 0} // Without lines to look for, a dirty file is taken to be merged.
}

// fateOfMissing judges a file of an earlier loss again. It reads the file only if that has changed since the last time.
func (c *comparison) fateOfMissing(f, now checkpointstore.File) fate {
	isUnchanged := now.Changed < c.index.Latest().Time.Add(-time.Second).UnixMilli()
	return fate{isLost: isUnchanged && !sameContent(f, now) || !c.isBack(f, now)}
}

// isBack reports whether work that had left a file is in it again.
func (c *comparison) isBack(f, now checkpointstore.File) bool {
	return sameContent(f, now) || !now.IsDeleted() && (f.Blob == now.Blob || c.livesOn(f, now))
}

// hasTwin reports whether a file is a copy, or has been copied, and the other one is still there.
func (c *comparison) hasTwin(f checkpointstore.File) bool {
	start := c.index.Checkpoints[0].Time.UnixMilli()
	changed, has := c.contents()[f.Blob]
	return has && f.ID != "" && max(changed, f.Changed) > start
}
