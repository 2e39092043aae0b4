package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reanchor/internal/agent/registry"
	"reanchor/internal/brief/recall"
	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// addCompletions sets up completion for cmd and its subcommands, from the placeholders in their help.
func addCompletions(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if placeholder == "FILE" || placeholder == "COMMAND" || flag.NoOptDefVal != "" {
			return
		}
		complete := func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return withPrefix(typed, flagValues(flag))
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // It fails only if the flag already has one.
	})
	switch {
	case cmd.ValidArgsFunction != nil || cmd.ValidArgs != nil:
	case !cmd.HasParent():
		cmd.ValidArgsFunction = completeLaunch
	default:
		cmd.ValidArgsFunction = completeOperand
	}
}

func isCompletionRequest() bool {
	return len(os.Args) > 1 && strings.HasPrefix(os.Args[1], cobra.ShellCompRequestCmd)
}

func flagValues(flag *pflag.Flag) []string {
	if choice, ok := flag.Value.(interface{ Words() []string }); ok {
		return choice.Words()
	}
	switch flag.Name {
	case "allow", "forbid":
		return actionNames()
	case "agent":
		return registry.Names()
	case "kind":
		return recall.Kinds()
	case "name", "run":
		return runNames(false)
	}
	return nil
}

// completeLaunch offers what may follow launch flags. Without any, cobra offers every command.
func completeLaunch(root *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 || root.Flags().NFlag() == 0 {
		return withPrefix(typed, nil)
	}
	return withPrefix(typed, append(registry.Names(), "run"))
}

func completeOperand(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	placeholders := strings.Fields(operands(cmd))
	if lint, _ := cmd.Flags().GetBool("lint"); lint || cmd.Name() == "run" || slices.Contains(registry.Names(), cmd.Name()) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	var words []string
	if len(args) < len(placeholders) {
		switch strings.Trim(placeholders[len(args)], "[]") {
		case "RUN":
			words = runNames(true)
		case "ACTION[:TARGET":
			words = actionNames()
		case "AGENT":
			words = registry.Names()
		}
	}
	return withPrefix(typed, words)
}

func withPrefix(typed string, words []string) ([]string, cobra.ShellCompDirective) {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.HasPrefix(word, typed) })
	return words, cobra.ShellCompDirectiveNoFileComp
}

func actionNames() []string {
	return text.Map(protocol.Actions(), func(action protocol.Action) string { return string(action) })
}

// runNames returns the runs' names, and optionally their IDs, each with a description.
func runNames(withIDs bool) (words []string) {
	stateDir, err := store.DefaultStateDir()
	if err != nil {
		return nil
	}
	entries, _ := stateDir.List() // A shell has nowhere to show an error.
	taken := map[string]bool{"": true}
	for _, entry := range entries {
		s := report.Summarize(entry)
		about := "\t" + redact.Line(s.State+" in "+s.Dir)
		// Skip a name that is unsafe to offer, because bash expands these words.
		if !taken[s.Name] && s.Name == redact.Line(s.Name) && !strings.ContainsAny(s.Name, "$`\t") {
			words, taken[s.Name] = append(words, s.Name+about), true
		}
		if withIDs {
			words = append(words, s.ID+about)
		}
	}
	return words
}
