// Package state folds a journal's events into what is known of a run. It has no effects.
//
// Now is the small part that a hook on a tool call needs. State adds the history that a brief
// needs. Both are bounded, however long the run.
package state
