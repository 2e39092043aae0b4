package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	benchTable  = flag.String("bench.table", "", "the file to which each measurement adds its rows, for scripts/bench")
	manualTable = flag.String("bench.manual-table", "", "the same for only those rows that the manual shows")
)

// amount is a measured value. The zero amount is an empty cell.
type amount struct {
	value float64
	unit  string
}

func millis(d time.Duration) amount { return amount{d.Seconds() * 1000, "ms"} }

func (a amount) String() string {
	if a.unit == "" {
		return ""
	}
	return threeDigits(a.value) + " " + a.unit
}

func threeDigits(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// target is a row's goal. The zero target is none.
type target struct {
	text string
	met  func(result, reference float64) bool
}

func withinTimes(n float64) target {
	return target{fmt.Sprintf("ratio at most %g", n), func(result, reference float64) bool { return result <= n*reference }}
}

func below(limit amount) target {
	return target{"under " + limit.String(), func(result, _ float64) bool { return result < limit.value }}
}

// tableRow is a line of the table that scripts/bench prints.
type tableRow struct {
	what   string
	result amount
	// against names the reference.
	against   string
	reference amount
	goal      target
}

func (r tableRow) report(t testing.TB) {
	t.Helper()
	addRow(t, r.cells()...)
}

// publish is report for a row that a user would ask about, which the manual's table has too.
func (r tableRow) publish(t testing.TB) {
	t.Helper()
	r.report(t)
	appendTo(t, cmp.Or(*manualTable, os.DevNull), tableLine(r.cells())+"\n")
}

// publishIf is publish or else report.
func (r tableRow) publishIf(inManual bool, t testing.TB) {
	t.Helper()
	if inManual {
		r.publish(t)
	} else {
		r.report(t)
	}
}

func (r tableRow) cells() []string {
	var reference, ratio, met string
	if r.against != "" {
		reference = r.against + ", " + r.reference.String()
	}
	if r.reference.value != 0 {
		ratio = threeDigits(r.result.value / r.reference.value)
	}
	if r.goal.met != nil {
		met = metCell(r.goal.met(r.result.value, r.reference.value))
	}
	return []string{r.what, r.result.String(), reference, ratio, r.goal.text, met}
}

func tableLine(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

func metCell(met bool) string {
	if met {
		return "yes"
	}
	return "**no**"
}

// reportMissing adds the row that says why a reference is left out.
func reportMissing(t testing.TB, what, reference string) {
	addRow(t, what, "skipped", reference+" is not installed", "", "", "")
}

func addRow(t testing.TB, cells ...string) {
	t.Helper()
	line := tableLine(cells)
	t.Log(line)
	appendTo(t, cmp.Or(*benchTable, os.DevNull), line+"\n")
}

// alternatingMedians calls the samplers in turn while more returns true, so that the machine's load affects them
// equally. It returns their medians.
func alternatingMedians(more func() bool, samplers ...func() time.Duration) []time.Duration {
	samples := make([][]time.Duration, len(samplers))
	for more() {
		for i, sample := range samplers {
			samples[i] = append(samples[i], sample())
		}
	}
	medians := make([]time.Duration, len(samplers))
	for i, s := range samples {
		slices.Sort(s)
		medians[i] = (s[(len(s)-1)/2] + s[len(s)/2]) / 2
	}
	return medians
}

func stopwatch(f func()) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		f()
		return time.Since(start)
	}
}

// rounds returns a function that returns true n times, or a tenth as often under -short.
func rounds(n int) func() bool {
	if testing.Short() {
		n = max(1, n/10)
	}
	return func() bool { n--; return n >= 0 }
}

// benchWorkspace returns a workspace for a measurement, which never runs in parallel. Measurements are tests only
// because a workspace needs a *testing.T.
func benchWorkspace(t *testing.T, a agentSpec) *workspace {
	if *benchTable == "" {
		t.Skip("a measurement: run scripts/bench")
	}
	w := serialWorkspace(t)
	w.agent = a
	return w
}

// realAgentPath skips the table's row called what if the real agent is not installed.
func realAgentPath(w *workspace, what string) string {
	path := os.Getenv(agentsVariable) + "/" + w.agent.name
	if _, err := os.Stat(path); err != nil {
		reportMissing(w, what, w.agent.name)
		w.SkipNow()
	}
	return path
}
