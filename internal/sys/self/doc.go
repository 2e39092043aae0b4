// Package self keeps the running program within reach of a run, which may outlast an upgrade,
// a move or a deletion of the file that it was started from.
package self
