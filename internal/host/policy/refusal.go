package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// refusals follows the errors of no known class, with which an API refuses a conversation that it cannot accept.
// Resuming sends the same conversation again.
type refusals struct {
	// latest is this session's, until the model replies.
	latest state.Refusal
	// renewedFor is the error that caused this fresh session, until the model replies in it.
	renewedFor string
	// renewals counts those fresh sessions since the worktree had the digest tree.
	renewals int
	tree     string
}

func (r *refusals) modelReplied(at time.Time) {
	r.latest.ClearIfBefore(at)
	r.renewedFor = ""
}

func (r *refusals) started(fresh bool) {
	if fresh {
		r.latest = state.Refusal{}
	}
}

// afterRefusal resumes the session once, and leaves it when the same error comes again.
func (s *State) afterRefusal(status int, obs Observation) Decision {
	r, failure := &s.refusals, s.turn.Failure
	message := excerpt(failure.Text)
	repeated := sameError(r.latest.Text, failure.Text) && !failure.Time.Equal(r.latest.Time)
	r.latest = state.Refusal{Text: failure.Text, Time: failure.Time}
	switch {
	case sameError(r.renewedFor, failure.Text) && !s.process.resumed:
		return end(status, protocol.GaveUp, "the model provider rejected a fresh session too: "+message)
	case !s.history.modelReplied && !s.process.resumed:
		return end(status, protocol.GaveUp, "the model provider rejected the agent's first request: "+message)
	case !repeated, isUnknownModel(failure.Text):
		return s.retry(status, "the agent's turn failed: "+message, obs)
	}
	decision := s.retry(status, "the model provider rejected the session twice with the same error: "+message, obs)
	if decision.Op != Restart {
		return decision
	}
	// Replies count as progress for retry, but each fresh session may read what gets it refused again.
	if s.retries.tree != r.tree {
		r.tree, r.renewals = s.retries.tree, 0
	}
	if r.renewals >= int(s.MaxRestarts) {
		return end(status, protocol.GaveUp, fmt.Sprintf("%s were rejected by the model provider with no change on disk: %s", text.Count(r.renewals+1, "session"), message))
	}
	r.renewals, r.renewedFor = r.renewals+1, failure.Text
	return decision.withFreshSession()
}

// sameError compares two messages without their numbers and ids, which differ between requests.
func sameError(a, b string) bool { return a != "" && slices.Equal(stableWords(a), stableWords(b)) }

func stableWords(message string) []string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	return slices.DeleteFunc(strings.FieldsFunc(redact.Text(message), isSeparator), func(word string) bool {
		isID := text.HasAnyPrefix(word, "req_", "msg_", "resp_", "rs_", "fc_", "call_", "toolu_", "srvtoolu_")
		return isID || word == "masked" || strings.ContainsFunc(word, unicode.IsDigit)
	})
}

// isUnknownModel recognizes an error that a fresh session would get too. The run then keeps its conversation.
func isUnknownModel(message string) bool {
	found, _ := regexp.MatchString(`(?i)model_not_found|\bmodels?\b.{0,100}\bnot (found|exist)`, message) // The pattern is valid.
	return found
}
