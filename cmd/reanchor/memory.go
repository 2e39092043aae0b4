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
		Short: "Keep facts about the repository, each tied to the lines that show it",
		Long: `A fact reaches an agent's brief while its cited lines still exist, it is always-on or its glob
meets a touched file, and it was confirmed within 28 days. Shared facts are in .context/memory.md.`,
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
		Short:   "Add a fact, or cite anew one with the same text",
		Example: "  reanchor memory add 'Amounts are in cents.' --cite billing/money.go:12-14 --match 'billing/**'",
		Args:    cobra.ExactArgs(1),
	}
	cites := cmd.Flags().StringArray("cite", nil, "the lines that show it, as `FILE:LINES`: a.go:7 or a.go:7-12")
	match := cmd.Flags().StringArray("match", nil, "tell it only when a touched file meets this `GLOB`; may be repeated")
	personal := cmd.Flags().Bool("user", false, "keep it to yourself, outside the repository")
	return memoryViewCommand(cmd, func(m memory.Memory, dir string, args []string) (view, error) {
		if len(*cites) != 1 {
			return nil, errors.New("a fact needs one --cite FILE:LINES, the lines that show it")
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
		shown.File, shown.Remark = file, "Kept in "+file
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
	cmd := &cobra.Command{Use: "list", Short: "Show every fact and where it stands",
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
	cmd := &cobra.Command{Use: "check", Short: "Confirm the facts whose lines still stand; exit 1 if one is stale",
		Example: "  reanchor memory check --dry-run", Args: cobra.NoArgs}
	dry := cmd.Flags().Bool("dry-run", false, "confirm nothing, and write nothing")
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
