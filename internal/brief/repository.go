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
	const none literal = "The working directory is in no git repository, so there is no diff. Look at the files themselves."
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
	dirtyBefore := make(map[string]bool, len(r.DirtyBefore))
	for _, path := range r.DirtyBefore {
		dirtyBefore[path] = true
	}
	var files []string
	var hunks []share
	unshown := 0
	diff := "git diff " + cmp.Or(shortHash(r.DiffBase), "HEAD")
	for _, change := range r.Changes {
		files = append(files, changeLine(change, dirtyBefore[change.Path]))
		switch {
		case change.Patch != "" && withHunks:
			body := redact.Sanitize("--- " + redact.Line(change.Path) + "\n" + change.Patch)
			hunks = append(hunks, share{hunk{body, diff, change.Truncated}, 1})
		case change.Omitted == "":
			unshown++
		}
	}
	var clean, rest literal
	if len(files) == 0 {
		clean = "The working tree is clean."
	}
	if unshown > 0 && withHunks {
		rest = literal("No hunks here for " + text.Count(unshown, "file") + "; use `" + diff + " -- PATH`.")
	}
	commits := text.Map(r.Commits, func(c git.Commit) string { return shortHash(c.Hash) + " " + c.Subject })
	return group{shares: []share{
		{listOf(label, positionLines(r)), 20},
		{clean, neverCut},
		{listOf(text.Count(r.CommitCount, "commit")+" since the run began, newest first:", commits), 2},
		{listOf(text.Count(len(files), "changed file")+", riskiest first:", files), 8},
		{group{shares: hunks}, 5},
		{rest, neverCut},
	}}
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
	if r.Operation != "" {
		position = append(position, r.Operation+" in progress")
	}
	return slices.Concat(position, r.Problems)
}

func shortHash(hash string) string { return text.Head(hash, 12) }

func changeLine(c git.Change, dirtyBefore bool) string {
	line := c.State + " " + c.Path + prefixed(" from ", c.From)
	if c.Staged {
		line += " (staged)"
	}
	if dirtyBefore {
		line += " (dirty before the run)"
	}
	if c.Omitted != "" {
		line += " (not shown: " + c.Omitted + ")"
	}
	return line
}

// hunk is one file's diff. It loses its end when cut.
type hunk struct {
	body      string
	command   string // shows the rest
	truncated bool
}

func (h hunk) render(budget int) string {
	const useful = 300
	missing := "\n[… cut; `" + h.command + "` has the rest]"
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
// moment, and committed lists the files that differ between the two HEADs.
func ChangesSince(when string, before, now state.Tree, committed []string) string {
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
	if before.Digest != now.Digest {
		listed := map[string]bool{}
		for _, path := range append(now.ChangedSince(before), committed...) {
			if !listed[path] {
				listed[path] = true
				changes = append(changes, "changed: "+path)
			}
		}
		if len(listed) == 0 {
			changes = append(changes, "files changed; see `git status`")
		}
	}
	return listOf("[reanchor] Since "+when+", this has changed on disk. Reread a file before you rely on it:", changes).render(sinceBudget)
}
