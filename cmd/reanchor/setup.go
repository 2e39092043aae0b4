package main

import (
	"os"

	"github.com/spf13/cobra"

	"reanchor/internal/setup/demo"
	"reanchor/internal/text/color"
)

func demoCommand() *cobra.Command {
	var options demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch an agent lose its context and get it back",
		Long: `Watch an agent lose its context and get it back.

The demo runs in a temporary repository with a temporary home. It needs no key,
calls no model, and leaves nothing behind.`,
		Example: "  reanchor demo\n  reanchor demo --agent claude",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options.Self, err = os.Executable()
			if err != nil {
				return err
			}
			options.Out = cmd.OutOrStdout()
			options.Color = color.For(os.Stdout)
			ctx, stop := interruptContext(cmd)
			defer stop()
			return demo.Run(ctx, options)
		},
	}
	cmd.Flags().StringVar(&options.Agent, "agent", "",
		"use the installed `AGENT` (claude, codex, gemini or opencode) with a scripted model, not the built-in stand-in")
	return cmd
}

func demoAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "stand-in",
		Short:              "Play the demo's agent",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return demo.StandIn(args, cmd.OutOrStdout())
		},
	}
}
