package checkpoint

import (
	"math/bits"
	"slices"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
)

const (
	// keptInFull is how many of the newest checkpoints are all kept.
	keptInFull = 32
	// roomInterval keeps a run that is at a limit from searching the store at every checkpoint.
	roomInterval = 10 * time.Minute
)

// thin keeps the newest checkpoints, every second of as many before them, every fourth of twice as many before those,
// and so on. With inFull 0 it keeps only the latest. It always keeps those that are needed, those with the only copy
// of something, and the first of each worktree.
func thin(checkpoints []checkpointstore.Checkpoint, needed []int, inFull int) (kept []checkpointstore.Checkpoint) {
	seen := map[string]bool{}
	for _, c := range checkpoints {
		age := checkpoints[len(checkpoints)-1].Number - c.Number
		isKept := age == 0 || c.OnlyCopy || slices.Contains(needed, c.Number) || inFull > 0 && c.Number%(1<<bits.Len(uint(age/inFull))) == 0
		for _, tree := range c.Trees {
			isKept, seen[tree.Root] = isKept || !seen[tree.Root], true
		}
		if isKept {
			kept = append(kept, c)
		}
	}
	return kept
}

func (t *taker) needed() []int { return append(neededBy(t.State(), t.index), t.Keep) }

func neededBy(s *state.State, index checkpointstore.Index) []int {
	numbers := s.NeededCheckpoints()
	for _, since := range slices.Compact(s.BaselineTimes()) {
		for _, tree := range index.Latest().Trees {
			numbers = append(numbers, momentsSince(index, s, tree.Root, since)[0].Number)
		}
	}
	return numbers
}

// makeRoom drops all checkpoints that can be spared, if the new files may not fit. After an error the limits still hold.
func (t *taker) makeRoom(worktrees []*worktree) {
	_, bytes := newFiles(worktrees)
	limits := t.limits()
	if exceeded(limits, bytes, true) == "" {
		return
	}
	kept := thin(t.index.Checkpoints, t.needed(), 0)
	fitsBarely := exceeded(limits, bytes, false) == ""
	if t.now.Sub(t.index.MadeRoom).Abs() < roomInterval && (fitsBarely || len(kept) == len(t.index.Checkpoints)) {
		return
	}
	t.index.Checkpoints, t.index.MadeRoom = kept, t.now
	if size, err := t.store.Size(t.index); err == nil {
		t.index.Bytes = min(t.index.Bytes, size)
	}
	if err := t.index.Write(t.Run.Run.CheckpointIndex()); err != nil {
		return
	}
	stateDir := t.Run.Run.Store()
	if exceeded(limits[1:], bytes, true) != "" {
		entries, _ := stateDir.List()
		for _, entry := range entries {
			if entry.Err == nil && entry.Run != t.Run.Run && !entry.Live(entry.Current) {
				thinEndedRun(entry.Run)
			}
		}
	}
	_, _ = stateDir.SweepCheckpoints(false)
}

func thinEndedRun(run store.Run) {
	unlock, err := fsutil.Lock(run.CheckpointLock(), 0)
	if err != nil {
		return
	}
	defer unlock()
	index, err := checkpointstore.ReadIndex(run.CheckpointIndex())
	if err != nil || len(thin(index.Checkpoints, nil, 0)) == len(index.Checkpoints) {
		return
	}
	if s, err := run.State(); err == nil {
		index.Checkpoints = thin(index.Checkpoints, neededBy(s, index), 0)
		_ = index.Write(run.CheckpointIndex())
	}
}
