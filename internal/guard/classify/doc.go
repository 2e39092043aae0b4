// Package classify finds the steps that need a person's approval in a command line or a tool's name.
//
// Package shell flattens the line into simple commands, and a scanner examines each. It follows a command into
// what that runs (wrapper.go, script.go, task.go), passes it to the handler for its program (git.go,
// remove.go, http.go, forge.go, database.go), or matches it against the tables in rules.go. A program that none of
// them knows gets the general rules in unknown.go, and a command on another machine also those in remote.go.
// Nothing is ever run.
//
// A command that cannot be parsed, or is too large, is searched for the programs of actions. SQL writes and
// migrations count on localhost too.
//
// The commands in testdata/blind-*.tsv were model-written and model-labelled without sight of the rules, and about a
// third of them are the others inside wrappers. They are now regression tests.
package classify
