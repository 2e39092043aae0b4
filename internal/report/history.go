package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	maxTerminalEntries = 24
	maxDialogs         = 20
)

// History is the part of a report that requires reading the whole journal.
type History struct {
	Timeline    []Entry  `json:"timeline"`
	Dialogs     []Dialog `json:"dialogs"` // the latest of the DialogCount that nobody answered
	DialogCount int      `json:"dialog_count"`
	Waited      float64  `json:"waited_seconds"`
}

// Dialog is a question from the agent that nobody answered.
type Dialog struct {
	Time     time.Time `json:"time"`
	Text     string    `json:"text"`
	Declined bool      `json:"declined"`
}

// FinalWithHistory builds the whole report.
func FinalWithHistory(run probe.Run) (Final, error) {
	f, err := terminalHistory().buildReport(run)
	f.Overlaps = overlapsOfRun(run, f)
	return f, err
}

func terminalHistory() *historyBuilder {
	return &historyBuilder{timeline: timeline{maxEntries: maxTerminalEntries}}
}

// historyBuilder reads a journal of any length in bounded memory.
type historyBuilder struct {
	History
	timeline     timeline
	chart        *chart // nil except for the page
	state        state.State
	wait, dialog protocol.Event // the events that began the open wait and the open dialog
}

func (h *historyBuilder) buildReport(run probe.Run) (Final, error) {
	f := FinalOf(run)
	if _, err := run.Run.Journal().Read(0, h.addEvent); err != nil {
		return f, err
	}
	end := h.state.Updated
	if f.Run.State == stateRunning {
		end = time.Now()
	}
	h.endWait(end)
	h.recordUnansweredDialog()
	h.Timeline, h.Dialogs = nonNil(h.timeline.entries), nonNil(h.Dialogs)
	f.History = h.History
	return f, nil
}

func (h *historyBuilder) addEvent(e protocol.Event) {
	if h.state.IsDuplicateReset(e) {
		return
	}
	e.Time = cmp.Or(e.Time, h.state.Updated, time.Now())
	h.trackWait(e)
	h.trackDialog(e)
	if label, text := h.describe(e); label != "" {
		entry := Entry{Time: e.Time, Last: e.Time, Count: 1, Kind: e.Kind, Label: label}
		if e.Kind == protocol.CommandEnded {
			entry.Kind = protocol.Verified // The agent's checks are shown like reanchor's own.
		}
		text = shortDetail(text)
		if text != "" {
			entry.Details = []string{text}
		}
		h.timeline.add(entry)
	}
	if h.chart != nil {
		h.chart.addEvent(e)
	}
	h.state.Apply(e)
}

// describe returns an event's label and detail for the timeline. The label is empty if the event is not shown.
func (h *historyBuilder) describe(e protocol.Event) (label, text string) {
	switch e.Kind {
	case protocol.Launched:
		if e.Launch != nil {
			text = shell.Join(e.Launch.Command)
		}
		if h.state.Launch != "" && h.state.Exit == nil && !h.state.Unsupervised {
			return "launched after reanchor's process died", text
		}
		return "launched", text
	case protocol.Reset:
		// A restart has its own entry.
		if e.Subagent == "" && h.state.Supervision.ExpectedReset == "" {
			if e.Reason == protocol.Compaction {
				return "compacted", ""
			}
			return "reset", string(e.Reason)
		}
	case protocol.Restarting:
		if event.IsNextRound(e) {
			break // The round that ended has its own entry.
		}
		if e.Reason == protocol.Fresh {
			return "restarted fresh", e.Text
		}
		return "restarted", e.Text
	case protocol.Failed:
		return "failed because of " + causeText(e.Reason), e.Text
	case protocol.Waiting:
		return waitLabel(e), ""
	case protocol.Intervened:
		return interventionText(e), e.Text
	case protocol.TaskBegan:
		return "task began", e.Name
	case protocol.ReviewBegan:
		return "review began", ""
	case protocol.RoundEnded:
		return "round " + passedOrFailed(e.Exit), fmt.Sprint("number ", event.Round(e), exitSuffix(e.Exit))
	case protocol.Verified:
		return "check " + passedOrFailed(e.Exit), e.Name + exitSuffix(e.Exit)
	case protocol.CommandEnded:
		if command, found := h.state.Awaiting(e); found {
			return describeCheck(command, e)
		}
	case protocol.Ended:
		return "ended", endingText(state.Cause{Reason: e.Reason, Text: e.Text}) + exitSuffix(e.Exit)
	case protocol.Damaged:
		return "a line of the journal cannot be read", ""
	}
	return "", ""
}

func describeCheck(command state.Command, end protocol.Event) (label, detail string) {
	verdict, suffix := end.Result, readSuffix(end.Result)
	if verdict == "" && end.Exit != nil && cmp.Or(end.Reason, command.Meaning) == protocol.Check {
		verdict, suffix = passedOrFailed(end.Exit), exitSuffix(end.Exit)
	}
	// An exit status that comes late and agrees with the output is not a second check.
	if verdict == "" || verdict == event.ResultMissing || verdict == command.Result {
		return "", ""
	}
	command.Meaning = protocol.Check
	return "check " + verdict, text.Short(shortDetail(command.CheckText()), maxDetail-len(suffix)) + suffix
}

func (h *historyBuilder) trackWait(e protocol.Event) {
	switch e.Kind {
	case protocol.Waiting:
		h.endWait(e.Time)
		h.wait = e
	case protocol.WaitEnded, protocol.Restarting, protocol.Ended:
		h.endWait(e.Time)
	case protocol.Launched:
		h.endWait(h.state.Updated) // It is not known how long a lost host waited after its last event.
	}
}

func (h *historyBuilder) endWait(at time.Time) {
	if h.wait.Kind == "" {
		return
	}
	lasted := max(at.Sub(h.wait.Time), 0)
	h.Waited += lasted.Seconds()
	h.timeline.addWait(waitLabel(h.wait), lasted)
	if h.chart != nil {
		h.chart.markWaiting(h.wait.Time, at)
	}
	h.wait = protocol.Event{}
}

func (h *historyBuilder) trackDialog(e protocol.Event) {
	switch e.Kind {
	case protocol.DialogOpened:
		h.dialog = e
	case protocol.Intervened:
		if e.Reason == protocol.Dialog {
			h.recordDialog(Dialog{e.Time, cmp.Or(e.Text, joinLabel(h.dialog.Name, h.dialog.Text)), e.Name == protocol.Decline})
		}
	case protocol.AgentExited, protocol.Launched:
		h.recordUnansweredDialog()
	case protocol.CommandEnded, protocol.FileEdited, protocol.FileRead, protocol.Answered, protocol.Planned,
		protocol.Prompted, protocol.TurnEnded, protocol.TurnInterrupted:
		// The agent went on, so someone answered.
		if e.Subagent == h.dialog.Subagent {
			h.dialog = protocol.Event{}
		}
	}
}

func (h *historyBuilder) recordUnansweredDialog() {
	if h.dialog.Kind != "" {
		h.recordDialog(Dialog{Time: h.dialog.Time, Text: joinLabel(h.dialog.Name, h.dialog.Text)})
	}
}

func (h *historyBuilder) recordDialog(d Dialog) {
	d.Text, h.dialog = shortDetail(d.Text), protocol.Event{}
	h.DialogCount++
	h.Dialogs = append(slices.Delete(h.Dialogs, 0, max(len(h.Dialogs)+1-maxDialogs, 0)), d)
}

// dialogLines leaves out the dialog that is among the report's questions.
func (f Final) dialogLines(now time.Time) (lines []string) {
	if earlier := f.DialogCount - len(f.Dialogs); earlier > 0 {
		lines = append(lines, fmt.Sprintf("… %d earlier; see `%s`", earlier, runCommand("log", f.Run.ID)))
	}
	for i, d := range f.Dialogs {
		if i == len(f.Dialogs)-1 && f.hasOpenDialog {
			break
		}
		outcome := "unanswered"
		if d.Declined {
			outcome = "declined"
		}
		lines = append(lines, formatTime(d.Time, now)+"  "+joinLabel(outcome, d.Text))
	}
	return lines
}

const (
	maxDetails = 3                         // A merged entry keeps the latest details.
	maxPeriod  = 10 * 365 * 24 * time.Hour // stops the doubling even if a journal has absurd times
)

// Entry is something that happened Count times, from Time to Last.
type Entry struct {
	Time    time.Time     `json:"time"`
	Last    time.Time     `json:"last"`
	Count   int           `json:"count"`
	Kind    protocol.Kind `json:"kind"`
	Label   string        `json:"what"`              // one of a few fixed texts
	Details []string      `json:"details,omitempty"` // untrusted text from the run
	Waited  float64       `json:"waited_seconds,omitempty"`
}

func (e *Entry) merge(later Entry) {
	e.Last, e.Count, e.Waited = later.Last, e.Count+later.Count, e.Waited+later.Waited
	e.Details = slices.DeleteFunc(e.Details, func(d string) bool { return slices.Contains(later.Details, d) })
	e.Details = append(e.Details, later.Details...)
	e.Details = e.Details[max(len(e.Details)-maxDetails, 0):]
}

// timeline keeps within maxEntries by merging entries that have the same label. It always merges neighbours.
// When it is full it also merges within a period, which doubles until the entries fit.
type timeline struct {
	entries    []Entry
	maxEntries int
	period     time.Duration
}

func (t *timeline) add(e Entry) {
	if n := len(t.entries); n > 0 && t.entries[n-1].Label == e.Label {
		t.entries[n-1].merge(e)
		return
	}
	// The newest entry is not merged, so that the end of a run is the last line.
	for t.period = max(t.period, time.Minute); len(t.entries) >= t.maxEntries; t.period *= 2 {
		t.mergeByPeriod()
		if len(t.entries) < t.maxEntries || t.period > min(e.Time.Sub(t.entries[0].Time), maxPeriod) {
			break
		}
	}
	t.entries = append(t.entries, e)
}

func (t *timeline) mergeByPeriod() {
	period := func(e Entry) time.Duration { return e.Time.Sub(t.entries[0].Time) / t.period }
	var kept []Entry
	for _, e := range t.entries {
		if i := slices.IndexFunc(kept, func(k Entry) bool { return k.Label == e.Label && period(k) >= period(e) }); i >= 0 {
			kept[i].merge(e)
		} else {
			kept = append(kept, e)
		}
	}
	t.entries = kept
}

// addWait adds d to the latest entry with the given label.
func (t *timeline) addWait(label string, d time.Duration) {
	for i, e := range slices.Backward(t.entries) {
		if e.Label == label {
			t.entries[i].Waited += d.Seconds()
			return
		}
	}
}

// timelineRow is a formatted Entry. Day is set where the date changes.
type timelineRow struct {
	Day, When, What, Details string
	Kind                     protocol.Kind
}

func timelineRows(entries []Entry) (rows []timelineRow) {
	var today string
	for _, e := range entries {
		r := timelineRow{When: formatTime(e.Time, e.Time), What: e.Label, Details: strings.Join(e.Details, "; "), Kind: e.Kind}
		if day := e.Time.Local().Format("Mon 2 Jan 2006"); day != today {
			r.Day, today = day, day
		}
		if e.Count > 1 {
			r.What += fmt.Sprint(" ×", e.Count)
		}
		if e.Waited >= 1 {
			r.What += " for " + text.Age(time.Duration(e.Waited)*time.Second)
		}
		if last := formatTime(e.Last, e.Time); last != r.When {
			r.What += " (last at " + last + ")"
		}
		rows = append(rows, r)
	}
	return rows
}

func timelineLines(entries []Entry) (lines []string) {
	for _, r := range timelineRows(entries) {
		if r.Day != "" {
			lines = append(lines, r.Day)
		}
		lines = append(lines, "  "+r.When+"  "+text.Short(joinLabel(r.What, r.Details), maxDetail))
	}
	return lines
}
