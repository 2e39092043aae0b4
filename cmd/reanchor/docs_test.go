package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"reanchor/internal/testkit/manual"
)

func TestGeneratedCommands(t *testing.T) {
	manual.Part{Path: "docs/reference/commands.md", Text: manual.Commands(rootCommand()), Inset: true}.Check(t)
}

// parse validates a command line as the program does, without running it.
func parse(args []string) error {
	if _, err := parseLaunch(args); !errors.Is(err, errNoLaunch) && !errors.Is(err, pflag.ErrHelp) {
		return err
	}
	root := rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	flags := cmd.Flags()
	flags.AddFlagSet(cmd.InheritedFlags())
	flags.SetInterspersed(true)
	if err := flags.Parse(rest); err != nil || flags.Changed("help") {
		return err
	}
	if cmd.HasSubCommands() && flags.NArg() > 0 {
		return fmt.Errorf("%s has no subcommand %q", cmd.CommandPath(), flags.Arg(0))
	}
	return errors.Join(cmd.ValidateArgs(flags.Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func TestEveryCommandInTheManualParses(t *testing.T) {
	calls := 0
	for _, page := range manual.Pages(t) {
		for _, example := range page.Examples(t) {
			for _, args := range example.Calls {
				calls++
				if err := parse(args); err != nil {
					t.Errorf("%s: %s: %v", page.Path, example.Text, err)
				}
			}
		}
	}
	t.Log(calls, "calls")
	if calls == 0 {
		t.Error("no example was found")
	}
}

func TestAWrongExampleDoesNotParse(t *testing.T) {
	for _, args := range [][]string{
		{"stauts"}, {"log", "--folow"}, {"log", "a", "b"}, {"log", "--json", "--output"}, {"memory", "drop"},
		{"--timeout", "soon", "claude"}, {"--allow", "shove", "codex"}, {"resume", "a", "--gate", "loose"},
	} {
		if parse(args) == nil {
			t.Errorf("%q parses", args)
		}
	}
}

func TestEveryCommandHasAGroupAndAnExample(t *testing.T) {
	root := rootCommand()
	for _, cmd := range visibleCommands(root) {
		if !strings.Contains(cmd.Example, "reanchor ") || !strings.Contains(cmd.Example, cmd.Name()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		if cmd.Parent() == root && cmd.GroupID == "" {
			t.Errorf("%s is in no group", cmd.CommandPath())
		}
	}
}
