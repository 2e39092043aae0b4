package brief

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"reanchor/internal/brief/recent"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// These limit the parts even when there is room to spare, because recall has the rest.
const (
	maxLastMessage = 1200
	maxSteps       = 1400
	maxReports     = 1200
	maxNames       = 2400
)

func whereSection(f Facts) part {
	w := f.Recent
	label := "Your last message:"
	if w.CallsSince > 0 {
		label = "Your last message, followed by " + text.Count(w.CallsSince, "tool call") + ":"
	}
	return section("Where you were",
		share{capped{quote(label, w.LastMessage), maxLastMessage}, 3},
		share{capped{stepList(w.Steps, f.Time), maxSteps}, 5},
		share{capped{reportParts(w.Reports, f.Time), maxReports}, 4},
		share{capped{nameList(w.Names), maxNames}, 14},
		share{quote("A transcript could not be read in full:", text.Short(w.Problem, 300)), 2})
}

func stepList(steps []recent.Step, now time.Time) list {
	const rankWorth = 20 // as much as being this many steps more recent
	l := list{label: "Recent steps, newest first; check before you repeat one:"}
	// Only a new program makes the earlier steps older, so that many runs of one do not push out the others.
	runs := map[string]int{}
	for _, step := range steps {
		program, _, _ := strings.Cut(step.Command, " ")
		runs[program]++
		e := entry{text: stepLine(step, now, maxCommand), short: stepLine(step, now, 80), rank: step.Rank*rankWorth - len(runs) - 2*runs[program]}
		l.entries = append(l.entries, e)
	}
	return l
}

func stepLine(step recent.Step, now time.Time, limit int) string {
	short := func(command string, limit int) string {
		return text.Short(redact.Sanitize(strings.Join(strings.Fields(command), " ")), limit)
	}
	facts := step.Outcome + ", " + text.Age(now.Sub(step.Time)) + " ago" + prefixed(", in ", step.Dir)
	if step.Runs > 1 {
		facts += fmt.Sprintf(", run %d times", step.Runs)
	}
	facts = short(facts+prefixed(": ", step.Result), 2*limit)
	if step.Replaces != "" { // The form that worked is of use only whole.
		return "$ " + short(step.Command, 2*maxCommand) + "\n  " + facts + "; this worked, unlike: " + short(step.Replaces, limit/2)
	}
	return "$ " + short(step.Command, limit) + "\n  " + facts
}

// reportParts gives the most room to the latest report.
func reportParts(reports []recent.Report, now time.Time) group {
	var g group
	for i, report := range reports {
		label := "A subagent reported " + text.Age(now.Sub(report.Time)) + " ago:"
		g.shares = append(g.shares, share{quote(label, "("+report.Task+") "+report.Text), len(reports) - i})
	}
	return g
}

// nameList is a part that shows symbols under their file. When cut, it drops the names that were used least.
type nameList []recent.Name

func (names nameList) render(budget int) string {
	const label = "Files and names that you were using, most used first:"
	// More names never take less room, so the longest prefix that fits can be searched for.
	tooMany := sort.Search(len(names)+1, func(n int) bool { return len(fence(label, names[:n].lines())) > budget })
	if tooMany <= 1 {
		return ""
	}
	return fence(label, names[:tooMany-1].lines())
}

func (names nameList) lines() string {
	var files []string
	symbols := map[string][]string{}
	others := map[recent.NameKind][]string{}
	for _, name := range names {
		file := name.File
		if name.Kind == recent.File || slices.Contains(files, name.Text) {
			file = name.Text
		}
		if file == "" {
			others[name.Kind] = append(others[name.Kind], name.Text)
			continue
		}
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
		if file != name.Text {
			symbols[file] = append(symbols[file], name.Text)
		}
	}
	lines := text.Map(files, func(file string) string { return file + prefixed(": ", strings.Join(symbols[file], " ")) })
	paths := slices.DeleteFunc(others[recent.Path], func(path string) bool { return slices.Contains(files, path) })
	lines = append(lines,
		prefixed("other paths and branches: ", strings.Join(paths, " ")),
		prefixed("other names: ", strings.Join(others[recent.Symbol], " ")),
		prefixed("links, hashes and numbers: ", strings.Join(others[recent.Reference], " ")))
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	return redact.Sanitize(strings.Join(text.Map(lines, redact.Line), "\n"))
}
