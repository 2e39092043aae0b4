package checkpoint

import (
	"cmp"
	"context"
	"slices"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
)

// addOwners also gives an unchanged file its earlier time, so that touching it makes no new checkpoint.
func (t *taker) addOwners(ctx context.Context, w *worktree) {
	texts := &textReader{ctx: ctx, store: t.store, repo: w.repo}
	var movedFrom map[string]checkpointstore.Owner
	for i := range w.files {
		f := &w.files[i]
		earlier, wasListed := w.filesBefore.Find(f.Path)
		switch {
		case wasListed && sameContent(earlier, *f):
			f.Owner, f.Changed = earlier.Owner, earlier.Changed
		case f.IsDeleted() && f.Staged.ID == "":
		case earlier.Owner != "" && earlier.Owner != checkpointstore.TheRun && (earlier.Base == f.Base || !texts.isCommitted(earlier, f.Base)):
			f.Owner = earlier.Owner
		default:
			if movedFrom == nil {
				movedFrom = t.ownersByContent(w)
			}
			f.Owner = cmp.Or(movedFrom[f.ID], t.ownerOfChange(w, *f))
		}
	}
}

// isCommitted reports whether a file's new version in HEAD has its work. After a pull with --autostash, it does not.
func (r *textReader) isCommitted(f checkpointstore.File, newBase string) bool {
	work := r.workOf(f)
	return work.lines == 0 || work.shareIn(r.workIn(r.blob(newBase), f)) > mostLeft
}

// ownersByContent lets a file keep its owner when it is moved or copied, or comes back from a stash or a checkpoint.
func (t *taker) ownersByContent(w *worktree) map[string]checkpointstore.Owner {
	owners := map[string]checkpointstore.Owner{}
	add := func(f checkpointstore.File) {
		if f.ID != "" && f.Size > 0 && f.Owner != checkpointstore.TheRun {
			owners[f.ID] = f.Owner
		}
	}
	for _, loss := range t.index.Losses {
		if loss.Commit == "" {
			files, _ := t.store.List(loss.List) // Without it, the file goes by its time.
			for _, f := range files {
				add(f)
			}
		}
	}
	for _, f := range w.filesBefore {
		add(f)
	}
	return owners
}

func (t *taker) ownerOfChange(w *worktree, f checkpointstore.File) checkpointstore.Owner {
	s, path, at := t.State(), w.Root+"/"+f.Path, time.UnixMilli(f.Changed)
	if len(t.index.Checkpoints) == 0 || at.Before(t.index.Checkpoints[0].Time) {
		// The conversation may have begun without reanchor.
		if _, isOwn := s.Work.Files[path]; isOwn || s.ReportsCalls() && s.Work.Calls.Overlap(at, at) {
			return checkpointstore.TheRun
		}
		return checkpointstore.BeforeTheRun
	}
	if changedByRun(s, path, f) {
		return checkpointstore.TheRun
	}
	return checkpointstore.SomeoneElse
}

// changedByRun reports whether a file got its content during one of the agent's calls.
func changedByRun(s *state.State, path string, f checkpointstore.File) bool {
	at := fsutil.Stat{Changed: time.UnixMilli(f.Changed).UnixNano()}.ChangedAt()
	isAtWork := func(call state.OpenCall) bool {
		return !call.Background && (!call.ReadOnly || call.IsCheck) && !call.Began.After(at.To)
	}
	_, isOwn := s.Work.Files[path]
	return s.InCall(at.From, at.To) || s.Work.CheckRuns.Overlap(at.From, at.To) || slices.ContainsFunc(s.Work.Open, isAtWork) ||
		isOwn && s.MayHaveWorked(at.From, at.To, nil)
}
