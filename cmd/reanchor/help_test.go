package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"reanchor/internal/agent/registry"
	"reanchor/internal/testkit/fixture"
)

func helpOutput(t *testing.T, args ...string) string {
	var out strings.Builder
	root := rootCommand()
	root.SetOut(&out)
	root.SetArgs(append([]string{}, args...))
	fixture.Must(t, root.Execute())
	return out.String()
}

func TestHelpFitsOnOneScreen(t *testing.T) {
	for _, args := range [][]string{{}, {"--help"}, {"-h"}, {"help"}} {
		help := helpOutput(t, args...)
		if strings.Count(help, "\n") > 23 || regexp.MustCompile(`.{80}`).MatchString(help) {
			t.Errorf("%q does not fit on 80 by 24:\n%s", args, help)
		}
		for _, want := range []string{"reanchor help --all", strings.Join(registry.Names(), "|")} {
			if !strings.Contains(help, want) {
				t.Errorf("%q lacks %q", args, want)
			}
		}
	}
}

func TestShortHelpNamesOnlyWhatExists(t *testing.T) {
	root := rootCommand()
	for _, match := range regexp.MustCompile(`(?m)^  (?:(\w+)|.*--([\w-]+))`).FindAllStringSubmatch(shortHelp, -1) {
		command, _, _ := root.Find([]string{match[1]})
		if command.Name() != match[1] && root.Flags().Lookup(match[2]) == nil {
			t.Errorf("there is no%s", match[0])
		}
	}
}

func TestHelpAllListsEverything(t *testing.T) {
	help, root := helpOutput(t, "help", "--all"), rootCommand()
	for _, command := range root.Commands() {
		if !command.Hidden && !strings.Contains(help, "\n  "+command.Name()+" ") {
			t.Errorf("the command %s is missing", command.Name())
		}
	}
	root.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && !strings.Contains(help, " --"+flag.Name+" ") {
			t.Errorf("the flag --%s is missing", flag.Name)
		}
	})
}
