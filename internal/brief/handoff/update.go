package handoff

import (
	"cmp"
	"fmt"
	"maps"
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

// The size of a handoff.
const (
	maxLines      = 80
	maxTokens     = 1000
	bytesPerToken = 4
)

func measure(content string) (lines, tokens int) {
	return strings.Count(strings.TrimRight(content, "\n"), "\n") + 1, (len(content) + bytesPerToken - 1) / bytesPerToken
}

func fits(content string) bool {
	lines, tokens := measure(content)
	return lines <= maxLines && tokens <= maxTokens
}

// update is what we have to say. Each section has its most important item first.
type update struct {
	updated                        time.Time
	branch, commit, name, pressure string
	items                          map[string][]string
	// noted are the words of the run's notes and to-do list, which settle an earlier item that has the same.
	noted []string
}

// rewrite replaces our lines in a document. It leaves out as many of the new ones as it takes to fit.
func rewrite(old document, a update) (content string, omitted int) {
	d, generated := old.splitGenerated()
	d.setFront(old, a)
	items := a.withInherited(old, generated)
	for _, name := range sectionNames() {
		if d.sectionIndex(name) < 0 {
			d.sections = append(d.sections, section{name: name, heading: "## " + name})
		}
		manual := d.items(name)
		items[name] = slices.DeleteFunc(items[name], func(words string) bool {
			// What a person deleted, reworded or moved does not come back.
			removed := old.stamp.has(name, words) && !slices.Contains(generated[name], words)
			if removed {
				d.stamp.hashes = append(d.stamp.hashes, itemHash(name, words))
			}
			return removed || slices.ContainsFunc(manual, func(i item) bool { return trimCheckbox(i.words) == trimCheckbox(words) })
		})
	}
	// Where no cut can make the file fit, each section still gets its first item.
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

// withInherited adds the earlier items that no disk can give back, while the work is on the same branch:
// decisions, and the open steps unless the run has notes of its own.
func (a update) withInherited(old document, generated map[string][]string) map[string][]string {
	items := map[string][]string{}
	for _, name := range sectionNames() {
		items[name] = slices.Clone(a.items[name])
		if old.value(keyBranch) != a.branch || name == done || name == keyFiles || name != decisions && len(a.noted) > 0 {
			continue
		}
		for _, words := range generated[name] {
			label, rest := cutLabel(trimCheckbox(words))
			observed := slices.Contains([]string{labelFailing, labelUnanswered, labelDiff, labelUnread, labelCut}, label)
			superseded := a.name != "" && slices.Contains([]string{labelObjective, labelRequest, labelRule}, label)
			if !observed && !superseded && !slices.Contains(a.noted, rest) && !slices.Contains(items[name], words) {
				items[name] = append(items[name], words)
			}
		}
	}
	return items
}

// sectionToCut is the section to cut next. What git can tell again goes sooner.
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
