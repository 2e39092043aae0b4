package codex

import (
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/agent/argv"
	"reanchor/internal/text"
)

func syntax() argv.Syntax {
	return argv.Syntax{
		Short: argv.AttachedValue,
		Arity: arity,
		Aliases: map[string]string{
			"-a": "--ask-for-approval", "-c": "--config", "-C": "--cd", "-h": "--help", "-i": "--image", "-m": "--model",
			"-o": "--output-last-message", "-p": "--profile", "-s": "--sandbox", "-V": "--version", "e": "exec",
		},
		Subcommands: map[string][]string{
			"exec": {"resume", "fork", "review", "help"},
			"": {
				"exec", "resume", "fork", "review",
				"a", "agents", "app", "app-server", "apply", "archive", "cloud", "cloud-tasks", "completion",
				"debug", "delete", "doctor", "exec-server", "execpolicy", "features", "help", "login", "logout",
				"mcp", "mcp-server", "migrate-nfs-db", "migrate-rollouts", "plugin", "queue", "remote-control",
				"responses-api-proxy", "sandbox", "stdio-to-uds", "unarchive", "update",
			},
		},
		SubcommandAfterOperand: true,
		Prompt: func(line argv.Line) string {
			_, prompt := sessionAndPrompt(line)
			return prompt
		},
		IsOperand: func(before argv.Line, word string) bool {
			return takesSession(before) && len(before.Operands) == 0 && isThreadID(word)
		},
	}
}

func arity(subcommand, flag string) argv.Arity {
	if flag == "--image" && !strings.HasPrefix(subcommand, "exec ") {
		return argv.RequiredList
	}
	switch flag {
	case "--add-dir", "--ask-for-approval", "--base", "--cd", "--color", "--commit", "--config",
		"--cyber-access-program", "--disable", "--enable", "--env", "--image", "--local-provider", "--model",
		"--output-last-message", "--output-schema", "--profile", "--remote", "--remote-auth-token-env",
		"--sandbox", "--thread-source", "--title":
		return argv.Required
	case "--all", "--approve-for-me", "--cloud", "--dangerously-bypass-approvals-and-sandbox",
		"--dangerously-bypass-hook-trust", "--ephemeral", "--experimental-json", "--full-auto", "--help", "--ignore-rules",
		"--ignore-user-config", "--include-non-interactive", "--json", "--last", "--no-alt-screen", "--no-daemon", "--oss",
		"--search", "--skip-git-repo-check", "--strict-config", "--trust", "--uncommitted", "--version", "--worktree",
		"--yolo":
		return argv.None
	}
	return argv.Unknown
}

func isHeadless(line argv.Line) bool {
	return strings.HasPrefix(line.Subcommand, "exec") || line.Subcommand == "review"
}

func (Adapter) Inspect(args []string) agent.Invocation {
	line := syntax().Parse(args)
	switch {
	case line.Has("--help", "--version"):
		return agent.Invocation{Passthrough: true}
	case line.Subcommand == "agents": // It begins sessions on the shared server.
		return agent.Invocation{Passthrough: true, HooksOff: line.Subcommand}
	case !startsConversation(line):
		servesSessions := text.InList(line.Subcommand, "app app-server cloud cloud-tasks mcp-server queue remote-control", ' ')
		return agent.Invocation{Passthrough: true, UsesOtherSessions: servesSessions}
	case line.Has("--cloud"): // Codex refuses to start there with our hooks.
		return agent.Invocation{Passthrough: true, HooksOff: "--cloud"}
	}
	invocation := agent.Invocation{
		Headless:   isHeadless(line),
		LateHooks:  !isHeadless(line),
		HooksOff:   hooksOffFlag(line),
		OneResult:  line.Has("--output-schema") && !line.Has("--json", "--experimental-json"),
		NoRestart:  noRestartFlag(line),
		ChoosesDir: line.Has("--cd"),
	}
	session, prompt := sessionAndPrompt(line)
	if isThreadID(session) {
		invocation.Session = strings.ToLower(session)
	}
	if prompt != "-" {
		invocation.Prompt = prompt
	}
	return invocation
}

func startsConversation(line argv.Line) bool {
	return takesSession(line) || slices.Contains([]string{"", "exec", "review", "exec review"}, line.Subcommand)
}

func takesSession(line argv.Line) bool {
	return slices.Contains([]string{"resume", "fork", "exec resume", "exec fork"}, line.Subcommand)
}

// sessionAndPrompt reads the operands. The first is a session's id or name if the subcommand takes
// one, but after --last a lone operand is the prompt.
func sessionAndPrompt(line argv.Line) (session, prompt string) {
	if takesSession(line) && (len(line.Operands) > 1 || len(line.Operands) == 1 && !line.Has("--last")) {
		session, line.Operands = line.Operands[0], line.Operands[1:]
	}
	return session, line.FirstOperand()
}

func (Adapter) Unrecognized(args []string) argv.Unrecognized {
	if line := syntax().Parse(args); line.Subcommand == "" || line.Subcommand == "exec" {
		return syntax().Unrecognized(line)
	}
	return argv.Unrecognized{}
}

func noRestartFlag(line argv.Line) string {
	switch {
	case line.Has("--remote"): // The turn continues on the server without this process.
		return "--remote"
	case line.Has("--worktree"): // A resumed session would work in the main checkout, and a new one in another worktree.
		return "--worktree"
	case strings.HasSuffix(line.Subcommand, "review"): // A resumed review is an ordinary conversation, without the reviewer.
		return "review"
	}
	return ""
}

// hooksOffFlag returns the flag that disables hooks. In Codex --disable overrides --enable, which
// overrides the last -c.
func hooksOffFlag(line argv.Line) string {
	var disablingConfig string
	var enabled bool
	for _, flag := range line.Flags {
		written := strings.Join(flag.Words, " ")
		switch {
		case flag.Name == "--remote":
			return flag.Name // The conversation runs on another server.
		case flag.Name == "--disable" && isHooksFeature(flag.Value()):
			return written
		case flag.Name == "--enable" && isHooksFeature(flag.Value()):
			enabled = true
		case flag.Name == "--config" && hooksFeatureValue(flag.Value()) == "false":
			disablingConfig = written
		case flag.Name == "--config" && hooksFeatureValue(flag.Value()) == "true":
			disablingConfig = ""
		}
	}
	if enabled {
		return ""
	}
	return disablingConfig
}

// hooksFeatureValue returns the value that a -c setting gives to the hooks feature, or "".
func hooksFeatureValue(setting string) string {
	key, value := cutAssignment(setting)
	if feature, ok := strings.CutPrefix(key, "features."); ok && isHooksFeature(feature) {
		return value
	}
	if key == "features" {
		for _, entry := range elements(value) {
			if feature, on := cutAssignment(entry); isHooksFeature(feature) {
				return on
			}
		}
	}
	return ""
}

func isHooksFeature(name string) bool { return name == "hooks" || name == "codex_hooks" }

const threadIDLength = 36 // a UUID

func isThreadID(s string) bool {
	return len(s) == threadIDLength && strings.Trim(s, "0123456789abcdefABCDEF-") == ""
}

// Continue keeps each flag on its side of `exec` and `resume`, because Codex accepts some flags on
// one side only: -a before `exec`, and -s or -C before its `resume`.
func (Adapter) Continue(args []string, next agent.Continuation) []string {
	// These flags are part of the prompt, or choose a conversation or what to review.
	dropped := []string{"--image", "--last", "--all", "--include-non-interactive", "--uncommitted", "--base", "--commit", "--title"}
	if next.OmitOutputFlags {
		dropped = append(dropped, "--output-last-message", "--output-schema")
	}
	line := syntax().ParseKnowing(args, next.WasPrompt)
	var root, exec, inner []string
	if isHeadless(line) || next.Headless {
		exec = []string{"exec"}
	}
	if next.Session != "" {
		inner = []string{"resume", next.Session}
	}
	for i, flag := range line.Flags {
		switch {
		case slices.Contains(dropped, flag.Name), isOverridden(flag, line.Flags[i+1:]):
		case flag.Subcommand == "":
			root = append(root, flag.Words...)
		case flag.Subcommand == "exec":
			exec = append(exec, flag.Words...)
		default:
			inner = append(inner, flag.Words...)
		}
	}
	if next.Prompt != "" {
		inner = append(inner, "--", next.Prompt)
	}
	return slices.Concat(root, exec, inner)
}

// isOverridden reports whether a flag that cannot be repeated is given again after a subcommand.
// Codex would refuse the pair once that subcommand is removed.
func isOverridden(flag argv.Flag, later []argv.Flag) bool {
	switch flag.Name {
	case "--config", "--enable", "--disable", "--add-dir":
		return false
	}
	return slices.ContainsFunc(later, func(f argv.Flag) bool { return f.Name == flag.Name && f.Subcommand != flag.Subcommand })
}
