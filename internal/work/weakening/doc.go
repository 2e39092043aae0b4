// Package weakening finds the ways in which a piece of work weakened a project's checks. It compares the changed files
// before and after, and runs nothing. docs/weakened-checks.md says what counts.
//
// For tests, dialect.go describes each language, parse.go cuts a file into blocks, and pair.go finds the new version of
// each. marks.go, collection.go, assertions.go and tables.go compare a pair, and removed.go tells what went with its code.
// For the check's definition, tasks.go follows targets and scripts to the commands that they run, steps.go and
// selection.go compare those, and settings.go compares the configuration of runners.
package weakening
