// Package store lays out the state directory, and finds runs and launches in it.
//
//	runs/RUN/journal.jsonl   the run's record, beside its snapshots and its latest whole brief
//	launches/LAUNCH/         what one launch needs while it lasts: its hooks, its lock, a link to its run
//	cache/                   what adapters keep between launches
package store
