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
	}
}

// arity lets an unknown flag take a value, as Gemini's parser does.
func arity(_, flag string) argv.Arity {
	switch flag {
	case "--debug", "--yolo", "--sandbox", "--skip-trust", "--acp", "--experimental-acp", "--screen-reader", "--raw-output",
		"--accept-raw-output-risk", "--list-extensions", "--list-sessions", "--help", "--version":
		return argv.Boolean
	}
	if strings.HasPrefix(flag, "--no-") {
		return argv.None
	}
	return argv.Optional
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
	subcommands := []string{"mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma"}
	hasSubcommand := len(line.Operands) > 0 && slices.Contains(subcommands, line.Operands[0])
	if hasSubcommand || firstEnabled(line, "--help", "--version", "--list-extensions", "--list-sessions", "--delete-session") != "" {
		return agent.Invocation{Passthrough: true}
	}
	invocation := agent.Invocation{
		Headless:      line.Has("--prompt"),
		Prompt:        cmp.Or(joinedValues(line, "--prompt"), joinedValues(line, "--prompt-interactive"), strings.Join(line.Operands, " ")),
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

func (a Adapter) Continue(args []string, next agent.Continuation) []string {
	dropped := []string{"--prompt", "--prompt-interactive", "--resume", "--session-id", "--session-file", "--worktree"}
	if next.OmitOutputFlags {
		dropped = append(dropped, "--output-format")
	}
	kept := syntax().Parse(args).WordsWithout(dropped...)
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
