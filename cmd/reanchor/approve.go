package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"reanchor/internal/config"
	"reanchor/internal/guard/grant"
	"reanchor/internal/store"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

func approveCommand() *cobra.Command {
	return approvalCommand(&cobra.Command{
		Use:     "approve ACTION[:TARGET] [RUN]",
		Short:   "Approve an action until the run's next reset",
		Example: "  reanchor approve push\n  reanchor approve 'push:origin feature/*'",
	}, grant.Approve, "Approved %s in run %s, until its next reset.\n")
}

func revokeCommand() *cobra.Command {
	return approvalCommand(&cobra.Command{
		Use:     "revoke ACTION[:TARGET] [RUN]",
		Short:   "Take an approval back, a standing one too",
		Example: "  reanchor revoke push",
	}, grant.Revoke, "Revoked %s in run %s: it is held until you approve it again.\n")
}

func approvalCommand(cmd *cobra.Command, enter func(store.Run, protocol.Step) error, done string) *cobra.Command {
	cmd.Args = cobra.RangeArgs(1, 2)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		step, err := config.ParseStep(args[0])
		if err != nil {
			return err
		}
		run, err := findRun(args[1:])
		if err != nil {
			return err
		}
		if err := enter(run, step); err != nil {
			return failure{err}
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), done, redact.Line(step.String()), run.ID())
		return err
	}
	return cmd
}
