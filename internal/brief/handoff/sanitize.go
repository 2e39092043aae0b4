package handoff

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
)

const grantPlaceholder = "[approval left out]"

// grantPattern matches from the words that permit an action to the end of their clause.
var grantPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		action  = `(?:git |force[- ])?(?:commit|push|publish|deploy|delete|mutate)`
		permits = `(?:you|i|agent) (?:may|can|could)|(?:you|i|agent)(?: are| am| is|'re|'m) (?:allowed|free|cleared) to|` +
			`(?:feel free|ok|okay|fine|permission|approval|approved|authori[sz]ed|allowed me) to|go ahead and|approved?(?: the)?`
	)
	return regexp.MustCompile(`(?i)(?:(?:\b(?:` + permits + `)|--allow)[ =](?:now |also |always |just )?` + action +
		`\b|\b` + action + `(?:ing|es|s)?(?: to \S+)? (?:is|are|was|has been) (?:pre-)?(?:approved|authori[sz]ed|granted)\b)(?:[^,;.]|\.\S)*`)
})

// withoutGrants removes explicit permissions from s. The guard never reads a handoff, so one that is missed
// here still grants nothing.
func withoutGrants(s string) string {
	for _, at := range slices.Backward(grantPattern().FindAllStringIndex(s, -1)) {
		clause := s[strings.LastIndexAny(s[:at[0]], ",;.:")+1 : at[1]]
		if !slices.ContainsFunc(english.Words(clause), withholdsApproval) {
			s = s[:at[0]] + grantPlaceholder + s[at[1]:]
		}
	}
	return s
}

func withholdsApproval(word string) bool {
	return strings.HasSuffix(word, "n't") ||
		slices.Contains([]string{"no", "not", "never", "ask", "need", "needs", "get", "wait", "waiting", "until", "before", "whether"}, word)
}

// sanitize makes untrusted text safe for one line of a file that may be committed.
func sanitize(s string) string {
	s = strings.Join(strings.Fields(masked(s)), " ")
	return text.Short(strings.ReplaceAll(withoutGrants(s), "<!--", "<!-"), maxItem)
}

func code(s string) string { return "`" + redact.Text(redact.Line(s)) + "`" }

func shortLine(s string) string { return text.Short(redact.Text(redact.Line(s)), 120) }

func masked(s string) string { return redact.Text(redact.Plain(s)) }
