package claude

import "reanchor/internal/agent"

// Continue implements agent.Adapter.
func (Adapter) Continue(args []string, next agent.Continuation) []string {
	var kept []string
	line := parseArgs(args)
	for _, o := range line.options {
		if !onlyAtFirst(o.name) && (!next.OmitOutputFlags || o.name != "--json-schema") {
			kept = append(kept, o.words...)
		}
	}
	if next.Headless && !line.has("--print") {
		kept = append(kept, "--print")
	}
	if next.Goal != "" {
		next.Prompt = "/goal " + next.Goal
	}
	if next.Session != "" {
		kept = append(kept, "--resume", next.Session)
	}
	if next.Prompt != "" {
		kept = append(kept, "--", next.Prompt) // or the last flag might take it for a value
	}
	return kept
}

// onlyAtFirst reports whether a flag chooses the conversation, its place or its first words.
func onlyAtFirst(flag string) bool {
	switch flag {
	case "--resume", "--continue", "--session-id", "--fork-session", "--from-pr", "--teleport",
		"--resume-session-at", "--resume-drops-turn", "--reply-on-resume", "--rewind-files",
		"--worktree", "--tmux", "--prefill":
		return true
	}
	return false
}
