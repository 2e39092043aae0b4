package handoff

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	maxLines      = 80
	maxTokens     = 1000
	bytesPerToken = 4
	maxItem       = 240
	maxName       = 60
	maxRules      = 4
	maxChanged    = 8
)

// uncited ends a Done item for which no line exists.
const uncited = "(no line to cite)"

// The prefixes of items whose section alone does not say what they are.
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

// An update is the generated content of a handoff, from a run's notes and from the disk.
type update struct {
	updated                        time.Time
	branch, commit, name, pressure string
	items                          map[string][]string // by section, most important first
	noted                          []string            // the run's notes and to-do items, which replace earlier items with the same text
}

func newUpdate(run probe.Run, w work, now time.Time) update {
	s := run.State
	u := update{updated: now, branch: w.branch, commit: w.commit, items: map[string][]string{}}
	if pressure := run.Config.Context.Pressure(s.Supervision.Tokens); pressure != config.PressureUnknown {
		u.pressure = pressure
	}
	add := func(section, label, words string) {
		item := strings.Join(strings.Fields(label+words), " ")
		if words != "" && !slices.Contains(u.items[section], item) {
			u.items[section] = append(u.items[section], item)
		}
	}
	note := func(section, label, words string) {
		u.noted = append(u.noted, sanitize(words))
		add(section, label, sanitize(words))
	}
	finished := func(words string, at time.Time) {
		u.noted = append(u.noted, sanitize(words))
		add(done, "", w.withCitation(sanitize(words), at))
	}
	newest := func(section, label, noteType string) {
		for _, n := range slices.Backward(s.Notebook.OfType(noteType)) {
			note(section, label, n.Text)
		}
	}

	first, latest := requests(s)
	u.name = text.Short(sanitize(cmp.Or(s.Name, append(english.Sentences(first), "")[0])), maxName)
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
		case slices.Contains(u.noted, sanitize(todo.Text)):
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
	add(blocked, labelUnanswered, sanitize(s.Objective.Question))
	for _, c := range slices.Backward(s.Checks) {
		if !c.Passed() {
			add(blocked, labelFailing, fmt.Sprintf("`%s` (%s)", sanitize(cmp.Or(c.Key, c.Text)), c.Evidence()))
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
		add(done, "Committed "+text.Head(c.Hash, 7)+": ", sanitize(c.Subject)+" "+cite("", c.changes))
	}
	cited := strings.Join(u.items[done], "\n")
	for _, c := range w.changes[:min(len(w.changes), maxChanged)] {
		if !strings.Contains(cited, c.location()) {
			add(done, "", c.describe())
		}
	}
	if run.Config.Handoff.IncludeGitDiff {
		add(inProgress, labelDiff, w.diffSummary())
	}
	add(inProgress, labelUnread, sanitize(w.problem))
	for _, file := range w.keyFiles(run) {
		add(keyFiles, "", file)
	}
	return u
}

// requests returns the objective, and the person's latest request if it is still open.
func requests(s *state.State) (first, latest string) {
	first = strings.Join(s.Goals(), " ")
	for _, message := range state.Requests(s.Objective.Messages) {
		if message.Kind == protocol.Prompted {
			first, latest = cmp.Or(first, message.Text), message.Text
		}
	}
	if !slices.ContainsFunc(s.Objective.Messages, func(m state.Message) bool { return !m.Done }) {
		return first, ""
	}
	return first, latest
}

// userWords sanitizes a person's words, and marks an order that needs approval as not granting it.
func userWords(words string) string {
	words = sanitize(words)
	if slices.ContainsFunc(english.Asked(words), func(r english.Request) bool { return r.Kind.Action() != "" }) {
		words += " (not an approval)"
	}
	return words
}

// userRules returns the pins and the first few prohibitions in the person's messages.
func userRules(s *state.State) []string {
	var bans []string
	for _, message := range s.Objective.Messages {
		for _, rule := range english.Rules(message.Text) {
			words := " " + strings.Join(english.Words(rule), " ") + " "
			isBan := strings.Contains(words, " never ") || strings.HasPrefix(words, " do not ") || strings.HasPrefix(words, " don't ")
			if isBan && len(bans) < maxRules {
				bans = append(bans, rule)
			}
		}
	}
	return slices.Concat(s.Pins, bans)
}

func measure(content string) (lines, tokens int) {
	return strings.Count(strings.TrimRight(content, "\n"), "\n") + 1, (len(content) + bytesPerToken - 1) / bytesPerToken
}

func fits(content string) bool {
	lines, tokens := measure(content)
	return lines <= maxLines && tokens <= maxTokens
}

// rewrite replaces the generated items of a document, and omits as many as it must to fit the limits.
func rewrite(old document, u update) (content string, omitted int) {
	d, generated := old.splitGenerated()
	d.setFront(old, u)
	items := u.withInherited(old, generated)
	for _, name := range sectionNames() {
		if d.sectionIndex(name) < 0 {
			d.sections = append(d.sections, section{name: name, heading: "## " + name})
		}
		manual := d.items(name)
		items[name] = slices.DeleteFunc(items[name], func(words string) bool {
			// An item that a person deleted, reworded or moved is not added again.
			removed := old.stamp.has(name, words) && !slices.Contains(generated[name], words)
			if removed {
				d.stamp.add(name, words)
			}
			return removed || slices.ContainsFunc(manual, func(i item) bool { return trimCheckbox(i.words) == trimCheckbox(words) })
		})
	}
	// If the person's text alone is over the limit, each section still gets its first item.
	floor := 0
	if !fits(d.render(nil, 0)) {
		floor = 1
	}
	for {
		content = d.render(items, omitted)
		name := sectionToCut(items, floor)
		switch {
		case fits(content) || name == "" && floor > 0:
			return content, omitted
		case name == "":
			return d.render(nil, 0), omitted
		}
		items[name], omitted = items[name][:len(items[name])-1], omitted+1
	}
}

// withInherited returns the items, plus earlier ones from the same branch that cannot be rebuilt from the disk:
// decisions, and the open steps unless the run has notes of its own.
func (u update) withInherited(old document, generated map[string][]string) map[string][]string {
	items := map[string][]string{}
	for _, name := range sectionNames() {
		items[name] = slices.Clone(u.items[name])
		inherits := name == decisions || name != done && name != keyFiles && len(u.noted) == 0
		if !inherits || old.value(keyBranch) != u.branch {
			continue
		}
		for _, words := range generated[name] {
			label, rest := cutLabel(trimCheckbox(words))
			observed := slices.Contains([]string{labelFailing, labelUnanswered, labelDiff, labelUnread, labelCut}, label)
			superseded := u.name != "" && slices.Contains([]string{labelObjective, labelRequest, labelRule}, label)
			if !observed && !superseded && !slices.Contains(u.noted, rest) && !slices.Contains(items[name], words) {
				items[name] = append(items[name], words)
			}
		}
	}
	return items
}

// sectionToCut returns the largest section with more than floor items. What git can show again is cut sooner.
func sectionToCut(items map[string][]string, floor int) (found string) {
	most := 0
	for _, name := range slices.Sorted(maps.Keys(items)) {
		size := len(strings.Join(items[name], "\n"))
		if name == done || name == keyFiles {
			size += size / 2
		}
		if len(items[name]) > floor && size >= most {
			found, most = name, size
		}
	}
	return found
}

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
