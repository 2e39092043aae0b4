package main

import (
	"github.com/spf13/cobra"

	"reanchor/internal/report"
)

func psCommand() *cobra.Command {
	return viewCommand(&cobra.Command{
		Use:     "ps [RUN]",
		Short:   "List what a run's agent has running",
		Example: "  reanchor ps --json",
	}, func(args []string) (view, error) {
		run, err := loadRun(args)
		if err != nil {
			return nil, err
		}
		return report.ProcessesOf(run), nil
	})
}
