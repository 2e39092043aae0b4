package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	maxItem    = 240
	maxName    = 60
	maxRules   = 4
	maxChanged = 8
	// uncited ends a Done item for which no line exists.
	uncited = "(no line to cite)"
)

// What an item begins with, where its section alone does not say what it is.
const (
	labelObjective  = "Objective: "
	labelRequest    = "Latest request: "
	labelDiff       = "Diff: "
	labelUnread     = "Could not be read: "
	labelCut        = "Left out to fit: "
	labelFailing    = "Failing: "
	labelQuestion   = "Open question: "
	labelUnanswered = "Unanswered: "
	labelRule       = "User's rule: "
	labelRejected   = "Rejected: "
	labelAssumed    = "Assumed: "
	labelDiscarded  = "Discarded: "
)

func cutLabel(words string) (label, rest string) {
	for _, label := range []string{
		labelObjective, labelRequest, labelDiff, labelUnread, labelCut, labelFailing,
		labelQuestion, labelUnanswered, labelRule, labelRejected, labelAssumed, labelDiscarded,
	} {
		if rest, found := strings.CutPrefix(words, label); found {
			return label, rest
		}
	}
	return "", words
}

// newUpdate words what a run noted and what the disk shows.
func newUpdate(run probe.Run, w work, now time.Time) update {
	s := run.State
	a := update{updated: now, branch: w.branch, commit: w.commit, items: map[string][]string{}}
	if pressure := run.Config.Context.Pressure(s.Supervision.Tokens); pressure != config.PressureUnknown {
		a.pressure = pressure
	}
	add := func(section, label, words string) {
		item := strings.Join(strings.Fields(label+words), " ")
		if words != "" && !slices.Contains(a.items[section], item) {
			a.items[section] = append(a.items[section], item)
		}
	}
	note := func(section, label, words string) {
		a.noted = append(a.noted, sanitizeItem(words))
		add(section, label, sanitizeItem(words))
	}
	finished := func(words string, at time.Time) {
		a.noted = append(a.noted, sanitizeItem(words))
		add(done, "", w.withCitation(sanitizeItem(words), at))
	}
	newest := func(section, label, sort string) {
		for _, n := range slices.Backward(s.Notebook.OfType(sort)) {
			note(section, label, n.Text)
		}
	}

	first, latest := requests(s)
	a.name = text.Short(sanitizeItem(cmp.Or(s.Name, append(state.Sentences(first), "")[0])), maxName)
	add(inProgress, labelObjective, userWords(first))
	if latest != first {
		add(inProgress, labelRequest, userWords(latest))
	}
	for _, n := range slices.Backward(s.Notebook.OfType(protocol.NoteDone)) {
		finished(n.Text, n.Time)
	}
	for _, n := range s.Notebook.OfType(protocol.NoteNext) {
		note(next, "[ ] ", n.Text)
	}
	for _, todo := range s.Notebook.Todo {
		switch {
		case slices.Contains(a.noted, sanitizeItem(todo.Text)):
		case todo.Status == protocol.ItemCompleted:
			finished(todo.Text, now)
		case todo.Status == protocol.ItemInProgress:
			note(inProgress, "", todo.Text)
		default:
			note(next, "[ ] ", todo.Text)
		}
	}
	newest(blocked, "", protocol.NoteBlocked)
	newest(blocked, labelQuestion, protocol.NoteQuestion)
	add(blocked, labelUnanswered, sanitizeItem(s.Objective.Question))
	for _, c := range slices.Backward(s.Checks) {
		if c.Exit != nil && !c.Passed() {
			add(blocked, labelFailing, fmt.Sprintf("`%s` (exit %d)", sanitizeItem(cmp.Or(c.Key, c.Text)), *c.Exit))
		}
	}
	for _, rule := range userRules(s) {
		add(decisions, labelRule, userWords(rule))
	}
	for _, n := range slices.Backward(s.Notebook.OfType(protocol.NoteDecision, protocol.NoteRejected)) {
		note(decisions, map[string]string{protocol.NoteRejected: labelRejected}[n.Type], n.Text)
	}
	newest(decisions, labelAssumed, protocol.NoteAssumption)
	newest(decisions, labelDiscarded, protocol.NoteDiscarded)

	for _, c := range w.commits {
		add(done, "Committed "+text.Head(c.Hash, 7)+": ", sanitizeItem(c.Subject)+" "+cite("", c.changes))
	}
	cited := strings.Join(a.items[done], "\n")
	for _, c := range w.changes[:min(len(w.changes), maxChanged)] {
		if !strings.Contains(cited, c.location()) {
			add(done, "", c.describe())
		}
	}
	if run.Config.Handoff.IncludeGitDiff {
		add(inProgress, labelDiff, w.diffSummary())
	}
	add(inProgress, labelUnread, sanitizeItem(w.problem))
	for _, file := range w.keyFiles(run) {
		add(keyFiles, "", file)
	}
	return a
}

// requests gives the objective, and the person's latest request if it is still open.
func requests(s *state.State) (first, latest string) {
	first = strings.Join(s.Goals(), " ")
	for _, message := range s.Objective.Messages {
		if message.Kind == protocol.Prompted {
			first, latest = cmp.Or(first, message.Text), ""
			if !message.Done {
				latest = message.Text
			}
		}
	}
	return first, latest
}

// userWords gives a person's words. An order that needed their approval has lost it.
func userWords(words string) string {
	words = sanitizeItem(words)
	if len(approval.Read(words).Asked) > 0 {
		words += " (not an approval)"
	}
	return words
}

// userRules are the pins, and the first outright bans in the person's messages.
func userRules(s *state.State) []string {
	var bans []string
	for _, message := range s.Objective.Messages {
		for _, rule := range state.Rules(message.Text) {
			words := " " + strings.Join(state.Words(rule), " ") + " "
			if len(bans) < maxRules && (strings.Contains(words, " never ") || strings.HasPrefix(words, " do not ") || strings.HasPrefix(words, " don't ")) {
				bans = append(bans, rule)
			}
		}
	}
	return slices.Concat(s.Pins, bans)
}
