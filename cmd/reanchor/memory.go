package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"reanchor/internal/brief/memory"
	"reanchor/internal/store"
	"reanchor/internal/text"
)

func memoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "memory",
		Short: "Save facts about the repository for later briefs",
		Long: `Each fact cites the lines that support it. Briefs include a fact as long as those lines still exist
and it was confirmed in the last 28 days. A fact added with --match is included only when the agent
has touched a matching file. Shared facts are stored in .context/memory.md.`,
		Example: "  reanchor memory add 'Amounts are in cents.' --cite billing/money.go:12-14\n  reanchor memory list",
	}
	cmd.AddCommand(memoryAddCommand(), memoryListCommand(), memoryCheckCommand(), memoryForgetCommand())
	return cmd
}

// memoryViewCommand is viewCommand for the working directory's memory.
func memoryViewCommand(cmd *cobra.Command, act func(m memory.Memory, dir string, args []string) (view, error)) *cobra.Command {
	return viewCommand(cmd, func(args []string) (view, error) {
		dir, err := store.WorkingDir()
		if err != nil {
			return nil, err
		}
		return act(memory.Of(dir, time.Now()), dir, args)
	})
}

func memoryAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add TEXT --cite FILE:LINES",
		Short:   "Add a fact, or update the citation of an existing one",
		Example: "  reanchor memory add 'Amounts are in cents.' --cite billing/money.go:12-14 --match 'billing/**'",
		Args:    cobra.ExactArgs(1),
	}
	cites := cmd.Flags().StringArray("cite", nil, "the lines that support the fact, as `FILE:LINES` (a.go:7 or a.go:7-12)")
	match := cmd.Flags().StringArray("match", nil, "include the fact only when the agent has touched a file that matches `GLOB` (repeatable)")
	personal := cmd.Flags().Bool("user", false, "store the fact in your personal memory, outside the repository")
	return memoryViewCommand(cmd, func(m memory.Memory, dir string, args []string) (view, error) {
		if len(*cites) != 1 {
			return nil, errors.New("a fact needs exactly one --cite FILE:LINES, naming the lines that support it")
		}
		cite, err := memory.ParseCite((*cites)[0])
		if err != nil {
			return nil, err
		}
		cite.Path = relativeToRoot(m.Root(), dir, cite.Path)
		fact, file, err := m.Add(cmd.Context(), memory.Fact{Text: args[0], Cite: cite, Match: *match, Personal: *personal})
		if err != nil {
			return nil, err
		}
		shown := memory.Show([]memory.Fact{fact})
		shown.File, shown.Remark = file, "Saved in "+file
		return shown, nil
	})
}

// relativeToRoot converts a path that is relative to dir.
func relativeToRoot(root, dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if parent, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(parent, filepath.Base(path))
	}
	relative, _ := filepath.Rel(root, path) // both are absolute
	return relative
}

func memoryListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List every fact with its status",
		Example: "  reanchor memory list --json", Args: cobra.NoArgs}
	return memoryViewCommand(cmd, func(m memory.Memory, _ string, _ []string) (view, error) {
		return factsView(m.List(cmd.Context()))
	})
}

func factsView(facts []memory.Fact, err error) (memory.View, error) {
	shown := memory.Show(facts)
	if err != nil {
		return shown, failure{err}
	}
	if len(facts) == 0 {
		shown.Remark = "No facts yet. Add one: reanchor memory add TEXT --cite FILE:LINES"
	}
	return shown, nil
}

func memoryCheckCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "check", Short: "Reconfirm the facts, and exit with 1 if any is stale",
		Example: "  reanchor memory check --dry-run", Args: cobra.NoArgs}
	dry := cmd.Flags().Bool("dry-run", false, "only report; do not update the confirmation dates")
	return memoryViewCommand(cmd, func(m memory.Memory, _ string, _ []string) (view, error) {
		check := m.Check
		if *dry {
			check = m.List
		}
		shown, err := factsView(check(cmd.Context()))
		isUsable := func(f memory.Fact) bool { return f.Status != memory.Stale && f.Status != memory.Invalid }
		bad := slices.DeleteFunc(slices.Clone(shown.Facts), isUsable)
		if err == nil && len(bad) > 0 {
			err = failure{fmt.Errorf("%s stale or invalid; add each again with a new --cite, or `reanchor memory forget ID`",
				text.Count(len(bad), "fact"))}
		}
		return shown, err
	})
}

func memoryForgetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "forget ID|TEXT", Short: "Remove a fact, shared or personal",
		Example: "  reanchor memory forget 'Amounts are in cents.'", Args: cobra.ExactArgs(1)}
	return memoryViewCommand(cmd, func(m memory.Memory, _ string, args []string) (view, error) {
		gone, err := m.Forget(cmd.Context(), args[0])
		if err != nil {
			return nil, failure{err}
		}
		shown := memory.Show(gone)
		shown.Remark = "Forgotten."
		return shown, nil
	})
}
