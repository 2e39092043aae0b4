// Package state folds a journal's events into what is known about a run. It has no side effects.
//
// Current is the small part that the hook needs on every tool call. State adds the history that a
// brief needs. Both have a bounded size, however long the run.
package state
