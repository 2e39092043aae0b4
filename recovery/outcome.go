package recovery

import (
	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/internal/work/probe"
)

// recordOutcome keeps the outcome of a run that has just ended without a host. If that fails, `reanchor list` does without.
func recordOutcome(run store.Run) {
	if ended, err := probe.OfRun(run); err == nil {
		report.Judge(ended)
	}
}
