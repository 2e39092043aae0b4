package codex

import (
	"slices"

	"reanchor/internal/agent"
)

// Continue implements agent.Adapter. Each flag stays on its side of `exec` and `resume`, because
// some are accepted on one side only: -a before `exec`, and -s or -C before its `resume`.
func (Adapter) Continue(args []string, next agent.Continuation) []string {
	line := parseArgs(args)
	var root, exec, inner []string
	for i, opt := range line.options {
		switch written := args[opt.from:opt.to]; {
		case opt.opensWork(), opt.overriddenBy(line.options[i+1:]):
		case next.OmitOutputFlags && (opt.name == "--output-last-message" || opt.name == "--output-schema"):
		case opt.under == "":
			root = append(root, written...)
		case opt.under == "exec":
			exec = append(exec, written...)
		default:
			inner = append(inner, written...)
		}
	}
	if line.headless() || next.Headless {
		exec = slices.Insert(exec, 0, "exec")
	}
	if next.Session != "" {
		inner = slices.Insert(inner, 0, "resume", next.Session)
	}
	if next.Prompt != "" {
		inner = append(inner, "--", next.Prompt)
	}
	return slices.Concat(root, exec, inner)
}

// opensWork reports whether the flag is a part of the prompt, or chooses a conversation or what to review.
func (o option) opensWork() bool {
	switch o.name {
	case "--image", "--last", "--all", "--include-non-interactive", "--uncommitted", "--base", "--commit", "--title":
		return true
	}
	return false
}

// overriddenBy finds a flag that is given on both sides of a subcommand. Without the subcommand
// between them, Codex would refuse the two.
func (o option) overriddenBy(later []option) bool {
	switch o.name {
	case "--config", "--enable", "--disable", "--add-dir":
		return false
	}
	return slices.ContainsFunc(later, func(l option) bool { return l.name == o.name && l.under != o.under })
}
