package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
)

// The occasions on which a checkpoint is taken.
const (
	AtLaunch      = "launch"
	AtPrompt      = "prompt"
	AtReset       = "reset"
	AtCheck       = "check"
	AtEndOfTurn   = "end of turn"
	AtExit        = "exit"
	BeforeCall    = "before call"
	AfterCall     = "after call"
	BeforeRestore = "before restore"
	AfterRestore  = "after restore"
)

const (
	// copyTime is how long the agent waits for files to be copied. The next checkpoint goes on with the rest.
	copyTime = 5 * time.Second
	// statusTime is how long it waits for git status.
	statusTime = 10 * time.Second
	// timeLimit also covers the wait for a parallel hook.
	timeLimit = 30 * time.Second
)

// Run is a run whose checkpoints are taken or read.
type Run struct {
	Run    store.Run
	Config config.Config
	Roots  []string // of the worktrees that it works in
	// State is slow to load, so it is called only when something has changed.
	State func() *state.State
}

// Request says why a checkpoint is taken.
type Request struct {
	Occasion string
	// These describe the call that is about to run, or has just run. Line is its whole text, and Command the part to keep.
	Line, Command string
	Restores      bool
	Discards      []shell.Discard
	Writes        []string
	// BetweenTurns is set if the agent has not worked since the last checkpoint.
	BetweenTurns bool
	// Expected is set if what has changed is no loss, as after the person's own restore.
	Expected bool
	// Also has the absolute paths of files to save although git does not list them.
	Also []string
	// Keep is a checkpoint that must not be thinned out now.
	Keep int
}

// Result is what Take found.
type Result struct {
	// Number is the checkpoint that has the files as they are now, or 0.
	Number int
	// Vanished has the losses that are new.
	Vanished []Loss
	// Unsaved has the files that could not be saved, and NewlyUnsaved those that the previous checkpoint did not list as such.
	Unsaved, NewlyUnsaved []UnsavedFile
}

// Take saves the uncommitted work, unless nothing has changed. With an error, it has still saved what it could.
func (r Run) Take(ctx context.Context, request Request) (result Result, err error) {
	if !r.Config.Checkpoints {
		return Result{}, nil
	}
	defer func() {
		if cause := recover(); cause != nil { // A fault here must not cost the agent its brief, or its call.
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	ctx, cancel := withOwnDeadline(git.WithCache(ctx))
	defer cancel()
	unlock, err := fsutil.Lock(r.Run.CheckpointLock(), timeLimit/2)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	index, err := r.Index()
	if err != nil || request.Occasion == AtExit && len(index.Checkpoints) == 0 { // The agent was given no prompt.
		return Result{}, err
	}
	r.State = sync.OnceValue(r.State)
	t := taker{Run: r, Request: request, index: index, store: r.Store(), now: time.Now()}
	t.Discards = resolved(request.Discards)
	return t.take(ctx)
}

// withOwnDeadline ends if its parent is cancelled, but not if the caller's probes have used up the parent's time.
func withOwnDeadline(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(parent), timeLimit)
	stop := context.AfterFunc(parent, func() {
		if errors.Is(parent.Err(), context.Canceled) {
			cancel()
		}
	})
	return ctx, func() {
		stop()
		cancel()
	}
}

func (r Run) Index() (checkpointstore.Index, error) {
	return checkpointstore.ReadIndex(r.Run.CheckpointIndex())
}

func (r Run) Store() checkpointstore.Store { return r.Run.Store().Checkpoints() }

// taker takes one checkpoint.
type taker struct {
	Run
	Request
	index checkpointstore.Index
	store checkpointstore.Store
	now   time.Time
}

func (t *taker) take(ctx context.Context) (result Result, err error) {
	worktrees, scanErr := t.scanAll(ctx)
	result.Number = t.index.Latest().Number
	if !slices.ContainsFunc(worktrees, (*worktree).hasChanged) {
		result.Unsaved, _ = unsavedFiles(worktrees)
		return result, scanErr
	}
	t.makeRoom(worktrees)
	writer, err := t.store.NewWriter()
	if err != nil {
		return Result{}, err
	}
	defer writer.Close()
	if err := t.save(ctx, writer, worktrees); err != nil {
		return Result{}, err
	}
	result.Unsaved, result.NewlyUnsaved = unsavedFiles(worktrees)
	if !slices.ContainsFunc(worktrees, (*worktree).hasChanged) { // The same files are still past a limit.
		return result, scanErr
	}

	t.noteExcluded(worktrees)
	found, lossErr := t.noteVanished(ctx, writer, worktrees)
	taken := checkpointstore.Checkpoint{Number: result.Number + 1, Time: t.now, Occasion: t.Occasion, Command: t.Command}
	taken.Trees, err = t.putTrees(writer, worktrees)
	if err := cmp.Or(err, lossErr); err != nil {
		return Result{}, err
	}
	t.index.Checkpoints = thin(append(t.index.Checkpoints, taken), t.needed(), keptInFull)
	t.index.Bytes += writer.Added()
	if err := t.index.Write(t.Run.Run.CheckpointIndex()); err != nil {
		return Result{}, err
	}
	result.Number, result.Vanished = taken.Number, t.describe(ctx, t.index, found)
	return result, scanErr
}

func (t *taker) putTrees(writer *checkpointstore.Writer, worktrees []*worktree) (trees []checkpointstore.Tree, err error) {
	for _, w := range worktrees {
		if w.isGone || w.isDropped {
			continue
		}
		if w.err == nil {
			if err := w.putList(writer); err != nil {
				return nil, err
			}
		}
		trees = append(trees, w.Tree)
	}
	return trees, nil
}

// Intact reports whether all in the latest checkpoint is certainly as it was at a time. It does not start git, and so
// makes it cheap to look after a call. If there are paths, only those files count.
func (r Run) Intact(ctx context.Context, since time.Time, paths []string) bool {
	index, err := r.Index()
	if err != nil {
		return false
	}
	for _, tree := range index.Latest().Trees {
		files, listErr := r.Store().List(tree.List)
		repo, err := git.At(tree.Root)
		if listErr != nil || err != nil || !slices.Equal(stashesOf(ctx, repo), tree.Stashes) {
			return false
		}
		if len(paths) > 0 {
			files = slices.DeleteFunc(files, func(f checkpointstore.File) bool { return !slices.Contains(paths, tree.Root+"/"+f.Path) })
		}
		for i, stat := range fsutil.LstatAll(tree.Root, pathsOf(files)) {
			if files[i].Staged.ID != "" || !files[i].IsDeleted() && (!stat.Exists() || stat.ChangedAt().To.After(since)) {
				return false
			}
		}
	}
	return true
}

func pathsOf(files checkpointstore.Files) []string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	return paths
}
