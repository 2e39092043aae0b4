package main

import (
	"github.com/spf13/cobra"

	"reanchor/internal/report"
	"reanchor/internal/store"
)

func listCommand() *cobra.Command {
	return viewCommand(&cobra.Command{
		Use:     "list",
		Short:   "List the runs, the most recently active first",
		Example: "  reanchor list",
		Args:    cobra.NoArgs,
	}, func([]string) (view, error) {
		stateDir, err := store.DefaultStateDir()
		if err != nil {
			return nil, err
		}
		entries, err := stateDir.List()
		if err != nil {
			return nil, failure{err}
		}
		list := report.List{}
		for _, entry := range entries {
			list = append(list, report.Summarize(entry))
		}
		return list, nil
	})
}
