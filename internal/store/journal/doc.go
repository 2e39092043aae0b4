// Package journal keeps a run's append-only record: one JSON event a line, masked before it is
// written. Any number of processes may append to it and read it at once.
package journal
