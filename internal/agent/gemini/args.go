package gemini

import (
	"cmp"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/agent/argv"
)

func syntax() argv.Syntax {
	return argv.Syntax{
		Short: argv.Cluster,
		Arity: arity,
		Aliases: map[string]string{
			"-d": "--debug", "-e": "--extensions", "-h": "--help", "-i": "--prompt-interactive", "-l": "--list-extensions",
			"-m": "--model", "-o": "--output-format", "-p": "--prompt", "-r": "--resume", "-s": "--sandbox", "-v": "--version",
			"-w": "--worktree", "-y": "--yolo",
		},
		JoinAfterDashes: true,
		Prompt:          promptOf,
		IsOperand:       func(before argv.Line, word string) bool { return len(before.Operands) == 0 && isSubcommand(word) },
	}
}

func arity(_, flag string) argv.Arity {
	switch flag {
	case "--debug", "--yolo", "--sandbox", "--skip-trust", "--acp", "--experimental-acp", "--screen-reader", "--raw-output",
		"--accept-raw-output-risk", "--list-extensions", "--list-models", "--list-sessions", "--help", "--version":
		return argv.Boolean
	case "--admin-policy", "--allowed-mcp-server-names", "--allowed-tools", "--approval-mode", "--delete-session",
		"--extensions", "--include-directories", "--model", "--output-format", "--policy", "--prompt",
		"--prompt-interactive", "--resume", "--session-file", "--session-id", "--worktree":
		return argv.Optional
	}
	if strings.HasPrefix(flag, "--no-") {
		return argv.None
	}
	return argv.Unknown
}

func isSubcommand(word string) bool {
	return slices.Contains([]string{"mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma", "models"}, word)
}

func promptOf(line argv.Line) string {
	return cmp.Or(joinedValues(line, "--prompt"), joinedValues(line, "--prompt-interactive"), strings.Join(line.Operands, " "))
}

// firstEnabled returns the first of the flags that is given with any value but false, or "".
func firstEnabled(line argv.Line, flags ...string) string {
	for _, flag := range line.Uses(flags...) {
		if flag.Value() != "false" {
			return flag.Name
		}
	}
	return ""
}

func joinedValues(line argv.Line, flag string) string {
	var values []string
	for _, use := range line.Uses(flag) {
		values = append(values, use.Value())
	}
	return strings.Join(values, " ")
}

func (Adapter) Inspect(args []string) agent.Invocation {
	line := syntax().Parse(args)
	onlyReports := firstEnabled(line, "--help", "--version", "--list-extensions", "--list-models", "--list-sessions", "--delete-session") != ""
	if onlyReports || isSubcommand(line.FirstOperand()) {
		return agent.Invocation{Passthrough: true}
	}
	invocation := agent.Invocation{
		Headless:      line.Has("--prompt"),
		Prompt:        promptOf(line),
		HooksOff:      firstEnabled(line, "--sandbox"),
		MakesWorktree: firstEnabled(line, "--worktree") != "",
		OneResult:     joinedValues(line, "--output-format") == "json",
		NoRestart:     firstEnabled(line, "--acp", "--experimental-acp"),
	}
	if strings.EqualFold(joinedValues(line, "--extensions"), "none") {
		invocation.HooksOff = "-e none"
	}
	// A number is a position in the list of sessions.
	if id := joinedValues(line, "--resume"); id != "latest" && strings.Trim(id, "0123456789") != "" {
		invocation.Session = id
	}
	return invocation
}

func (Adapter) Unrecognized(args []string) argv.Unrecognized {
	return syntax().Unrecognized(syntax().Parse(args))
}

func (a Adapter) Continue(args []string, next agent.Continuation) []string {
	dropped := []string{"--prompt", "--prompt-interactive", "--resume", "--session-id", "--session-file", "--worktree"}
	if next.OmitOutputFlags {
		dropped = append(dropped, "--output-format")
	}
	kept := syntax().ParseKnowing(args, next.WasPrompt).WordsWithout(dropped...)
	if next.Session != "" {
		kept = append(kept, "--resume", next.Session)
	}
	switch {
	case next.Headless || a.Inspect(args).Headless:
		return append(kept, "--prompt="+next.Prompt)
	case next.Prompt != "":
		return append(kept, "--prompt-interactive="+next.Prompt)
	}
	return kept
}
