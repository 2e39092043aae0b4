// Package spawn starts the commands that run inside a process which also collects orphans: a host,
// or the first process of a container. An orphan cannot be told from a command of our own, so the
// collector would take that command's exit status unless it was started here.
package spawn
