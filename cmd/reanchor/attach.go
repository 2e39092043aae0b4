package main

import (
	"github.com/spf13/cobra"

	"reanchor/supervisor"
)

func attachCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "attach [RUN]",
		Short: "Return to a run that was started with -d or --unattended",
		Long: `Shows the agent's screen, or follows its output if it has none. Ctrl-\ (the setting detach_key)
leaves a screen, and Ctrl-C leaves the output; the run goes on. If the run ends meanwhile, attach
exits with its status.`,
		Example: "  reanchor -d --name night claude\n  reanchor attach night",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			status, err := supervisor.Attach(firstArg(args))
			if err != nil {
				return failure{err}
			}
			return exitStatus(status)
		},
	}
}
