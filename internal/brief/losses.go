package brief

import (
	"cmp"
	"slices"
	"strings"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
)

const (
	maxLosses    = 4
	noticeBudget = 2000
)

// LostWork is a loss as the agent is told of it.
type LostWork struct {
	checkpoint.Loss
	arguments []string // of `reanchor restore`, or nil if the agent can restore nothing
	elsewhere bool     // it is not in the worktree that the agent works in
}

// lostWorkOf returns the newest losses first, but the person's lost work before all.
func lostWorkOf(run probe.Run, losses []checkpoint.Loss) (all []LostWork) {
	losses = slices.DeleteFunc(run.ForAgent(losses), func(l checkpoint.Loss) bool {
		needsOnlyOneBrief := !l.IsOutOfSight() || l.BetweenTurns && l.Fate == checkpoint.Lost
		return needsOnlyOneBrief && l.Time.Before(run.State.BriefedAt)
	})
	losses = checkpoint.MostImportantFirst(losses)
	for _, loss := range losses[:min(len(losses), maxLosses)] {
		work := LostWork{Loss: loss, elsewhere: loss.Root != checkpoint.RootOf(run.Dir)}
		if loss.Fate == checkpoint.Lost {
			work.arguments = loss.RestoreArguments(run.Dir)
		}
		all = append(all, work)
	}
	return all
}

// LossNotice returns the message about work that has just vanished, or "" if the agent need not be told now.
func LossNotice(run probe.Run, losses []checkpoint.Loss, restoreCommand string) string {
	losses = slices.DeleteFunc(slices.Clone(losses), func(l checkpoint.Loss) bool { return !l.IsOutOfSight() })
	var shares []share
	for _, work := range lostWorkOf(run, losses) {
		shares = append(shares, share{work.part("", restoreCommand), 1})
	}
	return strings.TrimSuffix(group{shares: shares}.render(noticeBudget), "\n")
}

func (f Facts) restoreCommand() string { return cmp.Or(f.RestoreCommand, "reanchor restore") }

func lossesSection(f Facts) part {
	if f.forNewSubagent() {
		return literal("")
	}
	var shares []share
	for _, work := range f.LostWork {
		shares = append(shares, share{work.part(" "+text.Age(f.Time.Sub(work.Time))+" ago", f.restoreCommand()), 1})
	}
	return section("Lost or moved work", shares...)
}

func (w LostWork) unnamed() int { return w.FileCount - len(w.Paths("")) }

func (w LostWork) part(when, restoreCommand string) part {
	const maxNamed = 12
	label := "Uncommitted work in " + text.Count(w.FileCount, "file") + " " + w.Outcome() + when
	if w.BetweenTurns {
		label += ", between your turns"
	}
	var lines []string
	if w.Command != "" {
		lines = append(lines, "after: "+w.Command)
	}
	if w.elsewhere {
		lines = append(lines, "in: "+w.Root)
	}
	add := func(what string, paths []string) {
		if len(paths) > 0 {
			lines = append(lines, what+": "+text.Some(paths, len(paths), maxNamed))
		}
	}
	add("the user's work from before this run", w.Paths(checkpointstore.BeforeTheRun))
	add("written by someone else during this run", w.Paths(checkpointstore.SomeoneElse))
	add("this run's work", w.Paths(checkpointstore.TheRun))
	if w.unnamed() > 0 {
		lines = append(lines, text.Count(w.unnamed(), "untracked file")+" of the user's that this run has not touched")
	}
	add("no copy could be saved of", w.Unsaved())
	add("secret or excluded, so only the user can restore", w.Hidden())
	files := listOf(label+":", lines)
	for i := range files.entries {
		if strings.HasPrefix(lines[i], "after: ") {
			files.entries[i].rank = -1
		}
	}
	return group{shares: []share{{files, 1}, {w.advice(restoreCommand), neverCut}}}
}

// advice is never cut, because a part of a command must not be offered.
func (w LostWork) advice(restoreCommand string) part {
	condition := "Unless the user asked for that, tell them, and restore it"
	if w.BetweenTurns {
		condition = "The user may have done that on purpose. If they want it back, restore it"
	} else if w.Command == "" {
		condition = "The user may have done that on purpose. If one of your processes did it by mistake, tell them, and restore it"
	}
	withCommand := func(command string) part {
		return literal(strings.TrimSuffix(fence(condition+" with:", redact.Line(command)), "\n"))
	}
	switch {
	case w.Fate == checkpoint.Stashed && !w.BetweenTurns:
		return literal("It stays out of the worktree until the stash is popped. Do not drop it; pop it before you finish, or tell the user.")
	case w.Fate != checkpoint.Lost:
		return literal("")
	case w.Checkpoint == 0:
		return withCommand(w.Recover)
	case w.arguments != nil:
		return withCommand(restoreCommand + " " + shell.Join(w.arguments))
	case w.BetweenTurns:
		return literal("")
	}
	return literal("Tell the user, unless they asked for that. They can look for a copy with `reanchor restore`.")
}
