// Package git reads a git worktree without disturbing it. It never takes the
// index lock and never runs a program that git's configuration names. To compare a file under a filter, it computes
// LFS's pointer itself, and runs the git-crypt that is on PATH.
//
// Every function that takes a context returns when the context ends. Paths are git's raw bytes, so pass them
// through redact.Line to show them.
//
// Under any other filter, a file that was only touched looks modified until the next `git status`.
package git
