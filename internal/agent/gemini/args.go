package gemini

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"reanchor/internal/agent"
)

// option is one use of a flag, under its long name, or an operand, which has no name.
type option struct {
	name, value string
	words       []string
}

type commandLine []option

func parseArgs(args []string) (line commandLine) {
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		switch {
		case word == "--":
			return append(line, option{value: strings.Join(args, " "), words: append([]string{word}, args...)})
		case !agent.IsFlag(word):
			line = append(line, option{value: word, words: []string{word}})
			continue
		}
		flag, value, attached := strings.Cut(word, "=")
		for flag[1] != '-' && len(flag) > 2 { // short flags in a row, as in -yp
			line = append(line, option{name: longName(flag[:2]), words: []string{flag[:2]}})
			flag, word = "-"+flag[2:], "-"+word[2:]
		}
		o := option{name: longName(flag), value: value, words: []string{word}}
		if !attached && len(args) > 0 && takes(o.name, args[0]) {
			o.value, o.words, args = args[0], append(o.words, args[0]), args[1:]
		}
		line = append(line, o)
	}
	return line
}

func longName(flag string) string {
	return cmp.Or(map[string]string{
		"-d": "--debug", "-e": "--extensions", "-h": "--help", "-i": "--prompt-interactive", "-l": "--list-extensions",
		"-m": "--model", "-o": "--output-format", "-p": "--prompt", "-r": "--resume", "-s": "--sandbox", "-v": "--version",
		"-w": "--worktree", "-y": "--yolo",
	}[flag], flag)
}

// takes says whether the word after a flag is its value. Like Gemini's parser, it takes a flag
// that it does not know to have one.
func takes(flag, next string) bool {
	switch flag {
	case "--debug", "--yolo", "--sandbox", "--skip-trust", "--acp", "--experimental-acp", "--screen-reader", "--raw-output",
		"--accept-raw-output-risk", "--list-extensions", "--list-sessions", "--help", "--version":
		return next == "true" || next == "false"
	}
	return !agent.IsFlag(next) && !strings.HasPrefix(flag, "--no-")
}

// first is the first of the flags that is given and not turned off.
func (l commandLine) first(names ...string) string {
	for _, o := range l {
		if slices.Contains(names, o.name) && o.value != "false" {
			return o.name
		}
	}
	return ""
}

func (l commandLine) values(name string) (values []string) {
	for _, o := range l {
		if o.name == name {
			values = append(values, o.value)
		}
	}
	return values
}

func (l commandLine) value(name string) string { return strings.Join(l.values(name), " ") }

// Inspect implements agent.Adapter.
func (Adapter) Inspect(args []string) agent.Invocation {
	line := parseArgs(args)
	subcommands := []string{"mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma"}
	if operands := line.values(""); len(operands) > 0 && slices.Contains(subcommands, operands[0]) ||
		line.first("--help", "--version", "--list-extensions", "--list-sessions", "--delete-session") != "" {
		return agent.Invocation{Passthrough: true}
	}
	invocation := agent.Invocation{
		Headless:      line.values("--prompt") != nil,
		Prompt:        cmp.Or(line.value("--prompt"), line.value("--prompt-interactive"), line.value("")),
		HooksOff:      line.first("--sandbox"),
		MakesWorktree: line.first("--worktree") != "",
		OneResult:     line.value("--output-format") == "json",
		NoRestart:     line.first("--acp", "--experimental-acp"),
	}
	if strings.EqualFold(line.value("--extensions"), "none") {
		invocation.HooksOff = "-e none"
	}
	if id := line.value("--resume"); !regexp.MustCompile(`^(latest|\d*)$`).MatchString(id) {
		invocation.Session = id
	}
	return invocation
}

// Continue implements agent.Adapter.
func (a Adapter) Continue(args []string, next agent.Continuation) (kept []string) {
	spent := []string{"", "--prompt", "--prompt-interactive", "--resume", "--session-id", "--session-file", "--worktree"}
	if next.OmitOutputFlags {
		spent = append(spent, "--output-format")
	}
	for _, o := range parseArgs(args) {
		if !slices.Contains(spent, o.name) {
			kept = append(kept, o.words...)
		}
	}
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
