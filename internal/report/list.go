package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reanchor/internal/store"
	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/text/redact"
)

// List is the view of `reanchor list`.
type List []Row

// ListOf keeps the order of the entries. It looks for overlaps only in the runs of the last day, because that may start git.
func ListOf(entries []store.Entry, now time.Time) List {
	rows := rowsOf(entries)
	finder := newOverlapFinder(rows, time.Second)
	for i, row := range rows {
		if row.isActiveSince(now.Add(-DefaultPeriod)) {
			rows[i].Overlaps = finder.overlapsOf(&rows[i])
		}
	}
	return rows
}

func (l List) Text(now time.Time) string { return l.FittedText(now, false, 0) }

const (
	answerMark = "?"
	// maxFreeText is the most columns that a request or a line about what waits takes, where the width is not limited.
	maxFreeText = 100
	// wantedRequest is how many columns of the request are worth more than the optional columns.
	wantedRequest = 32
	minCutColumn  = 10
)

type listColumn struct {
	title string
	cell  func(Row) string
	// canBeCut is set for free text.
	canBeCut bool
	width    int
}

func listColumns(now time.Time) []listColumn {
	return []listColumn{
		{title: "RUN", cell: func(r Row) string { return r.ID }},
		{title: "NAME", cell: func(r Row) string { return r.Name }, canBeCut: true},
		{title: "AGENT", cell: func(r Row) string { return r.Agent }},
		{title: "OUTCOME", cell: Row.verdict},
		{title: "STATE", cell: func(r Row) string { return r.processText(now) }},
		{title: "RESETS", cell: func(r Row) string { return fmt.Sprint(r.Resets) }},
		{title: "ACTIVE", cell: func(r Row) string { return ago(now, r.Updated) }},
		{title: "DIRECTORY", cell: func(r Row) string { return r.Dir[strings.LastIndexByte(r.Dir, '/')+1:] }},
		{title: "BRANCH", cell: func(r Row) string { return r.Branch }, canBeCut: true},
		{title: "REQUEST", cell: func(r Row) string { return r.Request }, canBeCut: true},
	}
}

func (c listColumn) textOf(r Row) string {
	return strings.ReplaceAll(redact.Line(cmp.Or(c.cell(r), "-")), "\t", " ")
}

// fit drops the optional columns, and then narrows those with free text, until a row has at most width cells.
func (l List) fit(columns []listColumn, width int) []listColumn {
	for i, c := range columns {
		columns[i].width = len(c.title)
		for _, row := range l {
			columns[i].width = min(max(columns[i].width, ansi.StringWidth(c.textOf(row))), maxFreeText)
		}
	}
	drop := func(title string) {
		columns = slices.DeleteFunc(columns, func(c listColumn) bool { return c.title == title })
	}
	if !slices.ContainsFunc(l, func(r Row) bool { return r.Name != "" }) {
		drop("NAME")
	}
	if width == 0 {
		return columns
	}
	spareRequest := max(columns[len(columns)-1].width-wantedRequest, 0)
	for _, optional := range []string{"STATE", "RESETS", "AGENT", "DIRECTORY"} {
		if widthOf(columns)-spareRequest > width {
			drop(optional)
		}
	}
	for widthOf(columns) > width && narrowOne(columns) {
	}
	return columns
}

// widthOf counts two cells before each column: the mark, or the gap.
func widthOf(columns []listColumn) (width int) {
	for _, c := range columns {
		width += 2 + c.width
	}
	return width
}

// narrowOne takes a cell from the widest column of free text, and reports whether it could. The request may be twice as
// wide as the others.
func narrowOne(columns []listColumn) bool {
	widest, most := -1, 0
	for i, c := range columns {
		weight := 2 * c.width
		if i == len(columns)-1 {
			weight = c.width
		}
		if c.canBeCut && c.width > minCutColumn && weight > most {
			widest, most = i, weight
		}
	}
	if widest >= 0 {
		columns[widest].width--
	}
	return widest >= 0
}

// FittedText prints a row for each run, with what waits for the person below it. A width of 0 means no limit.
func (l List) FittedText(now time.Time, painter color.Painter, width int) string {
	if len(l) == 0 {
		return "No runs yet. Start one with `reanchor claude` or `reanchor codex`.\n"
	}
	columns := l.fit(listColumns(now), width)
	var out strings.Builder
	writeRow := func(mark string, style color.Style, cell func(listColumn) string) {
		out.WriteString(mark)
		for i, c := range columns {
			shown := ansi.Truncate(cell(c), c.width, "…")
			gap := strings.Repeat(" ", c.width-ansi.StringWidth(shown)+1)
			if c.title == "OUTCOME" {
				shown = painter.Paint(style, shown)
			}
			if i == len(columns)-1 {
				gap = "\n"
			}
			out.WriteString(" " + shown + gap)
		}
	}
	writeRow(" ", color.None, func(c listColumn) string { return c.title })
	for _, row := range l {
		mark := " "
		if row.NeedsAnswer {
			mark = painter.Paint(color.Pending, answerMark)
		}
		writeRow(mark, row.verdictStyle(), func(c listColumn) string { return c.textOf(row) })
		if row.Error != "" { // It is not cut, because its end says what to do.
			out.WriteString("    " + redact.Line(row.Error) + "\n")
		}
		for _, wait := range row.waits(now) {
			words := ansi.Truncate(redact.Line(oneLine(wait.words)), max(cmp.Or(width, maxFreeText)-len(wait.label)-6, minCutColumn), "…")
			out.WriteString("    " + painter.Paint(color.Pending, wait.label+":") + " " + words + "\n")
		}
	}
	return out.String() + l.legend(now)
}

// wait is something that waits for the person, in a few words.
type wait struct{ label, words string }

// waits returns them in the order of a report.
func (r Row) waits(now time.Time) (all []wait) {
	add := func(isThere bool, label, words string) {
		if isThere {
			all = append(all, wait{label, words})
		}
	}
	if len(r.Questions) > 0 {
		_, label := r.Questions[0].words()
		if more := len(r.Questions) - 1; more > 0 {
			label += fmt.Sprintf(" (and %d more)", more)
		}
		add(true, label, redact.Plain(r.Questions[0].Text))
	}
	add(r.BrokenFiles > 0, "broken rule", "the agent changed "+text.Count(r.BrokenFiles, "protected file"))
	add(r.Weakened > 0, "weakened check", text.Count(r.Weakened, "change"))
	add(r.LostFiles > 0, "lost work", text.Count(r.LostFiles, "file"))
	add(len(r.Held) > 0, "held", strings.Join(stepNames(r.Held), "; "))
	add(r.Unread > 0, "unread", fmt.Sprint("the agent has not yet received ", r.Unread, " of your messages and approvals"))
	add(len(r.Overlaps) > 0, "overlap", strings.Join(text.Map(r.Overlaps, func(o Overlap) string {
		return cmp.Or(o.Name, o.Run) + " also changed " + o.someFiles(2)
	}), "; "))
	add(r.Wait.Reason != "", "paused", r.processText(now))
	return all
}

func (r Row) verdictStyle() color.Style {
	switch r.verdict() {
	case Verified:
		return color.Good
	case Incomplete:
		return color.Bad
	case Unverified:
		return color.None
	}
	return r.style()
}

// legend explains the mark, and gives the command that shows every marked run.
func (l List) legend(now time.Time) string {
	command := ""
	for _, row := range l {
		switch {
		case !row.NeedsAnswer:
		case row.isActiveSince(now.Add(-DefaultPeriod)):
			command = cmp.Or(command, "reanchor report --all")
		default: // The oldest comes last.
			command = "reanchor report --since " + row.Updated.Local().Format(time.DateOnly)
		}
	}
	if command == "" {
		return ""
	}
	return "\n" + answerMark + " marks a run that needs an answer. See `" + command + "`\n"
}
