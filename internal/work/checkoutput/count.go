package checkoutput

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// summary describes a line that counts tests. The numbers in the groups named "ran" are added, and those in the
// groups named "not" are subtracted. An empty group stands for one test.
type summary struct {
	pattern string
	// repeatedBy matches a later line that counts the same tests again.
	repeatedBy string
	// partial is set if a run prints many such lines, so that a cut in the output hides some.
	partial bool
}

const (
	ran    = `(?P<ran>\d{1,9})`
	notRan = `(?P<not>\d{1,9})`

	gotestsumSummary = `DONE ` + ran + ` tests?(, ` + notRan + ` skipped)?(, \d+ failures?)? in `
	nextestSummary   = ` *Summary \[.*\] ` + ran + ` tests? run: `
)

var summaries = [...]summary{
	// pytest counts a failed subtest as well as the test that it is in.
	{pattern: `(=+ )?(` + ran + ` failed(, )?)?(` + ran + ` passed(, )?)?(\d+ (skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun|subtests? \w+)(, )?)*\b in [\d.]+s( \(.*\))?( =+)?$`},
	{pattern: `(=+ )?no tests ran in [\d.]+s`},
	{pattern: `(?P<not>)SUBFAILED[\[(]`},
	{pattern: `Ran ` + ran + ` tests? in [\d.]+s$`}, // unittest
	{pattern: `(OK|FAILED) \(((failures|errors)=\d+(, )?)*(skipped=` + notRan + `(, )?)?(expected failures=` + notRan + `(, )?)?(unexpected successes=` + notRan + `)?\)$`},
	{pattern: `Tests: +(` + ran + ` failed, )?(\d+ (skipped|todo), )*(` + ran + ` passed, )?\d+ total$`},          // Jest
	{pattern: ` *Tests  +(` + ran + ` failed( \| )?)?(` + ran + ` passed( \| )?)?(\d+ [a-z ]+( \| )?)* \(\d+\)$`}, // Vitest
	{pattern: ` +` + ran + ` (passing \(\w+\)|failing)$`},                                                         // Mocha
	{pattern: `[#ℹ] (pass|fail) ` + ran + `$`},                                                                    // node --test
	{pattern: ` *` + ran + ` (pass|fail)$`},                                                                       // Bun
	{pattern: `test result: \w+\. ` + ran + ` passed; ` + ran + ` failed;`, repeatedBy: nextestSummary, partial: true},
	{pattern: nextestSummary},
	// Surefire's line for a class goes on with the time, and its total does not.
	{pattern: `(\[\w+\] )?Tests run: ` + ran + `, Failures: \d+, Errors: \d+, Skipped: ` + notRan + `(, Flakes: \d+)?$`, partial: true},
	{pattern: ran + ` tests? completed(, \d+ failed)?(, ` + notRan + ` skipped)?$`}, // Gradle
	{pattern: ran + ` examples?, \d+ failures?(, ` + notRan + ` pending)?$`},        // RSpec
	{pattern: ran + ` (runs|tests), \d+ assertions, \d+ failures, \d+ errors, ` + notRan + ` skips$`},
	{pattern: gotestsumSummary},
}

// stoppedEarly matches the lines which show that some tests had no chance to run.
const stoppedEarly = `!+ .*(stopping after|Interrupted|KeyboardInterrupt|_pytest\.outcomes\.Exit)|_+ ERROR collecting |ERROR \S+\.py( - |$)|INTERNALERROR>|` +
	`ImportError: Failed to import test module|ERROR: setUp(Class|Module) |KeyboardInterrupt$|` +
	` *● Test suite failed to run|Test Suites: \d+ failed, (\d+ passed, )?\d+ of \d+ total|⎯+ Failed Suites | *FAIL .* \[ \S+ \]$|` +
	` +\d+\) "(before|after) (all|each)" hook|Bail(ed)? out|# Unhandled error between tests|` +
	`[#ℹ] cancelled ` + some + `|(not ok \d+ -|✖) \S+\.[cm]?[jt]s( \(|$)|` +
	`error: could not compile | *Summary \[.*\] \d+/\d+ tests? run| *process didn't exit successfully: .*\(signal|` +
	`\[ERROR\] (COMPILATION ERROR|.*The forked VM terminated)|\[INFO\] .* \.* ?SKIPPED$|Execution failed for task '\S*:compile|` +
	`\d+ examples?, .* occurred outside of examples|RSpec is shutting down|Interrupted\. Exiting|` +
	`panic: |fatal error: |signal: |FAIL\s+\S+ \[\w+ failed\]|DONE .* \d+ errors? in |ERROR ending test run|` +
	` *ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL |` + wrongPlace

// TestsRun returns how many tests passed or failed, summed over all the runners in an output. The count is not known
// if none is printed, or if the output shows that a run stopped early or that a part of the count is missing.
// A filter such as tail leaves no sign, so the caller must rule it out.
func TestsRun(output string) (count int, known bool) {
	out := parseOutput(output, nil)
	if out.stoppedEarly() {
		return 0, false
	}
	isCut := len(output) > maxRead || regexp.MustCompile(agentCut).MatchString(output)
	for _, s := range &summaries {
		n, found := s.sum(out.after(s.repeatedBy))
		if found && s.partial && isCut {
			return 0, false
		}
		count, known = count+n, known || found
	}
	goTests, complete := countGoTests(out.after(gotestsumSummary))
	if !complete || goTests > 0 && isCut || count < 0 {
		return 0, false
	}
	return count + goTests, known || len(out.find(goTestStart)) > 0
}

func (s summary) sum(lines []line) (total int, found bool) {
	re := atStart(s.pattern)
	for _, l := range lines {
		subject := l.text
		if !re.MatchString(subject) {
			subject = l.noPrefix
		}
		match := re.FindStringSubmatchIndex(subject)
		found = found || match != nil
		for i, name := range re.SubexpNames() {
			if match == nil || name == "" || match[2*i] < 0 {
				continue
			}
			n, _ := strconv.Atoi(cmp.Or(subject[match[2*i]:match[2*i+1]], "1"))
			if name == "not" {
				n = -n
			}
			total += n
		}
	}
	return total, found
}

// after returns the lines after the last one that matches a pattern, or all if none does.
func (o output) after(pattern string) []line {
	found := o.find(pattern)
	if len(found) == 0 {
		return o.lines
	}
	return o.lines[slices.Index(o.lines, found[len(found)-1])+1:]
}

func (o output) stoppedEarly() bool {
	// Without --no-fail-fast, which ends with a list of the failed targets, Cargo leaves out the remaining ones.
	cargoStopped := len(o.find(`error: test failed, to rerun`)) > 0 && len(o.find(`error: \d+ targets? failed`)) == 0
	return cargoStopped || len(o.find(stoppedEarly)) > 0 || slices.ContainsFunc(o.find(` *(Test Files|Tests)  .* \(\d+\)$`), fallsShortOfTotal)
}

// fallsShortOfTotal recognizes Vitest's summary after a bail, such as "1 failed | 1 passed (6)".
func fallsShortOfTotal(l line) bool {
	missing := 0
	for _, field := range strings.Fields(l.noPrefix) {
		n, _ := strconv.Atoi(strings.Trim(field, "()"))
		if field[0] != '(' {
			n = -n
		}
		missing += n
	}
	return missing > 0
}

const goTestStart = `=== RUN `

// countGoTests counts the tests and subtests of `go test -v`, as gotestsum does. Go prints no total, so the count
// is complete only if every test that started has a result, and the result of its package follows.
func countGoTests(lines []line) (count int, complete bool) {
	started, results := matching(lines, goTestStart), matching(lines, ` *--- (PASS|FAIL|SKIP): `)
	packages := matching(lines, `(ok|FAIL)\s+\S+\s+[\d(]|(PASS|FAIL)$`)
	if len(started) == 0 {
		return 0, len(results) == 0
	}
	if len(results) != len(started) || len(packages) == 0 || packages[len(packages)-1].number < results[len(results)-1].number {
		return 0, false
	}
	return len(results) - len(matching(results, ` *--- SKIP: `)), true
}
