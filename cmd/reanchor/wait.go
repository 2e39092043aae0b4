package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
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
				return exitStatus(125) // 1 and 2 would pass for the run's own.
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
	done := printWaitProgress(run)
	now, err := run.Await()
	done()
	if err != nil {
		return 0, err
	}
	if now.Unsupervised {
		return 0, nil // Only a host learns the agent's exit status.
	}
	if now.Exit == nil {
		return 0, fmt.Errorf("run %s has no exit status: its host was killed, the machine went down, or its journal is damaged; pick it up with `reanchor resume %[1]s`", run.ID())
	}
	return *now.Exit, nil
}

// printWaitProgress says what is awaited and until when, and again whenever that changes.
func printWaitProgress(run store.Run) (done func()) {
	over, silent := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(silent)
		for said := ""; ; {
			select {
			case <-over:
				return
			case <-time.After(refreshInterval):
			}
			if now, err := run.Current(); err == nil && run.Live(now) {
				if line := report.WaitLine(store.Entry{Run: run, Current: now}, deadline(run, now), time.Now()); line != said {
					said = line
					fmt.Fprintln(os.Stderr, "reanchor: "+line)
				}
			}
		}
	}()
	return func() {
		close(over)
		<-silent
	}
}

// deadline is when --timeout ends the run, if it has one.
func deadline(run store.Run, now *state.Current) time.Time {
	settings, err := run.Launch(now.Launch).Config()
	if err != nil || settings.Timeout == 0 {
		return time.Time{}
	}
	host, err := procs.Describe(now.Host.PID)
	if err != nil {
		return time.Time{}
	}
	return host.Started.Add(time.Duration(settings.Timeout))
}
