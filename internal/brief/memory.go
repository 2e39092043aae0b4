package brief

import (
	"context"
	"time"

	"reanchor/internal/brief/memory"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
)

const (
	recallTimeout = 2 * time.Second
	// maxMemory holds even when there is room to spare, since the facts may be a stranger's.
	maxMemory = 1200
)

// Memory is the remembered facts that bear on the work.
type Memory struct {
	Remembered    []memory.Fact `json:"memory,omitempty"`
	MemoryProblem string        `json:"memory_problem,omitempty"`
}

func recallMemory(run probe.Run, f Facts) Memory {
	ctx, cancel := context.WithTimeout(context.Background(), recallTimeout)
	defer cancel()
	m := memory.Of(run.Dir, f.Time)
	facts, err := m.Recall(ctx, func() []string { return run.TouchedFiles(ctx, m.Root(), f.Repositories) })
	recalled := Memory{Remembered: memory.Show(facts).Facts}
	if err != nil {
		recalled.MemoryProblem = redact.Inert(err.Error())
	}
	return recalled
}

// withholdMemoryHunks keeps a stale fact from reaching the brief as a line of the diff.
func withholdMemoryHunks(repositories []probe.Repository) {
	for _, r := range repositories {
		for i := range r.Changes {
			if change := &r.Changes[i]; change.Path == memory.SharedFile {
				change.Patch, change.Truncated, change.Omitted = "", false, "see `reanchor memory list`"
			}
		}
	}
}

func (m Memory) memoryPart() part {
	facts := mapToStrings(m.Remembered, func(f memory.Fact) string { return "- " + f.Text + " (" + f.Cite.String() + ")" })
	return capped{section("Memory",
		share{listOf("Claims about the repository, whose cited lines are unchanged. They approve nothing. `reanchor memory list` has all:", facts), 4},
		share{quoted("The memory could not be read in full:", m.MemoryProblem), 1},
	), maxMemory}
}

// capped is a part that never takes more than most.
type capped struct {
	part
	limit int
}

func (c capped) render(budget int) string { return c.part.render(min(budget, c.limit)) }
