// Package shell works out what a command line would do, without running it.
//
// A walker flattens the line into the simple commands that it would run: walk.go handles statements, simple.go
// simple commands, and word.go expansion. Everything else is a pure function of that list.
package shell
