package main

import (
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/brief"
)

type briefView struct {
	brief.Facts
	Brief string `json:"text"`
}

func (v briefView) Text(time.Time) string { return v.Brief }

func briefCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "brief [RUN]",
		Short:   "Show what the agent would be told now; works with no run too",
		Example: "  reanchor brief --whole",
	}
	whole := cmd.Flags().Bool("whole", false, "cut nothing to fit")
	return viewCommand(cmd, func(args []string) (view, error) {
		run, err := loadRunOrDir(args)
		if err != nil {
			return nil, err
		}
		facts := brief.Gather(run)
		if *whole {
			return briefView{facts, facts.Whole()}, nil
		}
		return briefView{facts, facts.Text()}, nil
	})
}
