package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

func pruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove old runs",
		Long: `Removes the runs that are older than the keep_for setting or exceed the keep_runs count, with their
checkpoints, and any files that crashes left in the state directory. A run that is active or still
has a running process is never removed.`,
		Example: "  reanchor prune --older-than 7d --dry-run",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	dryRun := flags.Bool("dry-run", false, "only show what would be removed")
	all := flags.Bool("all", false, "remove every run that has ended")
	var age config.Duration
	flags.Var(&age, "older-than", "remove the runs that have been inactive for this long, ignoring the settings")
	cmd.MarkFlagsMutuallyExclusive("all", "older-than")
	return viewCommand(cmd, func([]string) (view, error) {
		stateDir, err := store.DefaultStateDir()
		if err != nil {
			return nil, err
		}
		keep := store.Retention{For: time.Duration(age), Nothing: age == 0}
		if !*all && !flags.Changed("older-than") {
			keep, err = configuredRetention()
			if err != nil {
				return nil, err
			}
		}
		result, err := stateDir.Prune(keep, *dryRun)
		return pruneView(result), asFailure(err)
	})
}

func configuredRetention() (store.Retention, error) {
	dir, err := store.WorkingDir()
	if err != nil {
		return store.Retention{}, err
	}
	c, warnings := config.Load(store.Worktree(dir))
	if len(warnings) > 0 {
		// The defaults could remove what the ignored setting was there to keep.
		return store.Retention{}, errors.New(warnings[0] + "\nNothing was removed; fix that first, or use --older-than")
	}
	return store.Retention{Runs: int(c.KeepRuns), For: time.Duration(c.KeepFor)}, nil
}

type pruneView store.Pruned

func (p pruneView) Text(time.Time) (out string) {
	verb := "Removed"
	if p.DryRun {
		verb = "Would remove"
	}
	for _, id := range p.Runs {
		out += verb + " run " + id
		if slices.Contains(p.LostWork, id) {
			out += ", including its copies of lost work that was never restored"
		}
		out += "\n"
	}
	for _, path := range p.Leftovers {
		out += fmt.Sprintf("%s %s\n", verb, redact.Line(path))
	}
	for _, id := range p.Busy {
		out += fmt.Sprintf("Kept run %s, which is active or still has a running process; stop it with `reanchor stop --reap %[1]s`\n", id)
	}
	if len(p.Runs)+len(p.Leftovers) == 0 && p.Bytes == 0 {
		return out + "Nothing to remove.\n"
	}
	return out + fmt.Sprintf("%s %s, %d KB in all.\n", verb, text.Count(len(p.Runs), "run"), (p.Bytes+1023)/1024)
}
