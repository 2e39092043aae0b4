package main

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/sys/shell"
)

// addUsageErrors makes cmd and its subcommands explain a usage error and say what to do next.
func addUsageErrors(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		addUsageErrors(sub)
	}
	if cmd.HasSubCommands() {
		cmd.Args, cmd.RunE = cobra.ArbitraryArgs, runWithoutSubcommand
		cmd.Flags().SetInterspersed(false) // Report a mistyped name, and not the flags after it.
		return
	}
	accepts := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case accepts == nil || accepts(cmd, args) == nil:
			return checkFlagConflicts(cmd)
		case len(args) == 0:
			example, _, _ := strings.Cut(cmd.Example, "\n")
			return fmt.Errorf("`%s` needs %s, as in `%s`", cmd.CommandPath(), operands(cmd), strings.TrimSpace(example))
		}
		return tooManyArgsError(cmd, args)
	}
}

func operands(cmd *cobra.Command) string {
	_, after, _ := strings.Cut(cmd.Use, " ")
	return after
}

func tooManyArgsError(cmd *cobra.Command, args []string) error {
	if operands(cmd) == "" {
		return fmt.Errorf("`%s` takes no argument, and got %q; see `%[1]s --help`", cmd.CommandPath(), args[0])
	}
	return fmt.Errorf("`%s` takes %s, and got %d arguments; put quotes around one that has spaces, or see `%[1]s --help`",
		cmd.CommandPath(), operands(cmd), len(args))
}

// checkFlagConflicts rewords cobra's error, which ends in "; [a b] were all set".
func checkFlagConflicts(cmd *cobra.Command) error {
	err := cmd.ValidateFlagGroups()
	if err == nil {
		return nil
	}
	_, set, _ := strings.Cut(err.Error(), "; [")
	set, _, found := strings.Cut(set, "]")
	if !found {
		return err
	}
	return fmt.Errorf("--%s cannot be used together; choose one", strings.ReplaceAll(set, " ", " and --"))
}

func runWithoutSubcommand(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return unknownCommandError(cmd, args)
	case cmd.Flags().NFlag() > 0:
		return fmt.Errorf("no agent was named; after the flags, name one of %s, or use `run -- COMMAND`",
			strings.Join(registry.Names(), ", "))
	}
	return cmd.Help()
}

func unknownCommandError(parent *cobra.Command, args []string) error {
	var names []string
	for _, sub := range parent.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	guess := didYouMean("", args[0], names)
	if parent.HasParent() {
		return fmt.Errorf("`%s` has no command %q; %suse one of %s", parent.CommandPath(), args[0], guess, strings.Join(names, ", "))
	}
	if args[0] == "version" {
		return errors.New("unknown command \"version\"; use `reanchor --version`")
	}
	next := "`reanchor help --all` lists the commands"
	if _, err := exec.LookPath(args[0]); err == nil || guess == "" {
		next = "to supervise that program, use `reanchor run -- " + shell.Join(args) + "`; " + next
	}
	return fmt.Errorf("unknown command %q; %s%s", args[0], guess, next)
}

// findAgent is registry.Find, with a guess at a mistyped name.
func findAgent(name string) (agent.Adapter, error) {
	adapter, err := registry.Find(name)
	if guess := didYouMean("", name, registry.Names()); err != nil && guess != "" {
		return nil, fmt.Errorf("unknown agent %q; %suse one of %s", name, guess, strings.Join(registry.Names(), ", "))
	}
	return adapter, err
}

// didYouMean suggests the names nearest to word, or returns "".
func didYouMean(prefix, word string, names []string) string {
	var among cobra.Command
	for _, name := range names {
		among.AddCommand(&cobra.Command{Use: name, Run: showHelp})
	}
	// Short words get fewer edits, because two would match almost anything.
	for distance := 1; distance <= min(len(word)/2, 2); distance++ {
		among.SuggestionsMinimumDistance = distance
		if near := among.SuggestionsFor(word); len(near) > 0 {
			if i := slices.IndexFunc(near, func(name string) bool { return sameLetters(name, word) }); i >= 0 {
				near = near[i : i+1]
			}
			return "did you mean " + prefix + strings.Join(near, " or "+prefix) + "? Otherwise "
		}
	}
	return ""
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// flagError adds to err the flag that may have been meant, and then the next step.
func flagError(err error, flags *pflag.FlagSet, next string) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return fmt.Errorf("%w; %s", err, next)
	}
	word := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		word = letters // as in -json
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	guess := didYouMean("--", word, names)
	if guess == "" && launchFlags().Lookup(word) != nil {
		guess = "that flag applies only when starting an agent, and goes before the agent's name; "
	}
	return fmt.Errorf("%w; %s%s", err, guess, next)
}
