// Package classify finds the steps that need a person's approval in a command line or a tool's name.
//
// Package shell flattens the line. Each simple command is then looked through (carry.go, script.go,
// task.go), read by a function that knows its program (git.go, remove.go, http.go, sql.go), or
// matched against the tables in rules_*.go. Nothing is ever run.
package classify
