package report

import (
	"cmp"
	"fmt"
	"slices"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/work/check"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
)

// lossesWith returns the losses that match, newest first, but those with the person's work before all.
func lossesWith(losses []checkpoint.Loss, matches func(checkpoint.Loss) bool) []checkpoint.Loss {
	losses = slices.DeleteFunc(slices.Clone(losses), func(l checkpoint.Loss) bool { return !matches(l) })
	return checkpoint.MostImportantFirst(losses)
}

func isLost(l checkpoint.Loss) bool { return l.Fate == checkpoint.Lost }

func (f Final) lossLines(matches func(checkpoint.Loss) bool) (lines []line) {
	const maxNamed = 12
	for _, loss := range lossesWith(f.Losses, matches) {
		heading := fmt.Sprintf("%s: work in %s %s", loss.Time.Local().Format("Mon 15:04"), text.Count(loss.FileCount, "file"), loss.Outcome())
		if loss.BetweenTurns {
			heading += " while the agent was idle"
		} else if loss.Command != "" {
			heading += " after `" + text.Short(loss.Command, 80) + "`"
		}
		lines = append(lines, single(heading)...)
		add := func(what string, paths ...string) {
			if len(paths) > 0 && paths[0] != "" {
				lines = append(lines, indent(single(what+": "+text.Some(paths, len(paths), maxNamed)))...)
			}
		}
		if loss.Root != f.root {
			add("in", loss.Root)
		}
		add("your work from before the run", loss.Paths(checkpointstore.BeforeTheRun)...)
		add("written during the run, not by the agent", loss.Paths(checkpointstore.SomeoneElse)...)
		add("the agent's work", loss.Paths(checkpointstore.TheRun)...)
		add("no copy could be saved of", loss.Unsaved()...)
		lines = append(lines, indent(recoveryLines(loss))...)
	}
	return lines
}

func recoveryLines(loss checkpoint.Loss) []line {
	if loss.Recover == "" {
		return nil
	}
	if loss.Commit != "" && !fsutil.Exists(loss.Root) { // Unlike a checkpoint, a stash needs a worktree to go to.
		return plain("its worktree no longer exists; the work is in commit " + text.Head(loss.Commit, 12))
	}
	return suggest("to restore it", loss.Recover)
}

// lossSummaries returns the lines about work that is out of sight, for the end of a run.
func (f Final) lossSummaries() []string {
	const most = 2
	losses := lossesWith(f.Losses, func(l checkpoint.Loss) bool {
		return l.IsOutOfSight() && (l.Fate != checkpoint.Committed || !l.IsTheRunsOwn())
	})
	lines := text.Map(losses[:min(len(losses), most)], checkpoint.Loss.Summary)
	if len(losses) > most {
		lines = append(lines, "more work was removed from the worktree; see `"+runCommand("report", f.Run.ID)+"`")
	}
	return lines
}

// withFates says of a file whose changes from before the run are gone where they went.
func withFates(files []check.File, losses []checkpoint.Loss, root string) []check.File {
	fates := map[string]string{}
	for _, loss := range losses {
		if loss.Root == root {
			for _, path := range loss.Paths("") {
				fates[path] = loss.Fate
			}
		}
	}
	for i, file := range files {
		if file.State == check.Reverted {
			files[i].State = cmp.Or(fates[file.Path], file.State)
		}
	}
	return files
}

func unsavedRisks(run probe.Run, saved probe.SavedWork) []string {
	risks := text.Map(checkpoint.DescribeUnsaved(saved.Unsaved, run.Config.CheckpointLimits), func(line string) string {
		return "checkpoints have no copy of " + line
	})
	if saved.CheckpointProblem != "" {
		risks = append(risks, saved.CheckpointProblem)
	}
	return risks
}
