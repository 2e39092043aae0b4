package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"reanchor/internal/config"
	"reanchor/internal/setup/audit"
	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
)

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "Show what each agent loads before any work, its dead references, and what no ignore file covers",
		Example: "  reanchor audit\n  reanchor audit --agent claude --json\n  reanchor audit --fix",
		Args:    cobra.NoArgs,
	}
	agent := cmd.Flags().String("agent", "", "look only at the agent `NAME`, in use here or not")
	fix := cmd.Flags().Bool("fix", false, "add what is not covered to the agents' ignore files, showing the change first")
	yes := cmd.Flags().BoolP("yes", "y", false, "with --fix, write without asking")
	show := viewCommand(cmd, func([]string) (view, error) {
		input, err := auditInput(*agent)
		if err != nil {
			return nil, err
		}
		report, err := audit.Run(input)
		if err != nil {
			return nil, err
		}
		if report.Over() {
			return report, exitStatus(1)
		}
		return report, nil
	}).RunE
	cmd.MarkFlagsMutuallyExclusive("fix", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *fix:
			return fixIgnoreFiles(*agent, *yes, cmd.OutOrStdout())
		case *yes:
			return errors.New("--yes goes with --fix")
		}
		return show(cmd, args)
	}
	return cmd
}

func auditInput(agent string) (audit.Options, error) {
	dir, err := store.WorkingDir()
	if err != nil {
		return audit.Options{}, err
	}
	home, err := os.UserHomeDir()
	root := store.Worktree(dir)
	settings, warnings := config.Load(root)
	warn(warnings...)
	return audit.Options{Dir: dir, Root: root, Home: home, Getenv: os.Getenv, Config: settings, Agent: agent}, err
}

func fixIgnoreFiles(agent string, yes bool, out io.Writer) error {
	input, err := auditInput(agent)
	if err != nil {
		return err
	}
	changes, stillOpen, err := audit.Fix(input)
	if errors.Is(err, audit.ErrUnknownAgent) {
		return err
	}
	if err == nil && len(changes) > 0 {
		err = fsutil.OfferChanges(changes, yes, os.Stdin, out)
	}
	if err != nil {
		return failure{err}
	}
	if len(changes) == 0 {
		fmt.Fprintln(out, "There is nothing to add.")
	} else {
		fmt.Fprintf(out, "Wrote %s.\n", text.Count(len(changes), "file"))
	}
	if len(stillOpen) > 0 {
		fmt.Fprintf(out, "No ignore file can be written for %s.\n", strings.Join(stillOpen, ", "))
	}
	return nil
}
