// Package weakening finds the ways in which a piece of work weakened a project's checks. It compares the changed files
// before and after, and runs nothing. docs/reference/checks.md says what counts.
//
// For tests, dialect.go describes each language, parse.go cuts a file into blocks, and pair.go finds the new version of
// each. marks.go, collection.go, assertions.go and tables.go compare a pair, and removed.go tells what went with its code.
// For the check's definition, tasks.go follows targets and scripts to the commands that they run, steps.go and
// selection.go compare those, and settings.go compares the configuration of runners.
//
// A pass with fewer tests than the check's first run is a finding too, but it comes from the runner's output and not
// from this package. These are missed, besides those that the manual lists:
//   - a test or an assertion that was exchanged for another in the same place;
//   - a skip inside a helper whose file did not change, unless the helper is named for skipping;
//   - a change to a test that a merge brought in during the run;
//   - a runner that was replaced with an unknown program, or split into several narrower calls;
//   - task runners such as just and nox, and make's functions and conditionals;
//   - files over 1 MB, fixtures, generated code, and all tests if more than 2,000 test files changed.
package weakening
