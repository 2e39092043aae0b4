// Package shell tells what a command line would do, without running it.
//
// One walker flattens a line into the simple commands that it would run. Everything else is a
// pure function of that list.
package shell
