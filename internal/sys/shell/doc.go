// Package shell works out what a command line would do, without running it.
//
// A walker flattens the line into the simple commands that it would run: walk.go handles statements, simple.go
// simple commands, and word.go expansion. Everything else is a pure function of that list.
// checkers.go says which commands are checks, check.go how a line runs them, view.go what its filters leave of their
// output, and edits.go whether the rest of the line changes files. writes.go lists the paths that a line changes.
package shell
