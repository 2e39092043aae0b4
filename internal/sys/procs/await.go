package procs

import (
	"slices"
	"time"

	"reanchor/protocol"
)

// exitPollInterval is how often we look whether a process that we cannot wait for has ended.
const exitPollInterval = 10 * time.Millisecond

// AwaitEnds says whether all the processes ended by the deadline.
func AwaitEnds(deadline time.Time, ids ...protocol.ProcessID) bool {
	for ; slices.ContainsFunc(ids, Alive); time.Sleep(exitPollInterval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
