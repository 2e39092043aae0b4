package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"reanchor/internal/report"
)

func waitCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "wait [RUN]",
		Short:   "Wait until a run ends, and exit with its status; 125 if there is none",
		Example: "  reanchor wait nightly && git push",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			status, err := awaitStatus(args)
			if err != nil {
				printError(err)
				return exitStatus(125) // 1 or 2 could be mistaken for the run's own status.
			}
			return exitStatus(status)
		},
	}
}

func awaitStatus(args []string) (int, error) {
	run, err := findRun(args)
	if err != nil {
		return 0, err
	}
	stopProgress := report.PrintWaitProgress(run)
	now, err := run.Await()
	stopProgress()
	if err != nil {
		return 0, err
	}
	if now.Unsupervised {
		return 0, nil // Only a host learns the agent's exit status.
	}
	if now.Exit == nil {
		return 0, fmt.Errorf("run %s has no exit status: its host was killed, the machine went down, or its journal is damaged; "+
			"pick it up with `reanchor resume %[1]s`", run.ID())
	}
	return *now.Exit, nil
}
