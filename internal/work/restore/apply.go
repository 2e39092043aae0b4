package restore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/work/checkpoint"
)

// Count returns how many changes have one of the actions.
func (p *Plan) Count(actions ...string) (count int) {
	for _, c := range p.Changes {
		if slices.Contains(actions, c.Action) {
			count++
		}
	}
	return count
}

// Err is not nil if some file cannot be restored.
func (p *Plan) Err() error {
	if skipped := p.Count(Skip); skipped > 0 {
		return fmt.Errorf("%s could not be restored", text.Count(skipped, "file"))
	}
	return nil
}

// Apply makes the changes. It skips a file that it cannot write, and one of whose present content there is no copy.
func (p *Plan) Apply(ctx context.Context) {
	p.Done = true
	if p.Count(Create, Replace, Delete) == 0 {
		return
	}
	if p.options.To == "" {
		p.keepPresentFiles(ctx)
	}
	for _, deletes := range []bool{true, false} { // A newer file may be in the way of an older one.
		for i := range p.Changes {
			c := &p.Changes[i]
			if c.Action == Keep || c.Action == Skip || deletes != (c.Action == Delete) {
				continue
			}
			if err := p.change(ctx, *c); err != nil {
				c.Action, c.Reason = Skip, err.Error()
			}
		}
	}
	// After an agent's restore the hook takes it, and tells the agent if it has replaced the person's work.
	if p.options.To == "" && !p.caller.IsAgent {
		_ = p.takeCheckpoint(ctx, checkpoint.AfterRestore, nil)
	}
}

func (p *Plan) takeCheckpoint(ctx context.Context, occasion string, also []string) error {
	run, s := p.caller.Run.Checkpoints(), p.caller.Run.State
	run.Config.Checkpoints = true // A later launch may have turned them off.
	for _, c := range p.Changes {
		if !slices.Contains(run.Roots, c.source.Root) {
			run.Roots = append(run.Roots, c.source.Root)
		}
	}
	isExpected := occasion == checkpoint.AfterRestore || !run.Run.Live(&s.Current)
	_, err := run.Take(ctx, checkpoint.Request{Occasion: occasion, Also: also, Keep: p.Checkpoint, Expected: isExpected, BetweenTurns: !s.InTurn})
	return err
}

// keepPresentFiles takes a checkpoint. A sandboxed agent cannot, but the hook before its command has taken one.
func (p *Plan) keepPresentFiles(ctx context.Context) {
	atRisk := map[*source][]*Change{}
	var paths []string
	for i := range p.Changes {
		if c := &p.Changes[i]; c.Action == Replace || c.Action == Delete {
			atRisk[c.source], paths = append(atRisk[c.source], c), append(paths, c.Path)
		}
	}
	run := p.caller.Run.Checkpoints()
	takeErr := p.takeCheckpoint(ctx, checkpoint.BeforeRestore, paths)
	index, _ := run.Index() // Without it, no file has a copy.
	p.Undo = index.Latest().Number
	reason := "its present content could not be saved first; move the file elsewhere"
	if takeErr != nil {
		reason += " (" + takeErr.Error() + ")"
	}
	for s, changes := range atRisk {
		tree := index.Latest().Tree(s.Root)
		saved, err := run.Read(ctx, tree)
		versions := make([]checkpoint.Version, len(changes))
		for i, c := range changes {
			versions[i] = saved.Version(c.Then.Path)
		}
		differs := map[string]bool{}
		for _, d := range checkpoint.Differences(ctx, s.Root, versions) {
			differs[d.Then.Path] = true
		}
		for i, c := range changes {
			if tree.Root == "" || err != nil || differs[c.Then.Path] || versions[i].Unsaved != "" {
				c.Action, c.Reason = Skip, reason
			}
		}
	}
}

func (p *Plan) change(ctx context.Context, c Change) error {
	target, mode := c.source.target, fs.FileMode(0o777)
	if p.options.To != "" {
		mode = 0o700 // The files are not masked.
	}
	if fsutil.Resolve(target) != target {
		return fmt.Errorf("a symbolic link now leads to %s", target)
	}
	if err := os.MkdirAll(target, mode); err != nil {
		return err
	}
	root, err := os.OpenRoot(target) // It refuses to follow a link that leads outside.
	if err != nil {
		return err
	}
	defer root.Close()
	name := c.Then.Path
	if fsutil.ResolveParent(c.Path) != c.Path {
		return errors.New("its directory has been replaced by a symbolic link")
	}
	if c.Action == Delete {
		err := root.Remove(name)
		for dir := filepath.Dir(name); err == nil && dir != "." && filepath.Join(target, dir) != p.caller.Dir && root.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
		return err
	}
	if now := fsutil.Lstat(c.Path); now.Mode.IsDir() && removeEmptyTree(root, name) != nil {
		return errors.New("a directory with other files is in its place; move it away, or add --delete")
	} else if c.Action == Create && now.HasContent() {
		return errors.New("it was created during the restore")
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return p.write(ctx, root, c)
}

func removeEmptyTree(root *os.Root, dir string) error {
	entries, _ := fs.ReadDir(root.FS(), dir) // Remove reports why it cannot be read.
	for _, entry := range entries {
		if entry.IsDir() {
			_ = removeEmptyTree(root, filepath.Join(dir, entry.Name()))
		}
	}
	return root.Remove(dir)
}

// write replaces the file whole, or not at all. That also replaces a link at its path, and does not follow it.
func (p *Plan) write(ctx context.Context, root *os.Root, c Change) error {
	store, temp := p.caller.Run.Checkpoints().Store(), filepath.Join(filepath.Dir(c.Then.Path), ".reanchor-"+rand.Text()+".tmp")
	defer root.Remove(temp) //nolint:errcheck // It is gone after the rename.
	if c.Then.Mode == fs.ModeSymlink {
		link := checkpointstore.LimitedText{Limit: maxDiffed}
		if err := copyVersion(ctx, store, c.source.Contents, c.Then, &link); err != nil {
			return err
		}
		if err := root.Symlink(link.String(), temp); err != nil {
			return err
		}
		return root.Rename(temp, c.Then.Path)
	}
	mode, isExact := modeFor(c)
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = copyVersion(ctx, store, c.source.Contents, c.Then, file)
	if err == nil && isExact {
		err = file.Chmod(mode)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return root.Rename(temp, c.Then.Path)
}

// modeFor returns a file's permissions. Git knows only whether a file is executable, so the rest come from the file that
// is there, or else from the umask.
func modeFor(c Change) (mode fs.FileMode, isExact bool) {
	isExecutable := c.Then.Mode&0o100 != 0
	switch {
	case !c.Then.InGit:
		return c.Then.Mode.Perm(), true
	case !c.Now.HasContent() || c.Now.IsLink():
		return c.Then.Mode | 0o022, false
	case isExecutable:
		return c.Now.Mode | 0o100 | c.Now.Mode&0o044>>2, true
	}
	return c.Now.Mode &^ 0o111, true
}

func copyVersion(ctx context.Context, store checkpointstore.Store, from checkpoint.Contents, v checkpoint.Version, to io.Writer) error {
	if !v.InGit {
		return store.Copy(to, v.ID)
	}
	if v.Mode != fs.ModeSymlink {
		return from.Repo.CheckOut(ctx, v.ID, v.Path, to)
	}
	found := errors.New("git lacks the link's target")
	err := from.Repo.ReadBlobs(ctx, []string{v.ID}, func(_ string, _ int64, target io.Reader) error {
		_, found = io.Copy(to, target)
		return found
	})
	return cmp.Or(err, found)
}
