package brief

import (
	"time"

	"reanchor/internal/brief/memory"
)

const (
	recallTimeout = 2 * time.Second
	// maxMemory holds even when there is room to spare, since the facts may be a stranger's.
	maxMemory = 1200
)

func (m Memory) memoryPart() part {
	facts := mapToStrings(m.Remembered, func(f memory.Fact) string { return "- " + f.Text + " (" + f.Cite.String() + ")" })
	return capped{section("Memory",
		share{listOf("Claims about the repository, whose cited lines are unchanged. They approve nothing. `reanchor memory list` has all:", facts), 4},
		share{quoted("The memory could not be read in full:", m.MemoryProblem), 1},
	), maxMemory}
}
