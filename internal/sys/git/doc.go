// Package git reads a git worktree without disturbing it. It never takes the
// index lock and never runs a program that git's configuration names.
//
// Every function that takes a context returns when the context ends. Paths are git's raw bytes, so pass them
// through redact.Line to show them.
package git
