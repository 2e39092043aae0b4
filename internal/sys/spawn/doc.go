// Package spawn starts commands in a process that also reaps orphans: a host, or the first process of a container.
// The reaper cannot tell an orphan from our own command, so it would take the exit status of any command not
// started here.
package spawn
