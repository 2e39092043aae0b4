package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/config"
	"reanchor/internal/host/stop"
	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/internal/sys/git"
	"reanchor/internal/work/check"
	"reanchor/internal/work/probe"
)

func waitCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "wait [RUN]",
		Short:   "Wait until a run ends, and exit with its status",
		Long:    "Waits until the run ends, and exits with its status. Exits with 125 if the run has no status.",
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
		return 0, fmt.Errorf("run %s has no exit status: its reanchor process was killed, the machine went down, or its journal is damaged; "+
			"continue it with `reanchor resume %[1]s`", run.ID())
	}
	return *now.Exit, nil
}

func stopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stop [RUN]",
		Short:   "Stop a run, and kill it if it does not exit in time",
		Example: "  reanchor stop nightly --reap",
		Args:    cobra.MaximumNArgs(1),
	}
	reap := cmd.Flags().Bool("reap", false, "also stop the processes that the agent left running, even if the run has ended")
	killAfter := config.Duration(30 * time.Second)
	cmd.Flags().Var(&killAfter, "kill-after", "how long to wait for the run to stop before killing it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := findRun(args)
		if err != nil {
			return err
		}
		outcome, err := stop.Stop(run, time.Duration(killAfter), func(what string) {
			cmd.PrintErrf("reanchor: waiting for %s; it will be killed within %s\n", what, killAfter)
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
	listActivity(out, "left running, because you or another run may be using it", probe.Activity{Processes: reaped.Spared})
	listActivity(out, "left running, because it is outside the agent's process tree", probe.Activity{Services: reaped.Services})
	listActivity(out, "could not be ended", probe.Activity{Processes: reaped.Stuck})
	if len(reaped.Stuck) > 0 {
		err = errors.Join(err, errors.New("some processes could not be stopped; they may belong to another user"))
	}
	return asFailure(err)
}

func listActivity(out io.Writer, label string, activity probe.Activity) {
	for _, line := range report.ActivityLines(activity, time.Now()) {
		fmt.Fprintf(out, "%s: %s\n", label, line)
	}
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check [RUN]",
		Short:   "Find problems in the changed files, and suggest a test to run",
		Long:    "Ranks the changed files by risk, finds leftovers such as conflict markers and secrets, and\nsuggests the check to run.",
		Example: "  reanchor check\n  reanchor check --base origin/main --json",
	}
	base := cmd.Flags().String("base", "", "check all changes since HEAD diverged from `REV`, not only those of a run")
	return viewCommand(cmd, func(args []string) (view, error) {
		// The repository's script runs in its own session, so Ctrl-C does not reach it directly.
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		input, err := checkInput(args)
		if errors.Is(err, git.ErrNone) {
			return nil, fmt.Errorf("%w, so there is nothing to compare with; change to a git repository, or run `git init`", err)
		}
		if err == nil && *base != "" {
			input.Base, err = input.Repo.MergeBase(ctx, *base)
		}
		if err != nil {
			return nil, err
		}
		result := check.Run(ctx, input)
		result.Findings = append(result.Findings, input.UntrustedScript()...)
		if len(result.Errors())+len(result.Problems) > 0 {
			return result, exitStatus(1)
		}
		return result, nil
	})
}

func checkInput(args []string) (check.Input, error) {
	run, err := loadRun(args)
	if len(args) == 0 && err == nil {
		run, err = inWorkingDir(run)
	} else if len(args) == 0 {
		run, err = loadWorkingDir()
	}
	if err != nil {
		return check.Input{}, err
	}
	if _, underAgent := store.CurrentLaunch(); underAgent {
		return run.CheckInputForAgent()
	}
	return run.CheckInput()
}
