package argv

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	arities := map[string]Arity{"--bool": Boolean, "--opt": Optional, "--req": Required, "--list": List, "--reqs": RequiredList}
	for _, test := range []struct {
		syntax     Syntax
		args, want string
	}{
		{Syntax{}, "r --bool true --bool x -", "run: --bool[true] --bool[] [x -]"},
		{Syntax{}, "--opt --req --opt --opt=a b --req", ": --opt[] --req[--opt] --opt[a] --req[] [b]"},
		{Syntax{}, "--list=a b --reqs -x c --reqs=d e", ": --list[a b] --reqs[-x c] --reqs[d] [e]"},
		{Syntax{}, "x run -- --opt y", ": [x run --opt y]"},
		{Syntax{SubcommandAfterOperand: true}, "x run again", "run again: [x]"},
		{Syntax{Short: Unsplit}, "-aob c", ": -aob[] [c]"},
		{Syntax{Short: AttachedValue}, "-oa -o=b c", ": --opt[a] --opt[b] [c]"},
		{Syntax{Short: Cluster}, "-oao b", ": --opt[] -a[] --opt[b] []"},
		{Syntax{Short: ClusterOrValue}, "-aob c", ": -a[] --opt[b] [c]"},
	} {
		test.syntax.Arity = func(_, flag string) Arity { return arities[flag] }
		test.syntax.Aliases = map[string]string{"-o": "--opt", "r": "run"}
		test.syntax.Subcommands = map[string][]string{"": {"run"}, "run": {"again"}}
		line := test.syntax.Parse(strings.Fields(test.args))
		got := line.Subcommand + ":"
		for _, flag := range line.Flags {
			got += fmt.Sprintf(" %s%s", flag.Name, flag.Values)
		}
		got += fmt.Sprintf(" %s", line.Operands)
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.args, got, test.want)
		}
	}
}

func TestNoConversation(t *testing.T) {
	const commander = `Options:
  --dump-keys     Print the key bindings
                  and exit
  --once          Answer one prompt and exit

Commands:
  team|teams [options]   Manage teams, or
                         rename one
`
	const clap = `Commands:
  share  Share a session [aliases: sh, publish]

Arguments:
  prompt
          The prompt

Options:
      --dump-keys
          Show the key bindings, then exit
`
	const yargs = "Commands:\r\n  tool share <id>  Share it\r\n  tool [query..]   Start  [default]\r\n\r\nOptions:\r\n" +
		"  -k, --dump-keys  List the keys and exit.  [boolean]\r\n      --thinking   Show thinking blocks\r\n"
	syntax := Syntax{Arity: func(_, _ string) Arity { return Unknown }, Prompt: Line.FirstOperand}
	for _, test := range []struct{ help, args, want string }{
		{commander, "teams list", "teams"},
		{commander, "--new team list", "team"},
		{commander, "rename", ""},
		{commander, "--dump-keys", "--dump-keys"},
		{commander, "--dump-keys hello", ""},
		{commander, "--once", ""},
		{clap, "publish", "publish"},
		{clap, "prompt", ""},
		{clap, "--dump-keys", "--dump-keys"},
		{yargs, "share 7", "share"},
		{yargs, "tool", ""},
		{yargs, "--dump-keys", "--dump-keys"},
		{yargs, "--thinking", ""},
		{"", "share", ""},
	} {
		unrecognized := syntax.Unrecognized(syntax.Parse(strings.Fields(test.args)))
		if got := unrecognized.NoConversation("tool", test.help); got != test.want {
			t.Errorf("%s: got %q, want %q, with the help\n%s", test.args, got, test.want, test.help)
		}
	}
}
