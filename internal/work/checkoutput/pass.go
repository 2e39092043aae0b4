package checkoutput

import (
	"regexp"
	"slices"
	"strings"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
)

// allPassed reports whether there is evidence of a pass for each of the checks, which begin the line.
func (r reader) allPassed(checks []shell.Check) bool {
	shown := make([]bool, len(checks))
	for i, check := range slices.Backward(checks) {
		// A later check that ran is evidence for those that guard it. Silence does not show that it ran.
		guarded := shown[i+1 : min(i+1+check.Guards, len(checks))]
		shown[i] = slices.Contains(guarded, true) || r.showsPass(check)
		if check.OtherTree || !shown[i] && !r.passedQuietly(check) {
			return false
		}
	}
	return true
}

func (r reader) showsPass(check shell.Check) bool {
	isSuccessEcho := func(l line) bool { return strings.TrimSpace(l.text) == check.SuccessEcho }
	switch {
	case check.Proven && r.succeeded(), check.SuccessEcho != "" && slices.ContainsFunc(r.out.all, isSuccessEcho):
		return true
	case len(r.echoedStatuses(check)) > 0:
		return !r.echoesFailure()
	case check.Tool == "" && check.Proven && r.failed() && !r.out.gitFailed:
		return false // The task may have failed in a step that we cannot read.
	}
	return !r.mayBeKilled(check) && r.printedPass(check)
}

// mayBeKilled matters because the start of an output can look like a pass.
func (r reader) mayBeKilled(check shell.Check) bool {
	const exitTimedOut, exitGitFatal = 124, 128
	return check.TimeLimit > 0 && r.Elapsed >= check.TimeLimit || r.failed() && (*r.Exit == exitTimedOut || *r.Exit > exitGitFatal)
}

func (r reader) printedPass(check shell.Check) bool {
	if len(r.out.find(noTests)) > 0 {
		return false
	}
	own := slices.IndexFunc(formats[:], func(f format) bool { return f.isOf(check) })
	for i, f := range &formats {
		if own >= 0 && i != own || own < 0 && !r.mayPrint(check, f) {
			continue
		}
		passes := r.out.find(f.pass)
		if own >= 0 && len(passes) == 0 {
			passes = r.out.find(f.weakPass)
		}
		needed := max(count(r.Checks, f.isOf), 1)
		if len(passes) < needed || !r.showsEnd(check, f) {
			continue
		}
		const summaryLines = 12
		last := passes[len(passes)-1]
		if r.out.mayBeCut && !r.out.isNearEnd(last, summaryLines) {
			continue
		}
		// A task may go on to a step that fails in words of its own.
		if own >= 0 || !check.ErrorsDiverted && !r.hasErrorAfter(last) {
			return true
		}
	}
	return false
}

func (f format) isOf(check shell.Check) bool {
	return text.InList(strings.Replace(check.Tool, "mvnw", "mvn", 1), f.tools, ',')
}

// mayPrint reports whether a pass in the format can be that of a check that has no format of its own.
func (r reader) mayPrint(check shell.Check, f format) bool {
	switch {
	case isQuiet(check), slices.ContainsFunc(r.Checks, f.isOf):
		return false
	case f.shows == anyTask:
		return true
	case check.Tests:
		return f.shows == tests
	}
	// A task of any other name may have several steps, and a grep may hide one of them.
	filtered := slices.ContainsFunc(check.Views, func(v shell.View) bool { return len(v.Greps) > 0 })
	otherRunsTests := slices.ContainsFunc(r.Checks, func(other shell.Check) bool { return other.Tests })
	return !filtered && (f.shows == lint || !otherRunsTests)
}

func (r reader) hasErrorAfter(pass line) bool {
	return slices.ContainsFunc(slices.Concat(r.out.diagnostics(), r.out.find(errorLine)), func(l line) bool { return l.number > pass.number })
}

// showsEnd reports whether the agent got the end of the check's output, with any failure lines of the format.
func (r reader) showsEnd(check shell.Check, f format) bool {
	const trimmedLines = 2 // An agent may trim blank lines from the ends of the output.
	return slices.ContainsFunc(check.Views, func(view shell.View) bool {
		if view.Limit > 0 && (r.out.mayBeCut || len(r.out.all)+trimmedLines >= view.Limit) {
			return false
		}
		keeps := grepFilter(view.Greps)
		return f.failLines == "" || !slices.ContainsFunc(strings.Split(f.failLines, "\n"), func(l string) bool { return !keeps(l) })
	})
}

// grepFilter returns a function that tells whether a line gets through. None gets through a pattern that cannot be read.
func grepFilter(greps []shell.Grep) func(string) bool {
	patterns := make([]*regexp.Regexp, len(greps))
	for i, grep := range greps {
		patterns[i], _ = regexp.Compile(grep.Pattern)
	}
	return func(text string) bool {
		for i, re := range patterns {
			if re == nil || re.MatchString(text) == greps[i].Invert {
				return false
			}
		}
		return true
	}
}

func isQuiet(check shell.Check) bool {
	return text.InList(check.Tool, quietTools, ',')
}

// passedQuietly recognizes the pass of a tool that prints only its complaints.
func (r reader) passedQuietly(check shell.Check) bool {
	unfiltered := slices.ContainsFunc(check.Views, func(v shell.View) bool { return len(v.Greps) == 0 })
	if !r.succeeded() || !unfiltered || check.MaySkip || check.ErrorsDiverted || r.out.gitFailed || r.mayBeKilled(check) {
		return false
	}
	if !isQuiet(check) {
		return check.Tool == "" && len(r.Checks) == 1 && len(r.out.lines) == 0 && r.showsEnd(check, format{}) && r.taskIsQuiet()
	}
	if len(r.out.lines) == 0 {
		return true
	}
	// The lines can be another check's. That one is judged by itself.
	otherPrints := slices.ContainsFunc(r.Checks, func(other shell.Check) bool { return !isQuiet(other) })
	return otherPrints && len(r.out.diagnostics()) == 0 && len(r.out.find(errorLine)) == 0
}

// taskIsQuiet reports whether the command that a task runner showed last has only quiet checks.
func (r reader) taskIsQuiet() bool {
	if len(r.out.banners) == 0 {
		return false
	}
	task := shell.Observe(r.out.banners[len(r.out.banners)-1], "")
	return task.Proves && task.OnlyChecksFail && count(task.Checks, isQuiet) == len(task.Checks)
}
