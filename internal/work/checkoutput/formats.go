package checkoutput

// format describes a runner's output. Each pattern is matched from the start of a line, with or without a task
// runner's prefix. The patterns are strings, because the binary starts on every tool call.
type format struct {
	tools string // as in shell.Check.Tool, separated by commas
	shows shows
	pass  string // printed only if something ran and passed
	fail  string
	// weakPass is a pass that other programs could print too. It counts only if the line names the tool.
	weakPass string
	// failLines are the failure lines that a grep must keep, or else a pass behind it means nothing. They are left
	// out if the pass line is the verdict on the whole run.
	failLines string
}

// shows says what kind of task a format's pass is evidence for.
type shows int

const (
	tests shows = iota
	lint        // also a type check or a build
	anyTask
)

const some = `[1-9]\d*`

var formats = [...]format{
	{
		tools: "go test", pass: `ok\s+\S+\s+(\(cached\)|[\d.]+m?s)(\s+coverage: [^[]*)?$|--- PASS: `, weakPass: `ok\s+\S+$`,
		fail:      `FAIL$|FAIL\s+\S+\s+([\d.]+s|\[\w+ failed\])|\s*--- FAIL: |\{.*"Action":"(build-)?fail"`,
		failLines: "FAIL\nFAIL\tp\t0.1s",
	},
	{
		tools: "pytest,py.test", pass: `(=+ )?` + some + ` passed(, \d+ \w+( passed)?)* in [\d.]+s`,
		fail: `(=+ )?(\d+ \w+, )*` + some + ` (failed|errors?)(, \d+ \w+( \w+)?)* in [\d.]+s|(FAILED|ERROR) \S+\.py\b|` +
			`=+ (FAILURES|ERRORS) =+$|FAIL Required test coverage|ERROR: Coverage failure|!+ (Interrupted|KeyboardInterrupt)`,
		failLines: "1 failed, 1 passed in 0.1s",
	},
	{
		tools: "unittest", pass: `Ran ` + some + ` tests? in [\d.]+s$`, weakPass: `OK( \((skipped|expected failures)=.*\))?$`,
		fail: `FAILED \(\w.*=\d+\)$|(FAIL|ERROR): \w+ \(\S+\)`, failLines: "FAILED (failures=1)",
	},
	{
		// "Tests: 3 passed" is no pass: a suite that cannot be loaded is counted only in the line above it.
		tools: "jest", pass: `Test Suites: (\d+ skipped, )?` + some + ` passed`,
		fail:      `(Test Suites|Tests|Snapshots): +` + some + ` failed|\s*FAIL +\S+\.[cm]?[jt]sx?\b|Jest: .*threshold.* not met`,
		failLines: "Test Suites: 1 failed, 1 passed, 2 total",
	},
	{
		tools: "vitest", pass: `\s*Test Files +` + some + ` passed`,
		fail:      `\s*(Test Files|Tests) +` + some + ` failed|\s*Errors +` + some + ` errors?$|ERROR: Coverage for `,
		failLines: " Test Files  1 failed | 1 passed (2)",
	},
	{tools: "bun test", pass: ` *0 fail$`, fail: ` *` + some + ` (fail|errors?)$|\(fail\) `, failLines: " 1 fail"},
	{tools: "mocha", pass: ` +` + some + ` passing \(`, fail: ` +` + some + ` failing$`, failLines: "  1 failing"},
	{tools: "node test", pass: `[#ℹ] fail 0$`, fail: `[#ℹ] (fail|cancelled) ` + some + `$|not ok \d+ [^#]*$|✖ failing tests:`},
	{
		tools: "cargo test,cargo t,cargo nextest", pass: `test result: ok\. ` + some + ` passed| *Summary \[.*\] \d+ tests? run: ` + some + ` passed`,
		fail:      `test result: FAILED|test \S+ \.\.\. FAILED|error: (test|doctest|test run|\d+ targets?) failed| *Summary \[.* ` + some + ` failed`,
		failLines: "test result: FAILED. 1 passed; 1 failed",
	},
	{
		tools: "rspec", pass: some + ` examples?, 0 failures(, \d+ pending)?$`,
		fail:      `\d+ examples?, (` + some + ` failures?|.* occurred outside of examples)|rspec \./\S+:\d+ # `,
		failLines: "2 examples, 1 failure",
	},
	{
		tools: "rails test", pass: some + ` runs, \d+ assertions, 0 failures, 0 errors`,
		fail: `\d+ runs, \d+ assertions, (` + some + ` failures|\d+ failures, ` + some + ` errors)`, failLines: "2 runs, 2 assertions, 1 failures, 0 errors",
	},
	{
		tools: "playwright test", pass: `  ` + some + ` passed \([\d.]+m?s?\)$`, fail: `  ` + some + ` (failed|interrupted|did not run)$`,
		failLines: "  1 failed",
	},

	{
		tools: "cargo build,cargo b,cargo check,cargo c,cargo clippy", shows: lint, pass: ` *Finished .* target\(s\) in `,
		fail: `error\[E\d+\]: |error: could not compile `, failLines: "error: could not compile `p`",
	},
	{tools: "tsc,vue-tsc", shows: lint, fail: `(\S.*[:-] )?error TS\d+: |Found ` + some + ` errors?\b`},
	{tools: "golangci-lint run", shows: lint, pass: `0 issues\.$`, fail: some + ` issues:$|level=error msg="Running error`, failLines: "1 issues:"},
	{tools: "eslint", shows: lint, pass: `✖ \d+ problems? \(0 errors`, fail: `✖ \d+ problems? \(` + some + ` error|ESLint found too many warnings`, failLines: "✖ 1 problem (1 error, 0 warnings)"},
	{
		tools: "biome check,biome lint,biome ci", shows: lint, pass: `Checked ` + some + ` files? in \S+ (No fixes applied|Fixed \d+ files?)\.$`,
		fail: ` *[×✖] Some (errors|warnings) were emitted`, failLines: "Found 1 error.",
	},
	{tools: "oxlint", shows: lint, pass: `Found \d+ warnings? and 0 errors\.`, fail: `Found \d+ warnings? and ` + some + ` error`, failLines: "Found 0 warnings and 1 error."},
	{tools: "prettier", shows: lint, pass: `All matched files use Prettier code style!`, fail: `\[warn\] Code style issues found|Error occurred when checking code style`},
	{tools: "ruff check", shows: lint, pass: `All checks passed!$`},
	{tools: "ruff,black", shows: lint, pass: `\d+ files? (already formatted|would be left unchanged\.)$`, fail: some + ` files? would be reformatted`},
	{tools: "mypy", shows: lint, pass: `Success: no issues found in `, fail: `\S+\.pyi?:\d+(:\d+)?: error: `},
	{tools: "pyright", shows: lint, pass: `0 errors, \d+ warnings?, `, fail: some + ` errors?, \d+ warnings?, `},
	{tools: "pylint", shows: lint, pass: `Your code has been rated at 10\.00/10`, fail: `\S+\.py:\d+:\d+: [CRWEF]\d{4}: `, failLines: "a.py:1:0: C0114: x"},
	{tools: "rubocop", shows: lint, pass: some + ` files? inspected, no offenses`, fail: `\d+ files? inspected, ` + some + ` offenses? detected$`},
	{tools: "shellcheck", shows: lint, fail: `.*\^-*\^? SC\d{4}\b| +https://www\.shellcheck\.net/wiki/SC`},
	{tools: "vite build", shows: lint, pass: `✓ built in `, fail: `error during build:`},

	{
		tools: "mvn test,mvn verify,mvn package,mvn compile,mvn install", shows: anyTask, pass: `\[INFO\] BUILD SUCCESS$`,
		fail: `\[(INFO|ERROR)\] BUILD FAILURE|\[ERROR\] (Failed to execute goal|COMPILATION ERROR|Tests run: |-> \[Help|\[Help \d|Re-run Maven)`,
	},
	{shows: anyTask, pass: `BUILD SUCCESSFUL in `, fail: `BUILD FAILED in |FAILURE: Build |> Task \S+ FAILED$|\d+ tests? completed, ` + some + ` failed`}, // Gradle
	{shows: anyTask, pass: ` *Tasks: +` + some + ` successful`, fail: ` *ERROR +run failed|Failed: +\S+#`, failLines: " ERROR  run failed"},               // turbo
	{shows: anyTask, pass: ` *NX +Successfully ran target`, fail: ` *>? *NX +(Running|Ran) targets? .*(failed|\d+ failed)|Failed tasks:$`},
	// mise prints this line after a failure too, but then an error follows it.
	{shows: anyTask, pass: `Finished in [\d.]+m?s$`, fail: `(mise )?ERROR task failed`, failLines: "[test] ERROR task failed"},
	{fail: `g?make(\[\d+\])?: \*\*\* .*(Error \d+|Stop\.)$|error: [Rr]ecipe .* failed|task: Failed to run task|rake aborted!`},
	{fail: `npm (ERR!|error) (Lifecycle script|code ELIFECYCLE|Test failed)| *(ELIFECYCLE|ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL) |` +
		`error Command failed with exit code|error: script ".*" exited with code|Exited with code ` + some + `$`},
}

const (
	// quietTools print nothing when they pass.
	quietTools = "go build,go vet,tsc,vue-tsc,eslint,flake8,staticcheck,shellcheck,actionlint,golangci-lint run,py_compile,sh,bash,zsh,node"

	// diagnostic is a compiler's or linter's message. A passing test may print one too, so a pass outranks it.
	diagnostic = `(vet: )?[^\s:]+\.\w+:\d+:\d+: |\S+\.go:\d+: .* \(\w+\)$|\S+: line \d+: syntax error| +\d+:\d+ +error +| +(Type|Types of property|Property) '|` +
		`no Go files in |go: (cannot|go\.mod|updates|errors|inconsistent)|pattern \S+: |panic: `
	warning = `\S+ (warning|note)\b`
	// errorLine is how programs in general report an error.
	errorLine = `(E +)?([\w.]*(Error|Exception)|error|ERROR|FAILED|FAIL|fatal error)( \[\w+\])?(:| |$)|Traceback \(|Segmentation fault|Killed$|Terminated$|mise ERROR |Oops! Something`

	// noTests comes with a pass line although nothing ran.
	noTests = `Ran 0 tests|[#ℹ] pass 0$| *0 pass$|NO TESTS RAN|\[INFO\] Tests are skipped`

	// taskPrefix is what mise, turbo, pnpm, bun and Compose put before each line of a task.
	taskPrefix = `\[[^\]\s]+\] |[\w@./-]+([: #][\w:.-]+)?: |[\w.-]+ +\| `
	// banner is a task runner's line that shows the command of a task.
	banner = `(?:> |\$ |\[[^\]\s]+\] \$ |task: \[\S+\] )(.*)`
	// gitError shows that git ran, and so did the checks before it.
	gitError = `fatal: |error: (failed to push|pathspec|src refspec)|nothing (added )?to commit|no changes added to commit`
	// agentCut is an agent's mark where it shortened the output.
	agentCut = `(lines|tokens|characters|chars|bytes) truncated|[Oo]utput truncated|<persisted-output>`
)

const (
	// wrongPlace is what a runner prints if it cannot find the path, project, task, option or tool that it was given.
	wrongPlace = `stat \S+: directory not found$|pattern \S+: (lstat |directory prefix )|go: cannot find main module|` +
		`g?make: \*\*\* No rule to make target [^,]*Stop\.$|ERROR: file or directory not found: |` +
		`ImportError: Start directory is not importable|Could not find '/\S+'$|No test(s| files) found, exiting|` +
		`g?make: \S+: No such file or directory$|(\S+: )*(flag provided but not defined|[Uu]nrecognized (option|arguments))|` +
		`npm (ERR!|error) enoent Could not read package\.json|error: could not find .Cargo\.toml. in `
	// failedToStart matches the failure lines that come with wrongPlace.
	failedToStart = `FAIL$|FAIL\s+\.\S* \[setup failed\]|g?make: \*\*\* (No rule |.* Error 127$)|npm (ERR!|error) `
)
