package procs

import (
	"iter"
	"os"

	"reanchor/protocol"
)

// Ancestors gives those of this process, the nearest first, and says of each whether it is an agent.
func Ancestors(signatures ...ProcessSignature) iter.Seq2[protocol.ProcessID, bool] {
	return func(yield func(protocol.ProcessID, bool) bool) {
		for e, err := readEntry(os.Getppid()); err == nil; e, err = readEntry(e.parent) {
			if !yield(e.ProcessID, isAgent(arguments(e.PID), orLearned(signatures))) {
				return
			}
		}
	}
}
