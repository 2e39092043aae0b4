package classify

import (
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// localServers are words in the names of MCP servers and tools that act on this machine alone.
const localServers = "playwright puppeteer browser chrome devtools filesystem fs memory thinking sequentialthinking serena ide reanchor"

// Tool classifies an MCP tool, such as mcp__github__create_issue, by the words of its name.
// A rule of one word applies to the tools that it matches.
func Tool(name string, rules []config.Rule) []Finding {
	rest, isMCP := strings.CutPrefix(name, "mcp__")
	serverName, toolName, ok := strings.Cut(rest, "__")
	if !ok {
		serverName, toolName = "", rest
	}
	server, words := nameWords(serverName), nameWords(toolName)
	var s scanner
	f := Finding{Target: name, Words: text.Head(strings.Join(slices.Concat(server, words), " "), maxWords)}
	for _, rule := range rules {
		if glob(strings.TrimSpace(rule.Command), name) {
			f.Action = rule.Action
			s.add(f)
		}
	}
	if isMCP && len(s.found) == 0 {
		f.Action = toolAction(server, words)
		f.Everyday = isEverydayTool(f.Action, server, words)
		s.add(f)
	}
	return s.found
}

func isEverydayTool(action protocol.Action, server, words []string) bool {
	if action != protocol.Push && action != protocol.Mutate {
		return false
	}
	all := slices.Concat(server, words)
	isTracker, isGit := shell.AnyInList(all, trackers), slices.Contains(all, "git")
	if action == protocol.Push && !namesPullRequestOrIssue(words) {
		return !shell.AnyInList(words, "force forced delete mirror") && (isGit || isTracker && slices.Contains(words, "push"))
	}
	// Elsewhere a comment may be on anything, and "issue" may be a verb, as in issue_refund.
	return (isTracker || namesPullRequestOrIssue(words[1:])) && isEverydayTrackerStep(words)
}

func toolAction(server, words []string) protocol.Action {
	if shell.AnyInList(server, localServers) || len(words) == 0 || words[0] == "browser" {
		return ""
	}
	has := func(list string) bool { return shell.AnyInList(words, list) }
	for i, word := range words {
		action, known := verbAction(word)
		switch {
		case shell.InList(word, "push merge") && !shell.AnyInList(words[i+1:], "get list"):
			return protocol.Push
		case word == "commit" && i == len(words)-1:
			return protocol.Commit
		case word == "pull" && has("request requests"), slices.Contains(server, word) && i == 0:
		case word == "create" && glob("*pull request|*merge request", strings.Join(words, " ")):
			return protocol.Push
		case word == "create" && has("deployment"):
			return protocol.Deploy
		case word == "create" && words[len(words)-1] == "release":
			return protocol.Publish
		case action == protocol.Mutate && (slices.Equal(server, []string{"git"}) || shell.InList(words[len(words)-1], "get list read search")):
			return ""
		case known:
			return action
		}
	}
	return ""
}
