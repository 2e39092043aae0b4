package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/work/probe"
	"reanchor/internal/work/restore"
)

// restoreFlags are the flags of `reanchor restore`.
type restoreFlags struct {
	restore.Options
	run       string
	yes, diff bool
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore [CHECKPOINT [PATH...]]",
		Short: "List a run's checkpoints, or restore files from one",
		Long: `A checkpoint is a copy of the uncommitted work at one moment. CHECKPOINT is an id from the list,
"start" or "last-pass". A restore shows what it would change and asks for confirmation. It takes a
new checkpoint first, so that you can undo it. It never moves HEAD or changes the git index.`,
		Example: "  reanchor restore\n  reanchor restore start notes.md\n  reanchor restore last-pass --diff\n  reanchor restore 7 --to ../as-it-was",
		Args:    cobra.ArbitraryArgs,
	}
	var f restoreFlags
	flags := cmd.Flags()
	flags.StringVar(&f.run, "run", "", "use the checkpoints of `RUN` (default: the current run, or the latest one in this directory)")
	flags.BoolVarP(&f.yes, "yes", "y", false, "restore without asking")
	flags.BoolVar(&f.diff, "diff", false, "only show the lines that would change")
	flags.Var((*config.Path)(&f.To), "to", "write the files to `DIR` instead of the worktree")
	flags.BoolVar(&f.Delete, "delete", false, "also delete the files that are newer than the checkpoint")
	flags.BoolVar(&f.Lost, "lost", false, "restore only the files that were lost right after the checkpoint")
	flags.BoolVar(&f.Staged, "staged", false, "restore the staged version of each file that was edited again after it was staged")
	cmd.MarkFlagsMutuallyExclusive("to", "diff")
	cmd.MarkFlagsMutuallyExclusive("to", "delete")
	return viewCommand(cmd, func(args []string) (view, error) {
		if len(args) == 0 && (f.yes || f.diff || f.To != "" || f.Delete || f.Lost || f.Staged) {
			return nil, errors.New("name a checkpoint first: an id from `reanchor restore`, start or last-pass")
		}
		if flags.Changed("to") && f.To == "" {
			return nil, errors.New("--to needs a directory")
		}
		shown, err := f.restore(cmd, args)
		return shown, asFailure(err)
	})
}

func (f restoreFlags) restore(cmd *cobra.Command, args []string) (view, error) {
	dir, err := store.WorkingDir()
	if err != nil {
		return nil, err
	}
	caller := restore.Caller{Dir: dir}
	caller.Run, caller.IsAgent, err = probe.OfCaller(f.run, dir, "restore from")
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	if len(args) == 0 {
		listing, err := caller.List(ctx)
		if err != nil {
			return nil, err
		}
		return listing, nil
	}
	f.Checkpoint, f.Paths = args[0], args[1:]
	if f.To != "" && !filepath.IsAbs(f.To) {
		f.To = filepath.Join(dir, f.To)
	}
	plan, err := caller.Plan(ctx, f.Options)
	switch asJSON, _ := cmd.Flags().GetBool("json"); {
	case err != nil:
		return nil, err
	case f.diff:
		plan.AddDiffs(ctx)
		return plan, nil
	case f.yes || f.To != "" || plan.Count(restore.Create, restore.Replace, restore.Delete) == 0:
		plan.Apply(ctx)
		return plan, plan.Err()
	case asJSON || caller.IsAgent || !term.IsTerminal(int(os.Stdin.Fd())):
		return plan, errors.New("nothing was changed, because there is no terminal to confirm on; add --yes to restore without confirmation")
	}
	fmt.Fprint(cmd.OutOrStdout(), plan.Text(time.Now()))
	if !fsutil.Confirm("Restore?", os.Stdin, os.Stderr) {
		return nil, errors.New("nothing was changed")
	}
	plan.Apply(ctx)
	fmt.Fprint(cmd.OutOrStdout(), plan.Outcome())
	return nil, plan.Err()
}
