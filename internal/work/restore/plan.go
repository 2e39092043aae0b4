package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/checkpoint"
)

// Options say what to restore.
type Options struct {
	Checkpoint string
	Paths      []string
	Lost       bool   // only the files that vanished after the checkpoint
	Staged     bool   // the versions that only the index had
	Delete     bool   // also delete the files that are newer
	To         string // write the files under this directory
}

// The values of Change.Action.
const (
	Create  = "create"
	Replace = "replace"
	Delete  = "delete"
	Keep    = "keep" // the file is newer, and stays
	Skip    = "skip" // it cannot be restored
)

// Plan is what a restore would change, or has changed.
type Plan struct {
	Checkpoint int       `json:"checkpoint"`
	Time       time.Time `json:"time"`
	Changes    []Change  `json:"changes"`
	Notes      []string  `json:"notes,omitempty"`
	Done       bool      `json:"done"`
	// Undo is the checkpoint that has the files as they were before.
	Undo int `json:"undo,omitempty"`

	caller  Caller
	options Options
}

type Change struct {
	Path   string `json:"path"` // absolute
	Action string `json:"action"`
	Reason string `json:"reason,omitempty"` // for Skip
	Diff   string `json:"diff,omitempty"`

	checkpoint.Difference `json:"-"`
	source                *source
}

// source is a worktree of the checkpoint, and where its files go.
type source struct {
	checkpoint.Contents
	target   string
	isHidden func(path string) bool
}

// Plan compares the checkpoint with the disk. It changes nothing.
func (c Caller) Plan(ctx context.Context, options Options) (*Plan, error) {
	ctx, run := git.WithCache(ctx), c.Run.Checkpoints()
	index, err := run.Index()
	if err != nil {
		return nil, err
	}
	taken, err := c.find(index, options.Checkpoint)
	if err != nil {
		return nil, err
	}
	p := &Plan{Checkpoint: taken.Number, Time: taken.Time, Changes: []Change{}, caller: c, options: options}
	choice, err := p.choose(index, taken)
	if err != nil {
		return nil, err
	}
	for _, tree := range taken.Trees {
		if !choice.touches(tree.Root) {
			continue
		}
		contents, err := run.Read(ctx, tree)
		if err != nil {
			return nil, fmt.Errorf("cannot read checkpoint %d of %s: %w", taken.Number, tree.Root, err)
		}
		removed, err := contents.Repo.RemovedIgnoreFiles(ctx, tree.Root, contents.Committed)
		if err != nil {
			return nil, fmt.Errorf("cannot read the ignore files of checkpoint %d of %s: %w", taken.Number, tree.Root, err)
		}
		index.Excluded = append(index.Excluded, removed...)
		s := &source{Contents: contents, target: p.targetOf(taken, tree.Root), isHidden: run.SecretOrExcluded(index, tree.Root)}
		if err := p.addChanges(ctx, s, choice); err != nil {
			return nil, err
		}
	}
	return p, choice.checkAllMatched(taken.Number)
}

// choice is the files that the caller has asked for.
type choice struct {
	named   map[string]bool   // by absolute path; true once something has matched
	lost    map[string]string // the ID of each; nil unless only those are wanted
	typedAs map[string]string
}

func (p *Plan) choose(index checkpointstore.Index, taken checkpointstore.Checkpoint) (choice, error) {
	c := choice{named: map[string]bool{}, typedAs: map[string]string{}}
	for _, typed := range p.options.Paths {
		if typed == "" {
			return c, errors.New("a path is empty")
		}
		path := typed
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.caller.Dir, path)
		}
		path = asInCheckpoint(taken, filepath.Clean(path))
		c.named[path], c.typedAs[path] = false, typed
	}
	if !p.options.Lost {
		return c, nil
	}
	c.lost = map[string]string{}
	for _, loss := range index.Losses {
		if loss.Checkpoint != taken.Number || loss.Commit != "" && !loss.OffBranch {
			continue
		}
		files, err := p.caller.Run.Checkpoints().Store().List(loss.List)
		if err != nil {
			return c, err
		}
		for _, f := range files {
			c.lost[filepath.Join(loss.Root, f.Path)] = f.ID
		}
	}
	return c, nil
}

// asInCheckpoint resolves the links that lead to a worktree, and none inside it.
func asInCheckpoint(taken checkpointstore.Checkpoint, path string) string {
	for end := 1; end <= len(path); end++ {
		if end < len(path) && path[end] != '/' {
			continue
		}
		dir := fsutil.Resolve(path[:end])
		if slices.ContainsFunc(taken.Trees, func(t checkpointstore.Tree) bool { return fsutil.IsWithin(dir, t.Root) }) {
			return dir + path[end:]
		}
	}
	return fsutil.ResolveParent(path)
}

func (c choice) touches(root string) bool {
	for path := range c.named {
		if fsutil.IsWithin(path, root) || fsutil.IsWithin(root, path) {
			return true
		}
	}
	return len(c.named) == 0
}

func (c choice) includes(path string) bool {
	isNamed := len(c.named) == 0
	for dir := path; len(c.named) > 0 && dir != "/"; dir = filepath.Dir(dir) {
		if _, named := c.named[dir]; named {
			c.named[dir], isNamed = true, true
		}
	}
	_, isLost := c.lost[path]
	return isNamed && (c.lost == nil || isLost)
}

func (c choice) checkAllMatched(number int) error {
	for _, path := range slices.Sorted(maps.Keys(c.named)) {
		if !c.named[path] {
			return fmt.Errorf("checkpoint %d has no file at %s, so nothing was changed; ignored files are not saved, and paths are relative to the working directory",
				number, redact.Line(c.typedAs[path]))
		}
	}
	return nil
}

// targetOf puts another repository under its own name, beside the files of the first.
func (p *Plan) targetOf(taken checkpointstore.Checkpoint, root string) string {
	if p.options.To == "" {
		return root
	}
	below, isInside := fsutil.Below(taken.Trees[0].Root, root)
	if !isInside {
		below = filepath.Base(root)
	}
	return filepath.Join(fsutil.Resolve(p.options.To), below)
}

func (p *Plan) addChanges(ctx context.Context, s *source, choice choice) error {
	versions, err := p.versionsOf(ctx, s, choice)
	if err != nil {
		return err
	}
	differences := checkpoint.Differences(ctx, s.target, versions)
	var inGit []string
	for _, d := range differences {
		if d.Then.InGit {
			inGit = append(inGit, d.Then.Path)
		}
	}
	filtered, err := s.Repo.Filtered(ctx, inGit)
	if err != nil && s.IsRepo {
		return err
	}
	for _, d := range differences {
		change := Change{Path: filepath.Join(s.target, d.Then.Path), Difference: d, source: s}
		change.Action, change.Reason = p.actionFor(change, filtered[d.Then.Path])
		if change.Action != Keep || !p.caller.IsAgent || !p.caller.Run.IsPrivate(s.Root, d.Then.File) {
			p.Changes = append(p.Changes, change)
		}
	}
	hasStaged := func(v checkpoint.Version) bool { return v.Staged.ID != "" && v.Staged.ID != v.ID }
	if slices.ContainsFunc(versions, hasStaged) {
		p.Notes = append(p.Notes, "Some files also had another version staged; --staged restores those.")
	}
	if p.options.To == "" {
		p.Notes = append(p.Notes, notesOn(s, len(differences) > 0)...)
	}
	return nil
}

// versionsOf returns what the checkpoint has for each chosen path that may need a change.
func (p *Plan) versionsOf(ctx context.Context, s *source, choice choice) (versions []checkpoint.Version, err error) {
	paths, err := s.Candidates(ctx)
	if p.options.To != "" {
		paths = text.Map(s.Saved, func(f checkpointstore.File) string { return f.Path })
	}
	if len(choice.named) > 0 {
		paths = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(paths, maps.Keys(s.Committed)))))
	}
	stateDir := fsutil.Resolve(p.caller.Run.Run.Store().Dir)
	for _, path := range paths {
		if !choice.includes(filepath.Join(s.Root, path)) || fsutil.IsWithin(filepath.Join(s.Root, path), stateDir) {
			continue
		}
		version := s.Version(path)
		if staged := version.Staged; p.options.Staged || staged.ID != "" && staged.ID == choice.lost[filepath.Join(s.Root, path)] {
			version.Mode, version.Digest, version.Unsaved = staged.Mode, git.Digest{ID: staged.ID, Blob: staged.ID}, ""
		}
		isLeftOut := p.options.Staged || p.options.To != "" || s.CommitErr != nil && version.Owner == ""
		if !version.IsDeleted() || !isLeftOut {
			versions = append(versions, version)
		}
	}
	return versions, err
}

func (p *Plan) actionFor(c Change, isFiltered bool) (action, reason string) {
	then := c.Then
	isOlder := c.Now.ChangedAt().To.Before(p.Time)
	switch {
	case then.IsDeleted() && (!p.options.Delete || isOlder): // An older file was ignored then, or was not covered.
		return Keep, ""
	case p.caller.IsAgent && c.source.isHidden(then.Path):
		return Skip, "it is secret or excluded, so only the user can restore it"
	case then.IsDeleted():
		return Delete, ""
	case slices.ContainsFunc(strings.Split(then.Path, "/"), func(part string) bool { return strings.EqualFold(part, ".git") }):
		return Skip, "it is inside the .git directory"
	case then.Unsaved != "":
		return Skip, "it was not saved: " + checkpoint.Explain(then.Unsaved, p.caller.Run.Config.CheckpointLimits)
	case isFiltered:
		return Skip, fmt.Sprintf("a git filter converts it; use `git restore --source=%.12s`", c.source.Head)
	case c.Obstacle != "" && !p.options.Delete:
		return Skip, c.Obstacle + " is now a file or a link; move it away, or add --delete"
	case c.Now.Exists() && p.options.To != "":
		return Skip, "another file is there already"
	case c.Now.Exists() && !c.Now.HasContent() && !c.Now.Mode.IsDir():
		return Skip, "a special file is in its place"
	case c.Now.HasContent():
		return Replace, ""
	}
	return Create, ""
}

func notesOn(s *source, differs bool) (notes []string) {
	position := func(branch, commit string) string {
		return cmp.Or(text.Head(commit, 12), "no commit") + " (" + cmp.Or(branch, "detached") + ")"
	}
	then, now := position(s.Branch, s.Head), position(s.Dirty.Head.Branch, s.Dirty.Head.Commit)
	switch {
	case !s.IsRepo && differs:
		notes = append(notes, fmt.Sprintf("%s is no longer a worktree, so only its uncommitted files are restored. It was at %s.", s.Root, then))
	case s.IsRepo && then != now:
		notes = append(notes, fmt.Sprintf("HEAD has moved in %s, from %s to %s. A restore does not move it back.", s.Root, then, now))
	}
	if s.CommitErr != nil {
		notes = append(notes, s.CommitErr.Error())
	}
	return notes
}
