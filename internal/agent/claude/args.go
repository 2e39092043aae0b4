package claude

import (
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/agent/argv"
)

// syntax describes the command line of Claude Code 2.1.358, with the flags that `claude --help` hides.
func syntax() argv.Syntax {
	return argv.Syntax{
		Short: argv.ClusterOrValue,
		Arity: arity,
		Aliases: map[string]string{
			"-c": "--continue", "-d": "--debug", "-d2e": "--debug-to-stderr", "-h": "--help", "-n": "--name",
			"-p": "--print", "-r": "--resume", "-v": "--version", "-w": "--worktree",
		},
		Prompt:    argv.Line.FirstOperand,
		IsOperand: func(before argv.Line, word string) bool { return len(before.Operands) == 0 && isSubcommand(word) },
	}
}

func arity(_, flag string) argv.Arity {
	switch flag {
	case "--add-dir", "--allowedTools", "--allowed-tools", "--betas", "--channels",
		"--dangerously-load-development-channels", "--disallowedTools", "--disallowed-tools",
		"--file", "--mcp-config", "--tools":
		return argv.RequiredList
	case "--cloud", "--debug", "--from-pr", "--prompt-suggestions", "--rc", "--remote",
		"--remote-control", "--resume", "--teleport", "--worktree":
		return argv.Optional
	case "--advisor", "--agent", "--agent-color", "--agent-id", "--agent-name", "--agent-type", "--agents",
		"--append-subagent-system-prompt", "--append-subagent-system-prompt-file", "--append-system-prompt",
		"--append-system-prompt-file", "--attach-serve", "--autocompact", "--client-data-url", "--correlation-id",
		"--debug-file", "--deep-link-last-fetch", "--deep-link-repo", "--effort", "--environment", "--fallback-model",
		"--fast-mode", "--forward-home-settings", "--inherit-permission-mode", "--initialize-fields", "--input-format",
		"--instruction-dirs", "--json-schema", "--launch-model-request", "--lead-shell-folder", "--lead-verify-key",
		"--managed-settings", "--max-budget-usd", "--max-thinking-tokens", "--max-turns", "--messaging-socket-path",
		"--model", "--name", "--on-branch", "--output-format", "--parent-session-id", "--permission-mode",
		"--permission-prompt-tool", "--permission-prompts", "--plan-mode-instructions", "--plugin-dir",
		"--plugin-dir-no-mcp", "--plugin-url", "--pool", "--prefill", "--proactivity", "--project-config-root", "--ref",
		"--remote-control-session-name-prefix", "--resume-drops-turn", "--resume-session-at", "--rewind-files",
		"--runner-declares", "--sdk-url", "--session-began-as-copy", "--session-id", "--setting-sources", "--settings",
		"--system-prompt", "--system-prompt-file", "--system-prompt-snapshot", "--task-budget", "--team-name",
		"--teammate-mode", "--thinking", "--thinking-display", "--tree-ready-file", "--watch-artifact",
		"--watch-artifact-no-autoreact", "--workload":
		return argv.Required
	case "--allow-account-switch", "--allow-dangerously-skip-permissions", "--ax-screen-reader", "--background", "--bare",
		"--bg", "--brief", "--chrome", "--continue", "--dangerously-skip-permissions", "--debug-to-stderr", "--desktop",
		"--disable-slash-commands", "--exclude-dynamic-system-prompt-sections", "--fork-session", "--forward-subagent-text",
		"--help", "--ide", "--include-hook-events", "--include-partial-messages", "--init-only", "--no-chrome",
		"--no-session-persistence", "--print", "--replay-user-messages", "--reply-on-resume", "--restricted", "--safe-mode",
		"--strict-mcp-config", "--tmux", "--verbose", "--version":
		return argv.None
	}
	return argv.Unknown
}

// isSubcommand is applied to the first operand, because Claude Code finds a subcommand even after "--".
func isSubcommand(word string) bool {
	switch word {
	case "accept-program", "agents", "attach", "auth", "auto-mode", "daemon", "doctor", "gateway", "import", "install",
		"kill", "logs", "mcp", "plugin", "plugins", "project", "purge", "rc", "remote-control",
		"respawn", "rm", "sandbox", "setup-token", "stop", "ultrareview", "update", "upgrade":
		return true
	}
	return false
}

func lastValue(line argv.Line, flag string) string {
	if values := line.Values(flag); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (Adapter) Inspect(args []string) agent.Invocation {
	line := syntax().Parse(args)
	headless := line.Has("--print")
	first := line.FirstOperand()
	switch {
	case line.Has("--help", "--version"):
		return agent.Invocation{Passthrough: true}
	case headless: // There are no subcommands: `claude -p doctor` is a prompt.
	case first == "rc", first == "remote-control", first == "agents" && !line.Has("--json"): // These begin sessions of their own.
		return agent.Invocation{Passthrough: true, HooksOff: first}
	case isSubcommand(first):
		return agent.Invocation{Passthrough: true, UsesOtherSessions: first == "attach"}
	}
	invocation := agent.Invocation{
		Headless:      headless,
		Prompt:        first,
		HooksOff:      hooksOffFlag(line),
		Detaches:      line.Has("--bg", "--background", "--tmux"),
		MakesWorktree: line.Has("--worktree"),
		OneResult:     headless && lastValue(line, "--output-format") == "json",
		NoRestart:     noRestartFlag(line),
	}
	// Any other value is a session's name, or a search term for the session picker.
	if id := lastValue(line, "--resume"); isUUID(id) {
		invocation.Session = strings.ToLower(id)
	}
	return invocation
}

func (Adapter) Unrecognized(args []string) argv.Unrecognized {
	if line := syntax().Parse(args); !line.Has("--print") {
		return syntax().Unrecognized(line)
	}
	return argv.Unrecognized{}
}

// hooksOffFlag returns the flag that disables hooks, or that moves the conversation out of this launch.
func hooksOffFlag(line argv.Line) string {
	uses := line.Uses("--bare", "--safe-mode", "--cloud", "--remote", "--environment", "--desktop")
	if len(uses) > 0 {
		return uses[0].Name
	}
	return ""
}

// noRestartFlag returns the flag with which another program controls Claude Code, or that makes it
// do a single job and exit.
func noRestartFlag(line argv.Line) string {
	if lastValue(line, "--input-format") == "stream-json" {
		return "--input-format stream-json"
	}
	for _, flag := range []string{"--sdk-url", "--tmux", "--rewind-files", "--init-only"} {
		if line.Has(flag) {
			return flag
		}
	}
	return ""
}

func isUUID(s string) bool {
	shape := strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789abcdefABCDEF", r) {
			return '0'
		}
		return r
	}, s)
	return shape == "00000000-0000-0000-0000-000000000000"
}

func (Adapter) Continue(args []string, next agent.Continuation) []string {
	// These flags choose the conversation, its directory or its first prompt.
	dropped := []string{
		"--resume", "--continue", "--session-id", "--fork-session", "--from-pr", "--teleport", "--resume-session-at",
		"--resume-drops-turn", "--reply-on-resume", "--rewind-files", "--worktree", "--tmux", "--prefill",
	}
	if next.OmitOutputFlags {
		dropped = append(dropped, "--json-schema")
	}
	line := syntax().ParseKnowing(args, next.WasPrompt)
	kept := line.WordsWithout(dropped...)
	if next.Headless && !line.Has("--print") {
		kept = append(kept, "--print")
	}
	if next.Goal != "" {
		next.Prompt = "/goal " + next.Goal
	}
	if next.Session != "" {
		kept = append(kept, "--resume", next.Session)
	}
	if next.Prompt != "" {
		kept = append(kept, "--", next.Prompt) // Without "--" the last flag could take it as a value.
	}
	return kept
}
