package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

// shortHelp is what `reanchor --help` prints. It must fit on a screen of 80 by 24, with the prompt after it.
const shortHelp = `reanchor runs a coding agent and reminds it of your work when it loses context.
Usage: reanchor [flags] claude|codex|gemini|opencode [the agent's arguments]

Commands:
  demo      See it work; needs no agent and no API key
  doctor    Check that it works with your installed agents
  status    Show the state of the current run
  list      List all runs, and which of them need you
  report    Show what a run changed, and whether its checks passed
  restore   Get back uncommitted work that was lost
  say       Send a message to a running agent
  attach    Return to a background run
  stop      End a run
  resume    Continue a run that has ended

Flags:
  --pin TEXT           Repeat this rule to the agent whenever it loses context
  --protect GLOB       Keep the agent from changing these paths
  --until COMMAND      Keep the agent working until this command passes
  --timeout DURATION   End the run after this time, such as 8h
  -d, --detach         Run in the background, with nobody there to answer

More: "reanchor help COMMAND" explains one, "reanchor help --all" lists all.
`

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
		group("approvals", "allow", "forbid", "protect", "guard")
		group("checking and finishing the work", "gate", "verify", "verify-timeout", "until", "tasks", "keep-going", "fresh", "review")
		group("unattended runs", "unattended", "detach", "notify", "restart", "stall", "dialog-wait", "reap")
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
	help.Use, help.Short, help.Long = "help [COMMAND]", "Show how to use a command", ""
	help.Example = "  reanchor help memory add\n  reanchor help --all"
	all := help.Flags().Bool("all", false, "list every command and flag")
	fullHelp := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd == root && !*all {
			fmt.Fprint(cmd.OutOrStdout(), shortHelp)
			return
		}
		fullHelp(cmd, args)
	})
	help.Run, help.RunE = nil, func(_ *cobra.Command, args []string) error {
		topic, rest, _ := root.Find(args) // What it cannot find is in rest.
		if len(rest) > 0 && topic.HasSubCommands() {
			return unknownCommandError(topic, rest)
		}
		topic.InitDefaultHelpFlag()
		topic.InitDefaultVersionFlag()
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
