package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/report"
	"reanchor/internal/store"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status [RUN]",
		Short:   "Show where a run stands",
		Example: "  reanchor status\n  reanchor status --watch\n  reanchor status --line",
	}
	line := cmd.Flags().Bool("line", false, "print one short line for a status bar, or nothing if there is no run")
	live := cmd.Flags().BoolP("watch", "w", false, "keep the live runs, or RUN, in view until q; in a pipe, print each change until none is live")
	viewCommand(cmd, func(args []string) (view, error) {
		if *live {
			return nil, watch(cmd, args)
		}
		run, err := loadRun(args)
		switch {
		case *line && err == nil:
			fmt.Fprintln(cmd.OutOrStdout(), report.StatusLine(run, time.Now()))
			return nil, nil
		case *line && len(args) == 0:
			return nil, nil
		case err != nil:
			return nil, err
		}
		return report.StatusOf(run), nil
	})
	cmd.MarkFlagsMutuallyExclusive("line", "json", "watch")
	return cmd
}

func watch(cmd *cobra.Command, args []string) error {
	ctx, stop := interruptContext(cmd)
	defer stop()
	stateDir, err := store.DefaultStateDir()
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return asFailure(report.Watch(ctx, stateDir))
	}
	run, err := findRun(args)
	if err != nil {
		return err
	}
	return asFailure(report.Watch(ctx, stateDir, run))
}
