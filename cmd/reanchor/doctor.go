package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/agent/registry"
	"reanchor/internal/setup/doctor"
	"reanchor/internal/store"
	"reanchor/internal/text/color"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [AGENT]",
		Short: "Prove that the brief, the guard and resume work with your installed agents",
		Long: `Prove that the brief, the guard and resume work with your installed agents,
and check git, the state directory and the configuration.

Each agent runs against a scripted model, in a temporary repository with a temporary
home. That needs no key, costs nothing, and leaves nothing behind.`,
		Example:   "  reanchor doctor\n  reanchor doctor codex --json",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: registry.Names(),
	}
	var options doctor.Options
	asJSON := jsonFlag(cmd)
	cmd.Flags().DurationVar(&options.Limit, "timeout", 2*time.Minute, "give each step at most `DURATION`")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			options.Agent = args[0]
			if _, err := findAgent(options.Agent); err != nil {
				return err
			}
		}
		if options.Limit <= 0 {
			return errors.New("--timeout must be above zero, as in 5m")
		}
		options.Self, err = os.Executable()
		if err != nil {
			return err
		}
		options.Dir, err = store.WorkingDir()
		if err != nil {
			return err
		}
		return runDoctor(cmd, options, *asJSON)
	}
	return cmd
}

func runDoctor(cmd *cobra.Command, options doctor.Options, asJSON bool) error {
	progress := os.Stdout
	if asJSON {
		progress = os.Stderr
	}
	printer := doctor.Printer{Out: progress, Live: color.Capable(progress), Color: color.For(progress)}
	if asJSON && !printer.Live {
		printer.Out = io.Discard
	}
	ctx, stop := interruptContext(cmd)
	defer stop()
	report := doctor.Run(ctx, options, printer.Show)
	printer.ShowSummary(report)
	if asJSON {
		if err := printJSON(cmd.OutOrStdout(), report); err != nil {
			return err
		}
	}
	switch {
	case report.Interrupted:
		return exitStatus(128 + syscall.SIGINT)
	case !report.OK:
		return exitStatus(1)
	}
	return nil
}

func doctorTrialCommand() *cobra.Command {
	return &cobra.Command{
		Use:    doctor.TrialCommand + " ORDER",
		Short:  "Try one agent for the doctor",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := interruptContext(cmd)
			defer stop()
			return doctor.TrialMain(ctx, args[0], cmd.OutOrStdout())
		},
	}
}

// interruptContext catches Ctrl-C, a closed terminal and `| head`, so that there is time to clean up.
func interruptContext(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
}
