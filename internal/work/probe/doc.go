// Package probe finds out what is true of a run now: its worktree, its processes and the results of
// its checks. The brief, the hook and the host decide from what it returns.
package probe
