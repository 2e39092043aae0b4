package probe

import (
	"cmp"
	"context"
	"slices"

	"reanchor/internal/store"
	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/work/checkpoint"
	"reanchor/protocol"
)

// Checkpoints returns the run as package checkpoint needs it.
func (r Run) Checkpoints() checkpoint.Run {
	roots := append([]string{checkpoint.RootOf(fsutil.Resolve(r.State.Dir)), checkpoint.RootOf(fsutil.Resolve(r.Dir))}, r.State.Roots...)
	return checkpoint.Run{Run: r.Run, Config: r.Config, Roots: roots, State: func() *state.State { return r.State }}
}

// TakeCheckpoint is for a caller that cannot tell the agent anything. It returns the checkpoint's number, and the
// warning to record if there is one.
func (r Run) TakeCheckpoint(ctx context.Context, occasion string) (number int, events []protocol.Event) {
	if r.Run == (store.Run{}) {
		return 0, nil
	}
	isIdle := occasion == checkpoint.AtLaunch || r.State.HookSeen && !r.State.InTurn && !r.State.Working
	result, err := r.Checkpoints().Take(ctx, checkpoint.Request{Occasion: occasion, BetweenTurns: isIdle})
	if err != nil {
		events = append(events, event.Warned(CheckpointWarning(err)))
	}
	return result.Number, events
}

func CheckpointWarning(err error) string {
	return "uncommitted work could not be saved in a checkpoint: " + err.Error()
}

// SavedWork is what a run's checkpoints tell.
type SavedWork struct {
	Losses  []checkpoint.Loss        `json:"lost_work,omitempty"`
	Unsaved []checkpoint.UnsavedFile `json:"unsaved,omitempty"` // as of the latest checkpoint
	// CheckpointProblem says why the checkpoints cannot be read.
	CheckpointProblem string `json:"checkpoint_problem,omitempty"`
}

func (r Run) SavedWork(ctx context.Context) SavedWork {
	if r.Run == (store.Run{}) {
		return SavedWork{}
	}
	run := r.Checkpoints()
	index, err := run.Index()
	if err != nil {
		return SavedWork{CheckpointProblem: err.Error()}
	}
	return SavedWork{Losses: run.Losses(ctx, index), Unsaved: run.UnsavedIn(index.Latest())}
}

// IsPrivate reports whether a saved file is one that the model is told nothing about: untracked, and never touched by the run.
func (r Run) IsPrivate(root string, f checkpointstore.File) bool {
	_, isOwn := r.State.Work.Files[root+"/"+f.Path]
	return f.Kind != checkpointstore.Tracked && f.Owner != checkpointstore.TheRun && !isOwn
}

// ForAgent leaves the private files out of the losses, unless a call of the agent's removed them. Those that it may have
// removed are still counted.
func (r Run) ForAgent(losses []checkpoint.Loss) (shown []checkpoint.Loss) {
	for _, loss := range losses {
		count := loss.FileCount
		if loss.Command == "" && loss.Fate != checkpoint.Committed {
			loss = loss.Without(func(f checkpointstore.File) bool { return r.IsPrivate(loss.Root, f) })
		}
		if !loss.BetweenTurns {
			loss.FileCount = count
		}
		if loss.FileCount > 0 {
			shown = append(shown, loss)
		}
	}
	return shown
}

// SincePass lists the files that have changed since a check that now fails last passed.
type SincePass struct {
	Checkpoint int      `json:"checkpoint"`
	Files      []string `json:"files"`
	// Unnamed counts the untracked files that the run has not touched.
	Unnamed int `json:"unnamed,omitempty"`
}

// sincePass returns nil if that cannot be told.
func (r Run) sincePass(ctx context.Context, check state.Command) *SincePass {
	if check.Passed() || check.LastPass == 0 || check.PassedSince != "" {
		return nil
	}
	run := r.Checkpoints()
	index, _ := run.Index() // SavedWork reports the error.
	repo, _ := findRepository(cmp.Or(check.Dir, r.Dir))
	changed, isKnown := run.ChangedSince(ctx, index, check.LastPass, repo.Root)
	if !isKnown {
		return nil
	}
	tree, _ := repo.Worktree(ctx) // ChangedSince has just read it.
	origins, since := r.OriginsOf(ctx, repo, tree.Files), &SincePass{Checkpoint: check.LastPass, Files: []string{}}
	for _, f := range changed {
		_, isDirty := origins.Of[f.Path]
		if origins.Hides(f.Path) || !isDirty && f.Kind == checkpointstore.Untracked && r.IsPrivate(repo.Root, f) {
			since.Unnamed++
		} else {
			since.Files = append(since.Files, f.Path)
		}
	}
	since.Files = slices.DeleteFunc(since.Files, func(path string) bool { return path == git.HandoffPath })
	return since
}

// findRepository is git.Find, for a repository whose files are to be hashed.
func findRepository(dir string) (git.Repo, error) {
	repo, err := git.Find(dir)
	repo.CacheDir = store.DigestsDir()
	return repo, err
}
