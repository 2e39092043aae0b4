package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"reanchor/internal/sys/git"
	"reanchor/internal/work/check"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check [RUN]",
		Short:   "Rank the changed files by risk, find what was left in them, and propose the check to run",
		Example: "  reanchor check\n  reanchor check --base origin/main --json",
	}
	base := cmd.Flags().String("base", "", "judge everything since HEAD left `REV`, whatever a run did")
	return viewCommand(cmd, func(args []string) (view, error) {
		// The repository's script runs in its own session, so Ctrl-C does not reach it directly.
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		input, err := checkInput(args)
		if errors.Is(err, git.ErrNone) {
			return nil, fmt.Errorf("%w, so there is nothing to compare with; go to one, or run `git init`", err)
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
	return run.CheckInput()
}
