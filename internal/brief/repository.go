package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
)

func repositoriesSection(f Facts) part {
	const failed = "The repository could not be inspected. Try `git status` and `git diff` yourself:"
	const none literal = "The working directory is not in a git repository, so there is no diff. Look at the files themselves."
	shares := []share{{quote(failed, strings.Join(f.Problems, "\n")), 2}}
	if len(f.Repositories) == 0 && len(f.Problems) == 0 {
		shares = append(shares, share{none, neverCut})
	}
	for i, r := range f.Repositories {
		label, weight := "", 4
		if i > 0 {
			label, weight = "Another repository that changed during the run:", 2
		}
		shares = append(shares, share{repositoryPart(r, label, !f.forNewSubagent()), weight})
	}
	return section("Repository", shares...)
}

func repositoryPart(r probe.Repository, label string, withHunks bool) part {
	own, others := splitChanges(r)
	var rest literal
	switch {
	case r.Untouched > 0:
		rest = literal("Left out: " + text.Count(r.Untouched, "untracked file") + " that this run is not known to have touched.")
	case len(r.Changes) == 0 && r.Stashes > 0:
		rest = "Nothing is uncommitted, apart from what is stashed."
	case len(r.Changes) == 0:
		rest = "The working tree is clean."
	}
	commits := text.Map(r.Commits, func(c git.Commit) string { return shortHash(c.Hash) + " " + c.Subject })
	otherChanges := changesPart(r, text.Count(len(others), "changed file")+" from before the run or by someone else:", others, withHunks)
	return group{shares: []share{
		{listOf(label, positionLines(r)), 20},
		{listOf(text.Count(r.CommitCount, "commit")+" since the run began, newest first:", commits), 2},
		{firstThenRest{ownChanges(r, own, withHunks), otherChanges}, 13},
		{rest, neverCut},
	}}
}

// splitChanges separates the changes that may be the run's own from the others.
func splitChanges(r probe.Repository) (own, others []git.Change) {
	for _, change := range r.Changes {
		if r.Origins[change.Path].IsOwn() {
			own = append(own, change)
		} else {
			others = append(others, change)
		}
	}
	return own, others
}

func ownChanges(r probe.Repository, own []git.Change, withHunks bool) part {
	return changesPart(r, text.Count(len(own), "changed file")+", riskiest first:", own, withHunks)
}

// firstThenRest gives its first part all the room that it needs, except for a few lines of the second.
type firstThenRest struct{ first, rest part }

func (p firstThenRest) render(budget int) string {
	const reserved = 300
	first := p.first.render(budget - min(len(p.rest.render(unlimited)), reserved, budget/2))
	return first + p.rest.render(budget-len(first))
}

// changes is a list of files, followed by their hunks.
type changes struct {
	files  list
	hunks  []hunk
	unread int    // the files that have a diff which was not read
	diff   string // the command that shows the hunks
}

func changesPart(r probe.Repository, label string, files []git.Change, withHunks bool) changes {
	dirtyBefore := make(map[string]bool, len(r.DirtyBefore))
	for _, path := range r.DirtyBefore {
		dirtyBefore[path] = true
	}
	c := changes{diff: "git diff " + cmp.Or(shortHash(r.DiffBase), "HEAD")}
	c.files = listOf(label, text.Map(files, func(f git.Change) string { return changeLine(f, r.Origins[f.Path], dirtyBefore[f.Path]) }))
	for _, f := range files {
		rest := "`" + c.diff + "`"
		if f.State == git.Untracked {
			rest = "the file"
		}
		if f.Patch != "" && withHunks {
			c.hunks = append(c.hunks, hunk{redact.Sanitize("--- " + redact.Line(f.Path) + "\n" + f.Patch), rest, f.Truncated})
		} else if withHunks && (f.Omitted == "" || f.Omitted == git.OmittedOverLimit) {
			c.unread++
		}
	}
	return c
}

// render gives the list up to half of the room, and more if the hunks leave it.
func (c changes) render(budget int) string {
	all := c.files.render(unlimited)
	hunks := strings.Join(text.Map(c.hunks, func(h hunk) string { return h.render(unlimited) }), "")
	if whole := all + hunks + c.missing(false, len(c.hunks)); len(whole) <= budget {
		return whole
	}
	budget -= len(c.missing(true, 0))
	files := cmp.Or(c.files.render(max(budget/2, budget-len(hunks))), c.files.render(budget))
	if files == "" {
		return ""
	}
	hunks, shown := c.fittingHunks(budget - len(files))
	if shown == 0 {
		files = c.files.render(budget)
	}
	return files + hunks + c.missing(files != all, shown)
}

// fittingHunks shares the room among as many of the first hunks as get a useful part of it.
func (c changes) fittingHunks(budget int) (rendered string, count int) {
	var shares []share
	var whole []string
	for _, h := range c.hunks {
		shares, whole = append(shares, share{h, 1}), append(whole, h.render(unlimited))
		body, fits := divide(shares, whole, budget)
		if !fits {
			break
		}
		rendered, count = body, len(shares)
	}
	return rendered, count
}

// missing says how to get what was cut.
func (c changes) missing(listIsCut bool, shownHunks int) string {
	var sentences []string
	if listIsCut {
		sentences = append(sentences, "`git status` lists them all.")
	}
	if n := c.unread + len(c.hunks) - shownHunks; n > 0 {
		sentences = append(sentences, "The diff is not shown for "+text.Count(n, "file")+"; use `"+c.diff+" -- PATH`, or read a new file.")
	}
	return literal(strings.Join(sentences, " ")).render(unlimited)
}

func positionLines(r probe.Repository) []string {
	branch := "branch " + r.Branch
	if r.Branch == "" {
		branch = "detached (no branch)"
	}
	if r.BranchBefore != "" && r.BranchBefore != r.Branch {
		branch += " (the run began on " + r.BranchBefore + ")"
	}
	position := []string{r.Root, branch + ", HEAD " + cmp.Or(shortHash(r.Commit), "unborn (no commits yet)")}
	if r.Push.State != "" {
		position = append(position, pushLine(r.Push, r.Branch))
	}
	if r.Stashes > 0 {
		position = append(position, text.Count(r.Stashes, "stash")+"; see `git stash list`")
	}
	if r.Operation != "" {
		position = append(position, r.Operation+" in progress")
	}
	return slices.Concat(position, r.Problems)
}

// pushLine claims nothing about a remote that the last fetch or push did not show.
func pushLine(p git.Push, branch string) string {
	const asOf = " (as of the last fetch or push)"
	onRemote := "all its commits are on some remote branch"
	if p.Ahead > 0 {
		onRemote = text.Count(p.Ahead, "commit") + " on no remote branch"
	}
	switch {
	case p.State == git.NoRemote:
		return "not pushed: the repository has no remote"
	case p.State == git.NotFetched:
		return "unknown whether pushed: this clone does not track the branch on its remote; check with `git ls-remote`"
	case p.State == git.UpstreamGone:
		return "its upstream " + p.Branch + " was deleted or never pushed; " + onRemote + asOf
	case p.State == git.NotOnRemote && branch == "":
		return onRemote + asOf
	case p.State == git.NotOnRemote:
		return "not pushed under this name; " + onRemote + asOf
	case p.Ahead > 0 && p.Behind > 0:
		return fmt.Sprintf("%s not pushed to %s, which has %d that HEAD lacks%s", text.Count(p.Ahead, "commit"), p.Branch, p.Behind, asOf)
	case p.Ahead > 0:
		return text.Count(p.Ahead, "commit") + " not pushed to " + p.Branch + asOf
	case p.Behind > 0:
		return "pushed to " + p.Branch + ", which is " + text.Count(p.Behind, "commit") + " ahead" + asOf
	}
	return "pushed to " + p.Branch + asOf
}

func shortHash(hash string) string { return text.Head(hash, 12) }

func changeLine(c git.Change, origin probe.Origin, dirtyBefore bool) string {
	line := c.State + " " + c.Path + prefixed(" from ", c.From)
	if c.Staged {
		line += " (staged)"
	}
	if dirtyBefore {
		line += " (already modified before the run)"
	}
	line += originNote(origin)
	if c.Omitted != "" && c.Omitted != git.OmittedOverLimit {
		line += " (not shown: " + c.Omitted + ")"
	}
	return line
}

func originNote(origin probe.Origin) string {
	switch origin {
	case probe.Others:
		return " (changed by someone else)"
	case probe.OwnThenOthers:
		return " (changed in this run, then changed by someone else)"
	}
	return ""
}

// hunk is one file's diff. It loses its end when cut.
type hunk struct {
	body      string
	rest      string // what has the rest
	truncated bool
}

func (h hunk) render(budget int) string {
	const useful = 300
	missing := "\n[… cut; " + h.rest + " has the rest]"
	body := h.body
	room := budget - len(fence("", body)) + len(body)
	if len(body) <= room && !h.truncated {
		return fence("", body)
	}
	room -= len(missing)
	if room < min(useful, len(body)) {
		return ""
	}
	kept := text.Head(body, room)
	if end := strings.LastIndexByte(kept, '\n'); len(kept) < len(body) && end > room/2 {
		kept = kept[:end]
	}
	return fence("", kept+missing)
}

const sinceBudget = 900

// ChangesSince describes how a worktree has changed, or returns "" if it has not. when names the earlier
// moment.
func ChangesSince(when string, before, now state.Tree, files probe.Changes) string {
	if before.Root == "" || before.Root != now.Root {
		return ""
	}
	var changes []string
	compare := func(what, is, was, ifEmpty string) string {
		return fmt.Sprintf("%s is now %s, not %s", what, cmp.Or(is, ifEmpty), cmp.Or(was, ifEmpty))
	}
	if before.Branch != now.Branch {
		changes = append(changes, compare("the branch", now.Branch, before.Branch, "detached"))
	}
	if before.Head != now.Head {
		changes = append(changes, compare("HEAD", shortHash(now.Head), shortHash(before.Head), "unborn"))
	}
	for _, path := range files.Paths {
		changes = append(changes, "changed: "+path+originNote(files.Origins[path]))
	}
	if files.Unnamed {
		changes = append(changes, "other files changed; see `git status`")
	}
	return listOf("[reanchor] Since "+when+", this has changed on disk. Reread a file before you rely on it:", changes).render(sinceBudget)
}
