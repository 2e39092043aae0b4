package report

import (
	"slices"

	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/check"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
)

// Worktree is a worktree besides the session's that the run has changed.
type Worktree struct {
	Root        string       `json:"root"`
	Branch      string       `json:"branch,omitempty"`
	Files       []check.File `json:"files"`
	Commits     []git.Commit `json:"commits"`
	CommitCount int          `json:"commit_count"`
	Checked     bool         `json:"checked"`           // a check passed on its code as it is now
	Removed     bool         `json:"removed,omitempty"` // its commits are on Branch

	needsCheck bool
}

func worktreesOf(run probe.Run, changed []probe.Work, inspected []probe.Repository) (all []Worktree) {
	for _, work := range changed {
		w := Worktree{Root: work.Root, Branch: work.Branch, Files: work.Result.Touched(), Commits: []git.Commit{}, Removed: work.IsRemoved}
		w.Checked = run.IsChecked(work)
		_, w.needsCheck = run.NeedsCheck(work)
		if i := slices.IndexFunc(inspected, func(r probe.Repository) bool { return r.Root == w.Root }); i >= 0 {
			w.Commits, w.CommitCount = nonNil(inspected[i].Commits), inspected[i].CommitCount
		}
		all = append(all, w)
	}
	return all
}

func (f Final) elsewhereLines() (lines []string) {
	const maxListed = 12
	for _, w := range f.Elsewhere {
		heading := w.Root + ": " + text.Count(len(w.Files), "file") + ", " + text.Count(w.CommitCount, "commit")
		if w.Removed {
			heading = w.Root + " was removed, and its commits are on the branch " + w.Branch
		}
		if w.Checked {
			heading += "; a check passed there"
		} else {
			heading += "; no check has passed there"
		}
		lines = append(lines, redact.Line(heading))
		for _, line := range slices.Concat(text.Map(w.Files[:min(len(w.Files), maxListed)], fileLine), text.Map(w.Commits[:min(len(w.Commits), maxListed)], commitLine)) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// placeOf names the worktree of a check, unless that is the session's.
func (f Final) placeOf(c probe.CheckStatus) string {
	if root := checkpoint.RootOf(c.Dir); root != "" && root != f.root {
		return " in " + root
	}
	return ""
}
