// Package restore is `reanchor restore`. It lists a run's checkpoints, plans the changes that would bring the files of one
// back, and shows or makes them. It writes only files of a worktree, and never to git's directory.
package restore
