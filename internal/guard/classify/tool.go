package classify

import (
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// localServers are words in the names of MCP servers and tools that act on this machine alone.
const localServers = "playwright puppeteer browser chrome devtools filesystem fs memory thinking sequentialthinking serena ide reanchor"

// Tool classifies an MCP tool, such as mcp__github__create_issue, by the words of its name.
// A rule of one word applies to the tools that it matches.
func Tool(name string, rules []config.Rule) (found []Finding) {
	add := func(action protocol.Action) {
		if f := (Finding{Action: action, Target: name}); action != "" && !slices.Contains(found, f) {
			found = append(found, f)
		}
	}
	for _, rule := range rules {
		if glob(strings.TrimSpace(rule.Command), name) {
			add(rule.Action)
		}
	}
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok && len(found) == 0 {
		server, tool, ok := strings.Cut(rest, "__")
		if !ok {
			server, tool = "", rest
		}
		add(toolAction(nameWords(server), nameWords(tool)))
	}
	return found
}

func toolAction(server, words []string) protocol.Action {
	if anyInList(server, localServers) || len(words) == 0 || words[0] == "browser" {
		return ""
	}
	has := func(list string) bool { return anyInList(words, list) }
	for i, word := range words {
		action, known := verbAction(word)
		switch {
		case shell.InList(word, "push merge") && !slices.Contains(words[i+1:], "get") && !slices.Contains(words[i+1:], "list"):
			return protocol.Push
		case word == "commit" && i == len(words)-1:
			return protocol.Commit
		case word == "pull" && has("request requests"), slices.Contains(server, word) && i == 0:
		case word == "create" && (strings.HasSuffix(strings.Join(words, " "), "pull request") || strings.HasSuffix(strings.Join(words, " "), "merge request")):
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
