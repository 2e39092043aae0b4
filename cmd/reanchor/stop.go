package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/config"
	"reanchor/internal/host/stop"
	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/internal/work/probe"
)

func stopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stop [RUN]",
		Short:   "End a run: gracefully, then by force",
		Example: "  reanchor stop nightly --reap",
		Args:    cobra.MaximumNArgs(1),
	}
	reap := cmd.Flags().Bool("reap", false, "also end what the agent left running, even if the run has ended")
	killAfter := config.Duration(30 * time.Second)
	cmd.Flags().Var(&killAfter, "kill-after", "how long the host has to end before it is killed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := findRun(args)
		if err != nil {
			return err
		}
		outcome, err := stop.Stop(run, time.Duration(killAfter), func(what string) {
			cmd.PrintErrf("reanchor: waiting for %s; force follows within %s\n", what, killAfter)
		})
		if err != nil {
			return failure{err}
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "Run %s %s.\n", run.ID(), map[stop.Outcome]string{
			stop.NotLive: "is not running",
			stop.Stopped: "has stopped",
			stop.Killed:  "did not end in time, and was killed",
		}[outcome])
		if *reap {
			return reapRun(out, run)
		}
		if loaded, err := probe.OfRun(run); err == nil {
			listActivity(out, "still running", report.ProcessesOf(loaded).Activity)
		}
		return nil
	}
	return cmd
}

func reapRun(out io.Writer, run store.Run) error {
	reaped, err := stop.Reap(run, stop.Grace)
	listActivity(out, "ended", probe.Activity{Processes: reaped.Ended})
	listActivity(out, "left, as it may serve you or another run", probe.Activity{Processes: reaped.Spared})
	listActivity(out, "left, outside the process tree", probe.Activity{Services: reaped.Services})
	listActivity(out, "could not be ended", probe.Activity{Processes: reaped.Stuck})
	if len(reaped.Stuck) > 0 {
		err = errors.Join(err, errors.New("some processes could not be ended; they may be another user's"))
	}
	return asFailure(err)
}

func listActivity(out io.Writer, label string, activity probe.Activity) {
	for _, line := range report.ActivityLines(activity, time.Now()) {
		fmt.Fprintf(out, "%s: %s\n", label, line)
	}
}
