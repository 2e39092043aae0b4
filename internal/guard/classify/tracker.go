package classify

import (
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
)

// idPlaceholder stands for the id of a record in a target. A star would match more when the target becomes a grant.
const idPlaceholder = "ID"

// trackers are words in the names of the services that keep pull requests and issues.
const trackers = "github gh gitlab gitea forgejo codeberg bitbucket azure ado linear jira atlassian youtrack redmine shortcut"

// isEverydayTrackerStep reports whether the words of a subcommand, a tool's name or a GraphQL mutation say that it
// opens, updates or comments on a pull request or issue.
func isEverydayTrackerStep(words []string) bool {
	has := func(list string) bool { return shell.AnyInList(words, list) }
	switch {
	case mergesPullRequest(words), has("transfer type types field fields"):
		return false
	case has("label labels assignee assignees reviewer reviewers reaction"): // Taking one off is an update; defining a label is not.
		return !has("create delete clone") && (has("add remove set request") || has("pr mr pull merge"))
	case has(deleteVerbs):
		return false
	}
	return namesPullRequestOrIssue(words) || has("comment comments review reviews thread")
}

func namesPullRequestOrIssue(words []string) bool {
	return shell.AnyInList(words, "pr prs mr pulls issue issues workitem") || glob("*pull request*|*merge request*", strings.Join(words, " "))
}

// mergesPullRequest tells the verb "merge" from the noun in "merge request".
func mergesPullRequest(words []string) bool {
	for i, word := range words {
		isNoun := i+1 < len(words) && shell.InList(words[i+1], "request requests")
		if word == "merge" && !isNoun || shell.InList(word, "automerge accept enqueue land") {
			return true
		}
	}
	return false
}

// isRecordID recognizes 12, #12, PROJ-12, a hash, a UUID, and a prefixed key such as cus_9s6XKzkNRiz8i3.
func isRecordID(text string) bool {
	const digits, capitals = "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	const minHashLength, minKeyLength = 16, 10
	consistsOf := func(text, set string) bool { return text != "" && strings.Trim(text, set) == "" }
	project, number, _ := strings.Cut(text, "-")
	_, key, _ := strings.Cut(text, "_")
	isKey := len(key) >= minKeyLength && strings.ContainsAny(key, capitals) && strings.ContainsAny(key, strings.ToLower(capitals)) &&
		!strings.ContainsAny(key, "/.")
	return consistsOf(strings.TrimLeft(text, "#!"), digits) || consistsOf(project, capitals) && consistsOf(number, digits) ||
		len(text) >= minHashLength && consistsOf(text, digits+"abcdef-") || isKey
}

// pathWithoutIDs replaces the ids in an API's path, and drops its query.
func pathWithoutIDs(path string) string {
	const collections = "pulls issues comments reviews merge_requests notes discussions reactions runs jobs releases"
	path, _, _ = strings.Cut(path, "?")
	segments := strings.Split(path, "/")
	first := 0
	if i := slices.Index(segments, "repos"); i >= 0 { // An owner or a repository may look like an id.
		first = i + 3
		if i+1 < len(segments) && strings.Contains(segments[i+1], "$") { // One variable may hold both.
			first--
		}
	}
	for i := first; i < len(segments); i++ {
		isProject := i > 0 && segments[i-1] == "projects"
		isVariableID := i > 0 && shell.InList(segments[i-1], collections) && strings.HasPrefix(segments[i], "$")
		if isRecordID(segments[i]) && !isProject || isVariableID {
			segments[i] = idPlaceholder
		}
	}
	return strings.Join(segments, "/")
}
