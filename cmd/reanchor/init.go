package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"reanchor/internal/setup/project"
	"reanchor/internal/store"
	"reanchor/internal/text/redact"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Write a commented configuration, and add the completion discipline to AGENTS.md or CLAUDE.md",
		Example: "  reanchor init\n  reanchor init --file GEMINI.md\n  reanchor init --remove",
		Args:    cobra.NoArgs,
	}
	show := cmd.Flags().Bool("print", false, "print the instructions and write nothing")
	remove := cmd.Flags().Bool("remove", false, "take out what init added")
	files := cmd.Flags().StringArray("file", nil, "the `FILE` for the instructions, in place of those that the agents read")
	cmd.MarkFlagsMutuallyExclusive("print", "remove")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := cmd.OutOrStdout()
		if *show {
			_, err := io.WriteString(out, project.Block())
			return err
		}
		dir, err := store.WorkingDir()
		if err != nil {
			return err
		}
		root, act := store.Worktree(dir), project.Init
		if *remove {
			act = project.Remove
		}
		changes, err := act(root, *files)
		for _, change := range changes {
			fmt.Fprintln(out, change.What, redact.Line(strings.TrimPrefix(change.Path, root+"/")))
		}
		if err != nil {
			return failure{err}
		}
		if len(changes) == 0 {
			fmt.Fprintln(out, "There is nothing to remove.")
		}
		return nil
	}
	return cmd
}
