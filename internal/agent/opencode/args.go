package opencode

import (
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/agent/argv"
)

// syntax describes the command line of OpenCode 1.19.5. The operands of `run` are the prompt.
// Without a subcommand, the operand is the project's directory.
func syntax() argv.Syntax {
	return argv.Syntax{
		Short: argv.Unsplit,
		Arity: arity,
		Aliases: map[string]string{
			"-c": "--continue", "-f": "--file", "-h": "--help", "-i": "--interactive", "-m": "--model",
			"-p": "--password", "-s": "--session", "-u": "--username", "-v": "--version",
		},
		Subcommands: map[string][]string{"": {
			"acp", "agent", "attach", "auth", "completion", "console", "db", "debug", "export", "generate", "github", "import", "mcp",
			"models", "plug", "plugin", "pr", "providers", "run", "serve", "session", "stats", "uninstall", "upgrade", "web",
		}},
		Prompt: promptOf,
	}
}

func arity(_, flag string) argv.Arity {
	switch flag {
	case "--file":
		return argv.List
	case "--agent", "--attach", "--command", "--cors", "--dir", "--format", "--hostname", "--log-level", "--mdns-domain",
		"--model", "--password", "--port", "--prompt", "--replay-limit", "--session", "--title", "--username", "--variant":
		return argv.Optional
	case "--auto", "--continue", "--fork", "--help", "--interactive", "--mdns", "--mini", "--no-mdns", "--no-replay",
		"--print-logs", "--pure", "--thinking", "--version":
		return argv.Boolean
	}
	return argv.Unknown
}

func promptOf(line argv.Line) string {
	if isHeadless(line) {
		return strings.Join(line.Operands, " ")
	}
	return lastValue(line, "--prompt")
}

// runsConversations reports whether a subcommand that we pass through has a model do work.
func runsConversations(line argv.Line) bool {
	isGitHubRun := line.Subcommand == "github" && line.FirstOperand() == "run"
	return isGitHubRun || slices.Contains([]string{"acp", "attach", "pr", "serve", "web"}, line.Subcommand)
}

func isHeadless(line argv.Line) bool { return line.Subcommand == "run" }

// lastValue returns the value of the last use of a flag, or "".
func lastValue(line argv.Line, flag string) string {
	if uses := line.Uses(flag); len(uses) > 0 {
		return uses[len(uses)-1].Value()
	}
	return ""
}

func isEnabled(line argv.Line, flag string) bool {
	return line.Has(flag) && lastValue(line, flag) != "false"
}

func (Adapter) Inspect(args []string) agent.Invocation {
	line := syntax().Parse(args)
	headless := isHeadless(line)
	onlyReports := isEnabled(line, "--help") || isEnabled(line, "--version")
	invocation := agent.Invocation{
		Passthrough: onlyReports || line.Subcommand != "" && !headless,
		Headless:    headless,
		LateHooks:   !headless,
		Session:     lastValue(line, "--session"),
		Prompt:      promptOf(line),
		ChoosesDir:  len(line.Operands) > 0,
	}
	if headless {
		invocation.ChoosesDir = isEnabled(line, "--dir")
	}
	switch {
	case !onlyReports && runsConversations(line):
		invocation.HooksOff = line.Subcommand
	case invocation.Passthrough:
	case isEnabled(line, "--attach"): // The conversation runs in another process.
		invocation.HooksOff, invocation.NoRestart = "--attach", "--attach"
	case isEnabled(line, "--pure"):
		invocation.HooksOff = "--pure"
	}
	return invocation
}

func (Adapter) Unrecognized(args []string) argv.Unrecognized {
	if line := syntax().Parse(args); line.Subcommand == "" {
		return syntax().Unrecognized(line)
	}
	return argv.Unrecognized{}
}

func (Adapter) Continue(args []string, next agent.Continuation) []string {
	line := syntax().ParseKnowing(args, next.WasPrompt)
	headless := isHeadless(line) || next.Headless
	hasProject := !isHeadless(line) && len(line.Operands) > 0
	var kept []string
	switch {
	case hasProject && headless:
		kept = []string{"run", "--dir=" + line.Operands[0]}
	case hasProject:
		kept = []string{line.Operands[0]}
	case headless:
		kept = []string{"run"}
	}
	// These flags choose the conversation or its first prompt.
	dropped := []string{"--continue", "--session", "--fork", "--prompt", "--command", "--file"}
	if headless { // These flags are only for an interactive session.
		dropped = append(dropped, "--hostname", "--mdns", "--no-mdns", "--mdns-domain", "--cors", "--mini", "--no-replay", "--replay-limit")
	}
	kept = append(kept, line.WordsWithout(dropped...)...)
	if next.Session != "" {
		kept = append(kept, "--session", next.Session)
	}
	switch {
	case next.Prompt == "":
		return kept
	case headless:
		return append(kept, "--", next.Prompt)
	}
	return append(kept, "--prompt="+next.Prompt)
}
