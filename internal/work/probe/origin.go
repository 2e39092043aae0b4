package probe

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// Origin says who changed a file that differs from HEAD. The run's own changes have the empty Origin, and so have
// those of tracked files that may be its own.
type Origin string

const (
	Own           Origin = ""
	OwnThenOthers Origin = "run_then_someone_else"
	Others        Origin = "someone_else"
	Earlier       Origin = "before_the_run"
	// Untouched is an untracked file that the run is not known to have touched. The model is told nothing about it.
	Untouched Origin = "untouched"
)

// IsOwn reports whether the run may have changed the file.
func (o Origin) IsOwn() bool { return o == Own || o == OwnThenOthers }

// rank orders the files of a snapshot.
func (o Origin) rank() int {
	return slices.Index([]Origin{Own, OwnThenOthers, Others, Earlier, Untouched}, o)
}

// fileHistory is what is known about one changed file.
type fileHistory struct {
	untracked bool
	// onlyNamed is set if git is told not to list untracked files, as in a home directory, where other programs write
	// all the time.
	onlyNamed bool
	// known is set if a call named the file for writing, or it was found to be the run's at an earlier stop or brief.
	known     bool
	inCall    bool // it was last changed during a call
	asBefore  bool // it is as it was when the run found the repository
	adopted   bool // known or inCall is from before that
	asAtTurn  bool // a call wrote it, but it is as it was when that turn began
	whileIdle bool // it was last written while nothing of the agent's was running, and not with the run's own content
}

func (h fileHistory) origin() Origin {
	earlier := h.asBefore && !h.adopted
	switch {
	case h.untracked && earlier:
		return Untouched
	case earlier:
		return Earlier
	case h.known && h.whileIdle:
		return OwnThenOthers
	case h.known:
		return Own
	case h.untracked && (!h.inCall || h.onlyNamed || h.asAtTurn):
		return Untouched
	case h.whileIdle:
		return Others
	}
	return Own
}

// Origins holds the origin of each file of one worktree that differs from HEAD.
type Origins struct {
	Of map[string]Origin
	// found has the files that are the run's by the time of their last change, or by name.
	found    []string
	restored protocol.Repository
}

// Hides reports whether the model must not be told of a file.
func (o Origins) Hides(path string) bool { return o.Of[path] == Untouched }

// maxRecorded is how many of the run's files one event adds to the journal.
const maxRecorded = state.MaxOwnFiles / 4

// Events records the run's files, which stay known as its own whatever happens to them later. marks has the digests of
// their contents, and may be nil.
func (o Origins) Events(s *state.State, marks map[string]string) (events []protocol.Event) {
	changed := protocol.Repository{Root: o.restored.Root}
	for _, path := range o.found[:min(len(o.found), maxRecorded)] {
		file, known := s.Work.Files[filepath.Join(changed.Root, path)]
		if !known || marks[path] != "" && marks[path] != file.Mark {
			changed.Dirty, changed.Marks = append(changed.Dirty, path), append(changed.Marks, marks[path])
		}
	}
	if len(changed.Dirty) > 0 {
		events = append(events, event.FilesChanged(changed, ""))
	}
	if len(o.restored.Dirty) > 0 {
		events = append(events, event.FilesChanged(o.restored, protocol.Restored))
	}
	return events
}

// Origins finds out who changed the files of the worktree that the agent works in. It is empty if that cannot be read.
func (r Run) Origins(ctx context.Context) Origins {
	repo, err := git.Find(r.Dir)
	if err != nil {
		return Origins{}
	}
	ctx = git.WithCache(ctx)
	tree, err := repo.Worktree(ctx)
	if err != nil {
		return Origins{}
	}
	return r.OriginsOf(ctx, repo, tree.Files)
}

// OriginsOf is like Origins, for files that are already listed.
func (r Run) OriginsOf(ctx context.Context, repo git.Repo, files []git.File) Origins {
	t := newTracer(r, repo)
	onlyNamed := repo.HidesUntracked(ctx)
	origins := Origins{Of: make(map[string]Origin, len(files)), restored: protocol.Repository{Root: repo.Root}}
	if len(files) > manyFiles {
		files = t.withoutOldUntracked(ctx, repo, files, origins.Of)
	}
	traces := make([]trace, len(files))
	var unsure []string
	for i, f := range files {
		traces[i] = t.trace(f, onlyNamed)
		if traces[i].needsContent() {
			unsure = append(unsure, f.Path)
		}
	}
	marks, err := repo.Marks(ctx, unsure)
	for i, f := range files {
		h := traces[i].withContent(marks[f.Path], err == nil)
		origin := h.origin()
		if f.State == git.Conflicted { // Whoever caused it, it stands in the agent's way.
			origin = Own
		}
		origins.Of[f.Path] = origin
		if origin == Own && (h.known || h.inCall) && t.hasBaseline {
			origins.found = append(origins.found, f.Path)
		}
		if mark := marks[f.Path]; h.asAtTurn && !h.asBefore && mark != r.State.Work.Restored[filepath.Join(repo.Root, f.Path)] {
			origins.restored.Dirty, origins.restored.Marks = append(origins.restored.Dirty, f.Path), append(origins.restored.Marks, mark)
		}
	}
	return origins
}

// trace is a file's history as far as its times show it, with the digests of the contents that it has had.
type trace struct {
	fileHistory
	beforeMark, turnMark, ownMark string
}

func (t trace) needsContent() bool { return t.beforeMark+t.turnMark+t.ownMark != "" }

// withContent corrects the history of a file that was written again unchanged, as by `git stash` and `git stash pop`.
// If the content could not be read, it shows no untracked file and blames nobody.
func (t trace) withContent(mark string, isKnown bool) fileHistory {
	h := t.fileHistory
	same := func(earlier string, inDoubt bool) bool {
		return earlier != "" && (isKnown && mark == earlier || !isKnown && inDoubt)
	}
	h.asBefore = h.asBefore || same(t.beforeMark, h.untracked)
	h.asAtTurn = same(t.turnMark, true)
	h.whileIdle = h.whileIdle && !same(t.ownMark, true)
	return h
}

// tracer compares the files of one repository with the journal.
type tracer struct {
	*state.State
	root         string
	hasBaseline  bool
	foundAt      time.Time
	before, turn map[string]string // the marks of the files that were dirty then
	wasIdle      func(path string) bool
}

func newTracer(r Run, repo git.Repo) tracer {
	before := r.State.Repository(repo.Root)
	t := tracer{State: r.State, root: repo.Root, hasBaseline: before.Root != "", foundAt: before.Time, before: before.MarkOf(), wasIdle: r.idleTest()}
	if r.State.Turn.Start.Root == repo.Root {
		t.turn = r.State.Turn.Start.MarkOf()
	}
	return t
}

func (t tracer) trace(f git.File, onlyNamed bool) (found trace) {
	path := filepath.Join(t.root, f.Path)
	own, known := t.Work.Files[path]
	found.fileHistory = fileHistory{untracked: f.State == git.Untracked, onlyNamed: onlyNamed, known: known}
	if !t.hasBaseline { // Nothing is known of the past, so the work is whatever git would list.
		found.inCall = true
		return found
	}
	mark, wasDirty := t.before[f.Path]
	stat := fsutil.Lstat(path)
	changed := stat.ChangedAt()
	if !stat.Exists() || f.State == git.Submodule || strings.HasSuffix(f.Path, "/") {
		// A deleted file has no times, and those of a nested repository say little about what is in it.
		found.asBefore = wasDirty && mark == git.NoContent
		found.adopted = known && own.First < t.foundAt.UnixMilli()
		found.inCall = stat.Exists() && t.InCall(changed.From, changed.To)
		return found
	}
	isOld := changed.To.Before(t.foundAt)
	found.known = known || !wasDirty && t.inOwnDirectory(path)
	found.inCall = t.InCall(changed.From, changed.To) || !wasDirty && t.Work.CheckRuns.Overlap(changed.From, changed.To)
	found.adopted = known && own.First < t.foundAt.UnixMilli() || isOld && t.Work.Calls.Overlap(changed.From, changed.To) && t.ReportsCalls()
	// An old file that the baseline lacks was ignored then, or the baseline was full.
	found.asBefore = isOld && (wasDirty || !found.known && (found.untracked || len(t.before) >= maxDirtyBefore))
	if isOld {
		return found
	}
	found.beforeMark = mark
	if found.untracked && !found.known {
		if !found.inCall || onlyNamed {
			return trace{fileHistory: found.fileHistory} // No content would make it the run's.
		}
		found.turnMark = t.Work.Restored[path]
		if changed.From.After(t.Turn.Start.Time) {
			found.turnMark = cmp.Or(t.turn[f.Path], found.turnMark)
		}
		return found
	}
	found.whileIdle = t.wasIdle(path)
	if found.whileIdle {
		found.ownMark = own.Mark
	}
	return found
}

// manyFiles is the number from which it pays to sort out the plain cases first.
const manyFiles = 500

// withoutOldUntracked marks as Untouched the untracked files that are older than all that the run has done, and returns the rest.
func (t tracer) withoutOldUntracked(ctx context.Context, repo git.Repo, files []git.File, origins map[string]Origin) (rest []git.File) {
	dirty, _ := repo.Dirty(ctx) // After an error, every file is traced.
	earliest, own := t.foundAt, map[string]bool{}
	if len(t.Work.Calls) > 0 && t.Work.Calls[0][0] < earliest.UnixMilli() {
		earliest = time.UnixMilli(t.Work.Calls[0][0])
	}
	for path := range t.Work.Files {
		if relative, isHere := fsutil.Below(t.root, path); isHere {
			own[relative] = true
		}
	}
	find := dirty.Finder()
	for _, f := range files {
		file, _ := find(f.Path)
		if f.State == git.Untracked && file.HasContent() && file.ChangedAt().To.Before(earliest) && !own[f.Path] {
			origins[f.Path] = Untouched
		} else {
			rest = append(rest, f)
		}
	}
	return rest
}

// inOwnDirectory reports whether a call named a directory above the file. Moving one leaves its files' times unchanged.
func (t tracer) inOwnDirectory(path string) bool {
	for dir := filepath.Dir(path); len(dir) > len(t.root); dir = filepath.Dir(dir) {
		own, named := t.Work.Files[dir]
		if !named {
			continue
		}
		// What has changed since came with no call, and is judged by its own times.
		if stat := fsutil.Lstat(path); stat.Exists() && stat.ChangedAt().From.UnixMilli() <= own.First && !t.hadFilesIn(dir) {
			return true
		}
	}
	return false
}

// hadFilesIn reports whether a directory may have held dirty files before the run. A call that names it has then only moved or
// copied something into it.
func (t tracer) hadFilesIn(dir string) bool {
	prefix, dirty := dir[len(t.root)+1:]+"/", t.Repository(t.root).Dirty
	i, _ := slices.BinarySearch(dirty, prefix)
	return len(dirty) >= maxDirtyBefore || i < len(dirty) && strings.HasPrefix(dirty[i], prefix)
}

// idleTest returns a function that reports whether a file was certainly last written during the run by someone else.
// Both of its times must say so: a program can set one, and a change of permissions moves the other.
func (r Run) idleTest() func(path string) bool {
	s := r.State
	live := sync.OnceValues(func() ([]protocol.Process, error) { return procs.Tree(Scope(&s.Current)) })
	hooks := sync.OnceValue(r.userHooks)
	isIdle := func(at fsutil.Stamp) bool {
		if at.From.Before(s.Began) || at.From.After(time.Now()) || s.MayHaveWorked(at.From, at.To, nil) {
			return false
		}
		if s.Work.AfterCalls.Overlap(at.From, at.To) && hooks().AroundCalls || s.Work.AtStops.Overlap(at.From, at.To) && hooks().AtStop {
			return false
		}
		processes, err := live()
		return err == nil && !s.MayHaveWorked(at.From, at.To, processes)
	}
	return func(path string) bool {
		stat := fsutil.Lstat(path)
		return stat.Exists() && isIdle(stat.ChangedAt()) && isIdle(stat.ModifiedAt())
	}
}

func (r Run) userHooks() agent.UserHooks {
	adapter, _ := registry.Find(r.State.Agent)
	reporter, ok := adapter.(agent.CallReporter)
	if command := r.State.Latest.Command; ok {
		return reporter.UserHooks(agent.Setup{Args: command[min(1, len(command)):], Env: os.Environ(), Dir: r.Dir})
	}
	return agent.UserHooks{AroundCalls: true, AtStop: true}
}
