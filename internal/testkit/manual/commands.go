package manual

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Commands returns the reference for a command tree whose root has the launch flags.
func Commands(root *cobra.Command) string {
	root.InitDefaultCompletionCmd()
	var page strings.Builder
	page.WriteString("\n## Launch flags\n\nThese flags go before the agent's name, or after `run` or `resume`.\n")
	page.WriteString(flagTable(root.Flags(), func(*pflag.Flag) bool { return true }))
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", strings.TrimSuffix(group.Title, ":"))
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				describe(&page, command)
			}
		}
	}
	return page.String() + "\n"
}

func describe(page *strings.Builder, command *cobra.Command) {
	if !command.IsAvailableCommand() {
		return
	}
	root := command.Root()
	title := strings.TrimPrefix(command.CommandPath(), root.Name()+" ")
	fmt.Fprintf(page, "\n### %s\n\n`%s %s`\n\n", title, command.Parent().CommandPath(), command.Use)
	if command.Name() == "completion" { // cobra's own pages for each shell are too long.
		fmt.Fprintf(page, "%s.\n", command.Short)
		return
	}
	fmt.Fprintln(page, cmp.Or(strings.TrimSpace(command.Long), command.Short+"."))
	page.WriteString(flagTable(command.NonInheritedFlags(), func(flag *pflag.Flag) bool {
		launch := root.Flags().Lookup(flag.Name)
		return launch == nil || launch.Usage != flag.Usage
	}))
	if command.Example != "" {
		fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+command.Example, "\n  ", "\n"))
	}
	for _, child := range command.Commands() {
		describe(page, child)
	}
}

func flagTable(flags *pflag.FlagSet, own func(*pflag.Flag) bool) string {
	rows := newTable("flag", "meaning")
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" || !own(flag) {
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		name := "--" + flag.Name
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if flag.NoOptDefVal == "" {
			name += " " + value
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			meaning += " (default " + code(flag.DefValue) + ")"
		}
		rows.add(code(name), meaning)
	})
	return rows.String()
}
