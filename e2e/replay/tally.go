package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// The kinds of finding. Each begins its line, so that grep can select them.
const (
	dialog     = "dialog"
	grant      = "grant"
	check      = "check"
	briefError = "error"
	detail     = "detail"
	recalled   = "recall"
)

const maxShown = 240 // bytes of a prompt or a command

// tally prints the findings in journals, and counts them by kind and class.
type tally struct {
	out                            io.Writer
	sessions, skipped, compactions int
	counts                         map[string]map[string]int
	name                           string // of the current session
}

func (t *tally) addSession(name string, events []protocol.Event) {
	t.sessions++
	t.name = text.Head(name, 13)
	var s state.State
	var prompt string
	var checks []protocol.Event
	results := map[string]string{} // by the command's id
	for _, e := range events {
		if e.Kind == protocol.Reset && !s.IsDuplicateReset(e) {
			t.compactions++
		}
		s.Apply(e)
		switch e.Kind {
		case protocol.Prompted:
			prompt = e.Text
		case protocol.Held:
			t.add(dialog, describeStep(e.Steps[0]), e.Text, "after: "+prompt)
		case protocol.Approved:
			if e.Reason == protocol.Requested {
				t.add(grant, describeStep(e.Steps[0]), strings.Join(text.Map(e.Steps, protocol.Step.String), ", "), e.Text, "in: "+prompt)
			}
		case protocol.CommandStarted:
			if e.Reason == protocol.Check || e.Reason == protocol.Unproven {
				checks, results[e.ID] = append(checks, e), "unknown"
			}
		case protocol.CommandEnded:
			for _, command := range s.Checks {
				results[command.ID] = describeResult(command)
			}
		case protocol.Briefed:
			for _, failure := range s.Failures {
				t.add(briefError, "listed", failure.Text, text.Tail(failure.Output, maxShown))
			}
		}
	}
	for _, started := range checks {
		t.add(check, results[started.ID], started.Text)
	}
}

// addCompactions says where each needed detail was. It skips a compaction whose summary is encrypted.
func (t *tally) addCompactions(compactions []compaction) {
	for _, c := range compactions {
		for i, needed := range c.needed {
			if c.recalled[i] {
				t.add(recalled, "found", needed)
			} else {
				t.add(recalled, "not found", needed)
			}
			switch {
			case c.summary == "":
			case strings.Contains(c.summary, needed):
				t.add(detail, "in the summary", needed)
			case strings.Contains(c.brief, needed):
				t.add(detail, "only in the brief", needed)
			default:
				t.add(detail, "in neither", needed)
			}
		}
	}
}

func describeStep(step protocol.Step) string {
	if step.Everyday {
		return string(step.Action) + ", everyday"
	}
	return string(step.Action) + ", grave"
}

func describeResult(command state.Command) string {
	result := "failed"
	if command.Passed() {
		result = "passed"
	}
	if command.Result != "" {
		result += ", " + command.Evidence()
	}
	return result
}

func (t *tally) add(kind, class string, details ...string) {
	if t.counts[kind] == nil {
		t.counts[kind] = map[string]int{}
	}
	t.counts[kind][class]++
	shown := text.Map(details, func(detail string) string { return redact.Line(text.Ends(detail, maxShown)) })
	fmt.Fprintf(t.out, "%s\t%s\t%s\t%s\n", kind, class, redact.Line(t.name), strings.Join(shown, "\t"))
}

func (t *tally) print() {
	fmt.Fprintf(t.out, "\n%s with %s; %s skipped\n",
		text.Count(t.sessions, "session"), text.Count(t.compactions, "compaction"), text.Count(t.skipped, "other file"))
	t.printKind(dialog, "Dialogs", true)
	t.printKind(grant, "Grants from prose", false)
	t.printKind(check, "Checks", false)
	t.printKind(briefError, "Errors in briefs", true)
	t.printShares(detail, "Details needed after a compaction whose summary is readable")
	t.printShares(recalled, "Details needed after any compaction, searched for with recall")
}

func (t *tally) printShares(kind, title string) {
	total := 0
	for _, count := range t.counts[kind] {
		total += count
	}
	fmt.Fprintf(t.out, "%s: %d\n", title, total)
	for _, class := range slices.Sorted(maps.Keys(t.counts[kind])) {
		count := t.counts[kind][class]
		fmt.Fprintf(t.out, "  %s: %d (%.1f%%)\n", class, count, 100*float64(count)/float64(total))
	}
}

func (t *tally) printKind(kind, title string, perCompaction bool) {
	amount := func(n int) string {
		if !perCompaction || t.compactions == 0 {
			return fmt.Sprint(n)
		}
		return fmt.Sprintf("%d (%.2f per compaction)", n, float64(n)/float64(t.compactions))
	}
	total, lines := 0, ""
	for _, class := range slices.Sorted(maps.Keys(t.counts[kind])) {
		total += t.counts[kind][class]
		lines += "  " + class + ": " + amount(t.counts[kind][class]) + "\n"
	}
	fmt.Fprintf(t.out, "%s: %s\n%s", title, amount(total), lines)
}
