package main

import (
	"cmp"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

// rootCommand builds the command tree. Commands that share a group in the help mostly share a file.
func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reanchor [flags] AGENT [ARG...]",
		Short: "Keep a coding agent anchored to the truth on disk",
		Long: `reanchor runs a coding agent as you know it. Whenever the agent loses its context, reanchor
hands it your objective, a fresh diff and its live processes, before it goes on.`,
		Example:       "  reanchor claude\n  reanchor --pin 'never touch billing/' codex exec 'fix the flaky test'",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return flagError(err, cmd.Flags(), "see `"+cmd.CommandPath()+" --help`")
	})
	root.Flags().SortFlags = false
	root.Flags().AddFlagSet(launchFlags())
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Start an agent", append(agentCommands(), runCommand(), resumeCommand())...)
	group("Look at a run", statusCommand(), listCommand(), attachCommand(), briefCommand(), psCommand(), logCommand())
	group("Finish", waitCommand(), stopCommand(), checkCommand(), reportCommand())
	group("Carry the work on", recallCommand(), restoreCommand(), noteCommand(), handoffCommand(), memoryCommand())
	group("Answer and approve", sayCommand(), approveCommand(), revokeCommand(), explainCommand())
	group("Set up", demoCommand(), doctorCommand(), initCommand(), installCommand(), uninstallCommand(), auditCommand(), trustCommand())
	group("Other", pruneCommand(), hookCommand())
	root.AddCommand(demoAgentCommand(), doctorTrialCommand())
	configureHelp(root, "Other")
	addUsageErrors(root)
	addCompletions(root)
	return root
}

// The linker sets these in a release.
var releaseVersion, releaseCommit string

// version falls back on the build information if this is not a release.
func version() string {
	var name, commit string
	if info, ok := debug.ReadBuildInfo(); ok {
		name = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				commit = setting.Value
			}
		}
	}
	return cmp.Or(releaseVersion, name, "(devel)") + ", commit " + cmp.Or(releaseCommit, commit, "unknown")
}

// flagHelp lists the flags within the window's width. It groups the launch flags by purpose.
func flagHelp(flags *pflag.FlagSet) string {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 {
		width = 120
	}
	var parts, listed []string
	section := func(title string, belongs func(name string) bool) {
		some := pflag.NewFlagSet(title, pflag.ContinueOnError)
		some.SortFlags = false
		flags.VisitAll(func(flag *pflag.Flag) {
			if belongs(flag.Name) {
				some.AddFlag(withoutBoolHint(*flag))
				listed = append(listed, flag.Name)
			}
		})
		if some.HasAvailableFlags() {
			parts = append(parts, title+":\n"+some.FlagUsagesWrapped(width))
		}
	}
	rest := "Flags"
	if flags.Lookup("goal") != nil {
		rest = "Other flags"
		group := func(title string, names ...string) {
			section("Flags: "+title, func(name string) bool { return slices.Contains(names, name) })
		}
		group("the run", "name", "goal", "pin", "say", "continue", "agent", "pty", "checkpoints")
		group("approvals", "allow", "forbid", "guard")
		group("when the work is done", "gate", "verify", "verify-timeout", "until", "tasks", "fresh", "review")
		group("with nobody there", "unattended", "detach", "notify", "restart", "stall", "dialog-wait", "reap")
		group("budgets", "timeout", "max-tokens", "max-rounds", "max-restarts", "max-wait")
	}
	section(rest, func(name string) bool { return !slices.Contains(listed, name) })
	return strings.TrimRight(strings.Join(parts, "\n"), "\n")
}

// withoutBoolHint hides a boolean flag's type, so that pflag does not print [=true|false] after it.
func withoutBoolHint(flag pflag.Flag) *pflag.Flag {
	if flag.Value.Type() == "bool" {
		flag.Value = untypedValue{flag.Value}
		flag.NoOptDefVal = ""
	}
	return &flag
}

type untypedValue struct{ pflag.Value }

func (untypedValue) Type() string { return "" }

// configureHelp adapts cobra's built-in commands and its usage template.
func configureHelp(root *cobra.Command, group string) {
	cobra.AddTemplateFunc("flagHelp", flagHelp)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}", "{{flagHelp .LocalFlags}}", 1))
	root.SetHelpCommandGroupID(group)
	root.SetCompletionCommandGroupID(group)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()

	help, _, _ := root.Find([]string{"help"})
	help.Short, help.Example = "Show how to use a command", "  reanchor help memory add"
	help.Run, help.RunE = nil, func(_ *cobra.Command, args []string) error {
		topic, rest, _ := root.Find(args) // What it cannot find is in rest.
		if len(rest) > 0 && topic.HasSubCommands() {
			return unknownCommandError(topic, rest)
		}
		topic.InitDefaultHelpFlag()
		return topic.Help()
	}
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short, completion.Example = "Print a shell's completion script", "  source <(reanchor completion bash)"
	for _, shell := range completion.Commands() {
		shell.Example = map[string]string{
			"bash":       "  source <(reanchor completion bash)",
			"zsh":        "  source <(reanchor completion zsh)",
			"fish":       "  reanchor completion fish | source",
			"powershell": "  reanchor completion powershell | Out-String | Invoke-Expression",
		}[shell.Name()]
	}
}
