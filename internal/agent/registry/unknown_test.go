package registry

import (
	"slices"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

// words splits a command line in which an underscore stands for a space within a word.
func words(line string) (args []string) {
	for word := range strings.FieldsSeq(line) {
		args = append(args, strings.ReplaceAll(word, "_", " "))
	}
	return args
}

func TestARestartKeepsUnknownFlagsAndDropsThePrompt(t *testing.T) {
	for _, test := range []struct{ command, submitted, want string }{
		{"claude --new high -p fix_it", "fix it", "--new high -p --resume ID"},
		{"claude -p --new fix_it", "fix it", "-p --new --resume ID"},
		{"claude -p --new fix_it --newer high", "fix it", "-p --new --newer high --resume ID"},
		{"claude --new fix_it", "after a clear", "--new --resume ID"},
		{"claude -p --new hello", "hello\nfrom standard input", "-p --new --resume ID"},
		{"claude --new high", "a high price", "--new high --resume ID"},
		{"claude -p --new=high fix_it", "fix it", "-p --new=high --resume ID"},
		{"claude -pz high fix_it", "fix it", "-p -z high --resume ID"},
		{"codex --new exec --newer high fix_it", "fix it", "--new exec --newer high resume ID"},
		{"codex exec --new -", "fix it", "exec --new resume ID"},
		{"codex exec resume old --new fix_it", "fix it", "exec resume ID --new"},
		{"codex resume --new 01a2ad09-01b4-7583-97fc-1790413a3373", "", "resume ID --new"},
		{"codex resume --last --new high", "fix it", "resume ID --new high"},
		{"gemini --new high -i fix_it", "fix it", "--new high --resume ID"},
		{"gemini --new fix_it", "fix it", "--new --resume ID"},
		{"gemini --new fix it", "fix it", "--new --resume ID"},
		{"opencode --new high", "fix it", "--new high --session ID"},
		{"opencode --new run --newer high fix it", "fix it", "run --new --newer high --session ID"},
		{"opencode run --new fix it", "fix it", "run --new --session ID"},
	} {
		command := words(test.command)
		adapter, err := Find(command[0])
		fixture.Must(t, err)
		wasPrompt := func(text string) bool { return slices.Contains(strings.Split(test.submitted, "\n"), text) }
		if got := adapter.Continue(command[1:], agent.Continuation{Session: "ID", WasPrompt: wasPrompt}); !slices.Equal(got, words(test.want)) {
			t.Errorf("%s: got %q, want %q", test.command, got, test.want)
		}
	}
}

func TestOnlyDoubtfulArgumentsNeedTheHelp(t *testing.T) {
	for line, want := range map[string]bool{
		"claude": false, "claude fix_it": false, "claude -p hello": false, "claude --model opus --verbose": false,
		"claude share": true, "claude --new": true,
		"codex exec fix_it": false, "codex resume name": false, "codex share": true, "codex exec share": true,
		"gemini -y -p hello": false, "gemini --new -p hello": false, "gemini share": true, "gemini --new": true,
		"opencode ./project": false, "opencode run hello": false, "opencode share": true,
	} {
		command := words(line)
		adapter, err := Find(command[0])
		fixture.Must(t, err)
		if got := adapter.Unrecognized(command[1:]); got.IsEmpty() == want {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}
