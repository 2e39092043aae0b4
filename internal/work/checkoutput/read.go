package checkoutput

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

const exitNotFound = 127

// Run is a finished command line that has checks.
type Run struct {
	shell.Facts
	Exit    *int // nil if the agent has not reported it
	Output  string
	Elapsed time.Duration
}

// Reading is what a Run shows beyond its exit status. The zero Reading adds nothing.
type Reading struct {
	Result string // one of event's Result constants
	// ExitMeans is Check if a nonzero exit status is that of a check, and Probe if it is only that of a grep.
	ExitMeans protocol.Reason
	// FirstFailure is the start of the first line that shows a failure, without colours.
	FirstFailure string
}

func Read(run Run) Reading {
	proven := run.Proves && run.succeeded()
	if len(run.Checks) == 0 || proven && run.Checks[len(run.Checks)-1].Tool != "" {
		return Reading{}
	}
	r := reader{run, parseOutput(run.Output, run.Echoes)}
	failures := r.out.failures()
	switch {
	case proven && r.scriptHidFailure(failures):
		return Reading{Result: event.ResultFailed, FirstFailure: first(failures)}
	case proven:
		return Reading{}
	case len(failures) == 0 && r.programIsMissing(), r.foundNothingToRun(failures):
		return Reading{Result: event.ResultMissing}
	case run.failed() && run.OnlyChecksFail:
		return Reading{ExitMeans: protocol.Check, FirstFailure: first(failures)}
	case len(failures) == 0 && !r.echoesFailure() && r.allPassed(run.Checks):
		return Reading{Result: event.ResultPassed}
	}
	if len(failures) == 0 {
		failures = r.otherFailures()
	}
	switch {
	case run.failed() && run.Proves && len(failures) > 0:
		return Reading{FirstFailure: first(failures)}
	case len(failures) > 0 || r.echoesFailure():
		return Reading{Result: event.ResultFailed, FirstFailure: first(failures)}
	case run.failed() && (run.Probe || r.grepFoundNothing()):
		return Reading{ExitMeans: protocol.Probe}
	}
	return Reading{}
}

func (r Run) succeeded() bool { return r.Exit != nil && *r.Exit == 0 }
func (r Run) failed() bool    { return r.Exit != nil && *r.Exit != 0 }

func first(lines []line) string {
	if len(lines) == 0 {
		return ""
	}
	return lines[0].text
}

type reader struct {
	Run
	out output
}

// scriptHidFailure recognizes a script that exits 0 although its runner failed. It takes strong evidence to overrule
// a status: the output ends with a failure, and nothing in it passed.
func (r reader) scriptHidFailure(failures []line) bool {
	return len(failures) > 0 && r.out.isNearEnd(failures[len(failures)-1], 1) && !r.out.showsAnyPass()
}

func (r reader) programIsMissing() bool {
	if r.failed() && *r.Exit == exitNotFound && r.OnlyChecksFail {
		return true
	}
	var names []string
	for _, check := range r.Checks {
		for _, name := range check.Programs {
			names = append(names, regexp.QuoteMeta(name))
		}
	}
	name := `(` + strings.Join(names, "|") + `)`
	return len(r.out.find(`(.*[ /'‘])?`+name+`['’]?: (command not found|not found|No such file or directory)$|`+
		`.*(command not found:|no such file or directory:|: No module named) (\S*/)?`+name+`$|npm (ERR!|error) Missing script`)) > 0
}

// foundNothingToRun recognizes a check that was given a wrong path, directory or task, which says nothing about the code.
func (r reader) foundNothingToRun(failures []line) bool {
	return len(r.out.find(wrongPlace)) > 0 && len(matching(failures, failedToStart)) == len(failures) && !r.out.showsAnyPass()
}

// otherFailures returns the lines that show a failure although no runner's summary does.
func (r reader) otherFailures() []line {
	if found := r.out.diagnostics(); len(found) > 0 {
		return found
	}
	// Tests print errors on purpose, so only one with which the output ends counts, and only if it must be the check's.
	last := r.Checks[len(r.Checks)-1]
	othersPrint := max(r.EditsBefore, r.EditsAfter) == shell.UnknownEdits
	if othersPrint || !r.showsEnd(last, format{}) {
		return nil
	}
	const traceLines = 3
	return slices.DeleteFunc(r.out.find(errorLine), func(l line) bool { return !r.out.isNearEnd(l, traceLines) })
}

// grepFoundNothing recognizes the failure of a line such as `lint && test | grep FAIL` in which nothing went wrong.
func (r reader) grepFoundNothing() bool {
	last, earlier := r.Checks[len(r.Checks)-1], r.Checks[:len(r.Checks)-1]
	if *r.Exit != 1 || !last.LaterMayFail || len(last.Views) != 1 || len(last.Views[0].Greps) == 0 {
		return false
	}
	keeps := grepFilter(last.Views[0].Greps)
	matched := slices.ContainsFunc(r.out.lines, func(l line) bool { return keeps(l.text) })
	return len(r.out.lines) == 0 || !matched && len(earlier) > 0 && r.allPassed(earlier)
}

func (r reader) echoesFailure() bool {
	return slices.ContainsFunc(r.Checks, func(check shell.Check) bool {
		return slices.ContainsFunc(r.echoedStatuses(check), func(status string) bool { return status != "0" })
	})
}

// echoedStatuses returns what `echo $?` printed after a check. It returns nothing if other lines look the same.
func (r reader) echoedStatuses(check shell.Check) (statuses []string) {
	before, after, found := strings.Cut(check.StatusEcho, "$?")
	if !found {
		return nil
	}
	for _, l := range r.out.lines {
		rest, begins := strings.CutPrefix(strings.TrimSpace(l.text), before)
		status, ends := strings.CutSuffix(rest, after)
		if _, err := strconv.ParseUint(status, 10, 8); begins && ends && err == nil {
			statuses = append(statuses, status)
		}
	}
	if len(statuses) != count(r.Checks, func(other shell.Check) bool { return other.StatusEcho == check.StatusEcho }) {
		return nil
	}
	return statuses
}

func count[T any](items []T, match func(T) bool) (n int) {
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}
