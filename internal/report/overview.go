package report

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
)

// Overview is the view of `reanchor report --all`.
type Overview struct {
	Since time.Time     `json:"since"`
	Runs  []ReportedRun `json:"runs"` // in the order of `reanchor list`
	// EarlierUnanswered counts the runs from before Since that need an answer.
	EarlierUnanswered int `json:"earlier_unanswered,omitempty"`
}

// ReportedRun is a run as `reanchor list` shows it, with its report unless it cannot be read.
type ReportedRun struct {
	Row
	Report *Final `json:"report,omitempty"`

	details *runDetails // only for the page
}

// OverviewOf reports on the runs that are live, or were active after since.
func OverviewOf(entries []store.Entry, since time.Time) Overview {
	return overviewOf(entries, since, func(run probe.Run) (Final, *runDetails, error) {
		f, err := terminalHistory().buildReport(run)
		return f, nil, err
	})
}

func overviewOf(entries []store.Entry, since time.Time, build func(probe.Run) (Final, *runDetails, error)) Overview {
	o, rows := Overview{Since: since, Runs: []ReportedRun{}}, rowsOf(entries)
	var covered []*Row
	for i, row := range rows {
		if row.isActiveSince(since) {
			covered = append(covered, &rows[i])
		} else if row.NeedsAnswer {
			o.EarlierUnanswered++
		}
	}
	o.Runs = slices.Grow(o.Runs, len(covered))[:len(covered)]
	inParallel(len(covered), func(i int) {
		row := covered[i]
		run, err := probe.OfRun(row.run)
		var f Final
		if err == nil {
			f, o.Runs[i].details, err = build(run)
		}
		if err != nil {
			row.State, row.Error = stateUnreadable, err.Error()
			return
		}
		o.Runs[i].Report = &f
		if row.Live() {
			row.changes = f.changes
		}
	})
	finder := newOverlapFinder(rows, probe.Timeout)
	for i, row := range covered {
		row.Overlaps = finder.overlapsOf(row)
		o.Runs[i].Row = *row
		if f := o.Runs[i].Report; f != nil {
			f.Overlaps = row.Overlaps
		}
	}
	return o
}

func (r Row) isActiveSince(since time.Time) bool {
	updated := r.Updated
	if r.Error != "" { // No event could be read.
		if info, err := os.Stat(r.run.Journal().Path); err == nil {
			updated = info.ModTime()
		}
	}
	return r.Live() || !updated.Before(since)
}

func (o Overview) headline(now time.Time) string {
	since := "since " + o.Since.Local().Format("Mon 2 Jan 15:04")
	if o.Since.Local().Year() != now.Local().Year() {
		since = "since " + o.Since.Local().Format("2 Jan 2006 15:04")
	}
	if len(o.Runs) == 0 {
		return "No run has been active " + since + "."
	}
	counts, unanswered := map[string]int{}, 0
	for _, r := range o.Runs {
		counts[r.verdict()]++
		if r.NeedsAnswer {
			unanswered++
		}
	}
	var parts []string
	for _, verdict := range []string{Incomplete, Unverified, Verified, stateEnded, stateWaiting, stateRunning, stateLost, stateUnreadable} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprint(counts[verdict], " ", verdict))
		}
	}
	line := text.Count(len(o.Runs), "run") + " " + since + ": " + strings.Join(parts, ", ") + "."
	if unanswered > 0 {
		return line + " " + needAnswerText(unanswered, "run") + "."
	}
	if len(o.needs(now)) == 0 {
		return line + " Nothing needs your attention."
	}
	return line
}

func needAnswerText(count int, thing string) string {
	if count == 1 {
		return "1 " + thing + " needs an answer"
	}
	return text.Count(count, thing) + " need an answer"
}

// earlierText points to the questions that the period leaves out.
func (o Overview) earlierText() string {
	if o.EarlierUnanswered == 0 {
		return ""
	}
	return needAnswerText(o.EarlierUnanswered, "earlier run") + "; see `reanchor list`."
}

// need is one kind of thing that needs the person, in every run that has any.
type need struct {
	Title string
	Runs  []section // each is titled with its run
}

func (o Overview) needs(now time.Time) (all []need) {
	// Those that stand still come before those that only left a note.
	runs := slices.Concat(
		slices.DeleteFunc(slices.Clone(o.Runs), func(r ReportedRun) bool { return !r.NeedsAnswer }),
		slices.DeleteFunc(slices.Clone(o.Runs), func(r ReportedRun) bool { return r.NeedsAnswer }))
	all = make([]need, len(Final{}.needs(now)))
	for _, r := range runs {
		if r.Report == nil {
			continue
		}
		f := *r.Report
		f.Overlaps = o.withoutListedEarlier(r)
		for i, part := range f.needs(now) {
			all[i].Title = part.Title
			if len(part.Lines) > 0 {
				all[i].Runs = append(all[i].Runs, section{Title: r.heading(), Lines: part.Lines})
			}
		}
	}
	return slices.DeleteFunc(all, func(n need) bool { return len(n.Runs) == 0 })
}

// withoutListedEarlier returns the overlaps of a run, so that each pair of runs is named once.
func (o Overview) withoutListedEarlier(r ReportedRun) []Overlap {
	position := func(id string) int { return slices.IndexFunc(o.Runs, func(r ReportedRun) bool { return r.ID == id }) }
	return slices.DeleteFunc(slices.Clone(r.Overlaps), func(overlap Overlap) bool {
		other := position(overlap.Run)
		return other >= 0 && other < position(r.ID)
	})
}

func (r Row) heading() string {
	const maxWords = 60 // bytes
	return shortDetail(joinLabel(runTitle(r.ID, r.Name), text.Short(r.Request, maxWords)))
}

// facts describes a run below its heading.
func (r ReportedRun) facts(now time.Time) []line {
	f := r.Report
	if f == nil {
		return single(r.State + ": " + r.Error)
	}
	outcome := r.Outcome + ": " + r.Why
	if r.Live() {
		outcome = f.Outcome + " so far: " + f.Why
	} else if r.Outcome == "" {
		outcome = "no outcome was recorded when it ended; now it is " + f.Outcome + ": " + f.Why
	}
	lines := single(outcome)
	if r.Outcome != "" && r.Outcome != f.Outcome {
		lines = append(lines, single("that was when it ended; now it is "+f.Outcome+": "+f.Why)...)
	}
	place := r.Dir
	if r.Branch != "" {
		place += ", on " + r.Branch
	}
	files, commits := r.totals()
	return slices.Concat(lines,
		single(cmp.Or(r.Agent, "a command")+" in "+place),
		single(fmt.Sprintf("%s; last active %s; %s changed, %s", r.stateText(now), ago(now, r.Updated), text.Count(files, "file"), text.Count(commits, "commit"))))
}

func (r ReportedRun) totals() (files, commits int) {
	changes := r.Report.changes
	if r.Report.AtEnd != nil {
		changes = r.changes
	}
	for _, c := range changes {
		files, commits = files+c.FileCount, commits+c.CommitCount
	}
	return files, commits
}

func (o Overview) sections(now time.Time) (all []section) {
	for _, n := range o.needs(now) {
		part := section{Title: n.Title}
		for _, run := range n.Runs {
			part.Lines = appendParagraph(part.Lines, run.Title, run.Lines)
		}
		all = append(all, part)
	}
	runs := section{Title: "Runs"}
	for _, r := range o.Runs {
		facts := r.facts(now)
		if r.Report != nil {
			facts = append(facts, line{Text: runCommand("report", r.ID), IsCommand: true})
		}
		runs.Lines = appendParagraph(runs.Lines, r.heading(), facts)
	}
	if len(runs.Lines) > 0 {
		all = append(all, runs)
	}
	return all
}

func appendParagraph(lines []line, heading string, body []line) []line {
	if len(lines) > 0 {
		lines = append(lines, line{})
	}
	return slices.Concat(lines, plain(heading), indent(body))
}

func (o Overview) Text(now time.Time) string {
	return o.join(o.headline(now), text.Map(o.sections(now), section.text))
}

// Markdown formats the view for an issue or a chat. Untrusted text stays in code blocks.
func (o Overview) Markdown(now time.Time) string {
	return o.join("# "+o.headline(now), text.Map(o.sections(now), section.markdown))
}

func (o Overview) join(headline string, sections []string) string {
	parts := append([]string{headline + "\n"}, sections...)
	if earlier := o.earlierText(); earlier != "" {
		parts = append(parts, earlier+"\n")
	}
	return strings.Join(parts, "\n")
}
