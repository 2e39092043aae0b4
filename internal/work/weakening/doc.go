// Package weakening finds the ways in which a piece of work weakened a project's checks. It compares the changed files
// before and after, and runs nothing. docs/weakened-checks.md says what counts.
//
// For tests, dialect.go describes each language, parse.go cuts a file into blocks, and tests.go pairs the old blocks with
// the new. marks.go, assertions.go and tables.go compare a pair, and removed.go tells what went with its code.
// For the check's definition, steps.go follows targets and scripts to the commands that they run, selection.go compares
// two such commands, and settings.go compares the configuration of runners.
package weakening
