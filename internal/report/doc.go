// Package report shows a run to a person. Each view is a struct that is its own --json form, with
// a method that formats it as text.
//
// Two runs overlap if they changed the same path in different worktrees of one repository, within a day of each
// other. Only the first 1,000 changed files of each are compared, and the warning stays after both are merged. For a
// live run, the list knows only the files in the journal, so it may miss one that a shell command wrote.
package report
