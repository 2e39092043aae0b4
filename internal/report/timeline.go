package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/text"
	"reanchor/protocol"
)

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
