package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/check"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// lossesWith returns the losses that match, newest first, but those with the person's work before all.
func lossesWith(losses []checkpoint.Loss, matches func(checkpoint.Loss) bool) []checkpoint.Loss {
	losses = slices.DeleteFunc(slices.Clone(losses), func(l checkpoint.Loss) bool { return !matches(l) })
	return checkpoint.MostImportantFirst(losses)
}

func isLost(l checkpoint.Loss) bool { return l.Fate == checkpoint.Lost }

func (f Final) lossLines(matches func(checkpoint.Loss) bool) (lines []string) {
	const maxNamed = 12
	for _, loss := range lossesWith(f.Losses, matches) {
		heading := fmt.Sprintf("%s: work in %s %s", loss.Time.Local().Format("Mon 15:04"), text.Count(loss.FileCount, "file"), loss.Outcome())
		if loss.BetweenTurns {
			heading += " while the agent was idle"
		} else if loss.Command != "" {
			heading += " after `" + text.Short(loss.Command, 80) + "`"
		}
		lines = append(lines, heading)
		add := func(what string, paths ...string) {
			if len(paths) > 0 && paths[0] != "" {
				lines = append(lines, "  "+what+": "+text.Some(paths, len(paths), maxNamed))
			}
		}
		if loss.Root != f.root {
			add("in", loss.Root)
		}
		add("your work from before the run", loss.Paths(checkpointstore.BeforeTheRun)...)
		add("written during the run, not by the agent", loss.Paths(checkpointstore.SomeoneElse)...)
		add("the agent's work", loss.Paths(checkpointstore.TheRun)...)
		add("no copy could be saved of", loss.Unsaved()...)
		add("to bring it back", loss.Recover)
	}
	return text.Map(lines, redact.Line)
}

// lossSummaries returns the lines about work that is out of sight, for the end of a run.
func (f Final) lossSummaries() []string {
	const most = 2
	losses := lossesWith(f.Losses, func(l checkpoint.Loss) bool {
		return l.IsOutOfSight() && (l.Fate != checkpoint.Committed || !l.IsTheRunsOwn())
	})
	lines := text.Map(losses[:min(len(losses), most)], checkpoint.Loss.Summary)
	if len(losses) > most {
		lines = append(lines, "more work has left the worktree; see `reanchor report "+f.Run.ID+"`")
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

// heldLines returns the holds whose commands can be offered for pasting, and those that would destroy something.
func heldLines(holds []state.HeldStep) (offered, destructive []string) {
	for i, hold := range holds {
		isLastOfCall := i+1 == len(holds) || holds[i+1].Command != hold.Command
		switch {
		case hold.Action == protocol.Edit: // Its command would break the person's own rule.
			offered = append(offered, hold.String(), "  a change to a protected path; to let the agent make it, give --allow "+shell.Join([]string{hold.String()}))
		case hold.Destructive && isLastOfCall:
			destructive = append(append(destructive, hold.String()), destruction(hold)...)
		case hold.Destructive:
			destructive = append(destructive, hold.String())
		case strings.HasSuffix(hold.Command, "…"): // A part of a command must not be offered.
			offered = append(offered, hold.String(), "  the command is too long to show; `reanchor log` has it")
		default:
			offered = append(offered, hold.String(), "  cd "+shell.Join([]string{hold.Dir})+" && "+hold.Command)
		}
	}
	return text.Map(offered, redact.Line), text.Map(destructive, redact.Line)
}

// destruction says what a held command would do, without quoting it.
func destruction(hold state.HeldStep) []string {
	would := slices.DeleteFunc(slices.Clone(hold.Would), func(effect string) bool { return strings.Contains(effect, "`") })
	switch {
	case len(would) == 0 && hold.Action == protocol.Delete:
		would = []string{"delete or discard " + cmp.Or(hold.Target, "something")}
	case len(would) < len(hold.Would), !state.IsDestructive(hold.Step):
		would = append(would, "run a command that deletes or overwrites")
	case len(would) == 0:
		would = []string{"overwrite or delete " + hold.Target}
	}
	lines := []string{"  in " + hold.Dir + ", it would " + strings.Join(would, ", and ")}
	if hold.DestroysCount > 0 {
		lines = append(lines, "  "+destroyedFiles(hold))
	}
	return lines
}

func destroyedFiles(hold state.HeldStep) string {
	return "it would destroy the uncommitted work in " + text.Count(hold.DestroysCount, "file") + ": " +
		text.Some(hold.Destroys, hold.DestroysCount, len(hold.Destroys))
}
