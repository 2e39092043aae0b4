// Package stop stops a run from outside, and ends what its agent left running.
//
// A signal goes to one process, known by its pid and its start time, and never to a group.
package stop
