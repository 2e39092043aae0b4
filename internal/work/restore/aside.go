package restore

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
)

// Aside is what PutAside has done.
type Aside struct {
	// Checkpoint has the Files as the agent left them. Their paths are absolute.
	Checkpoint int
	Files      []string
}

// PutAside saves the uncommitted changes that the agent has made since a time, and takes them out of the files and the
// index. Commits, earlier work, other people's changes and the checklist stay. If a file cannot be saved, all stay.
func PutAside(ctx context.Context, run probe.Run, since time.Time) (aside Aside, err error) {
	p := &Plan{Time: since, caller: Caller{Run: run, Dir: run.Dir}, options: Options{Delete: true}}
	roots := []string{checkpoint.RootOf(run.Dir)}
	for _, work := range run.Elsewhere(ctx, since) {
		roots = append(roots, work.Root)
	}
	toUnstage := map[git.Repo][]string{}
	for _, root := range roots {
		repo, err := git.At(root)
		if err != nil {
			return Aside{}, err
		}
		toUnstage[repo], err = p.addUndoing(git.WithCache(ctx), repo)
		if err != nil {
			return Aside{}, fmt.Errorf("%s: %w", root, err)
		}
	}
	if len(p.Changes) > 0 {
		p.keepPresentFiles(ctx)
	}
	if err := p.firstSkipped(); err != nil {
		return Aside{}, err
	}
	for repo, paths := range toUnstage {
		if err := repo.Unstage(ctx, paths); err != nil {
			return Aside{}, err
		}
	}
	p.Apply(ctx)
	aside.Checkpoint = p.Undo
	for _, c := range p.Changes {
		if c.Action != Keep {
			aside.Files = append(aside.Files, c.Path)
		}
	}
	if err := p.firstSkipped(); err != nil {
		return Aside{}, fmt.Errorf("%w; checkpoint %d has all of them", err, p.Undo)
	}
	return aside, nil
}

func (p *Plan) firstSkipped() error {
	if i := slices.IndexFunc(p.Changes, func(c Change) bool { return c.Action == Skip }); i >= 0 {
		return errors.New(p.Changes[i].Path + ": " + p.Changes[i].Reason)
	}
	return nil
}

// addUndoing plans to undo the agent's uncommitted changes in one worktree, and returns the paths that it may have staged.
func (p *Plan) addUndoing(ctx context.Context, repo git.Repo) (toUnstage []string, err error) {
	if operation := repo.Operation(); operation != "" {
		return nil, fmt.Errorf("a %s is in progress", operation)
	}
	run, checklist := p.caller.Run.Checkpoints(), fsutil.Resolve(p.caller.Run.Config.Tasks)
	isChosen := func(path string) bool { return filepath.Join(repo.Root, path) != checklist }
	changes, err := run.ChangesSince(ctx, repo.Root, p.Time, checkpoint.InCall, isChosen)
	head, headErr := repo.Head(ctx)
	if err := errors.Join(err, headErr); err != nil {
		return nil, err
	}
	type origin struct{ head, list string }
	named := map[origin]map[string]bool{}
	for _, c := range changes {
		if c.Author != checkpoint.InCall {
			continue
		}
		from := origin{c.Before.Head, c.Before.List}
		if c.InHead {
			from = origin{head: head.Commit}
		}
		if named[from] == nil {
			named[from] = map[string]bool{}
		}
		named[from][filepath.Join(repo.Root, c.Path)] = false
	}
	for from, files := range named {
		contents, err := run.Read(ctx, checkpointstore.Tree{Root: repo.Root, CommonDir: repo.CommonDir, Head: from.head, List: from.list})
		if err == nil {
			err = p.addChanges(ctx, &source{Contents: contents, target: repo.Root}, choice{named: files})
		}
		if err != nil {
			return nil, err
		}
		for file := range files {
			path, _ := fsutil.Below(repo.Root, file)
			now, _ := contents.Dirty.Find(path)
			if then := contents.Version(path); now.Staged.ID == "" || now.Staged.ID != then.Blob && now.Staged.ID != then.Staged.ID {
				toUnstage = append(toUnstage, path)
			}
		}
	}
	return toUnstage, nil
}
