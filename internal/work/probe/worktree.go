package probe

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git"
	"reanchor/internal/text/textfile"
	"reanchor/internal/work/check"
	"reanchor/protocol"
)

// How many dirty files the journal keeps: of the run's start, and of each turn.
const (
	maxDirtyBefore = 20_000
	maxDirtyInTurn = 300
)

// Worktree describes the worktree that dir is in. It is empty if there is none, or it cannot be read.
func Worktree(ctx context.Context, dir string) state.Tree {
	found, err := git.Find(dir)
	if err != nil {
		return state.Tree{}
	}
	return describeTree(ctx, found, maxDirtyInTurn, "")
}

// describeTree leaves the file except out of the dirty ones.
func describeTree(ctx context.Context, r git.Repo, maxDirty int, except string) state.Tree {
	fingerprint, err := r.Fingerprint(ctx)
	if err != nil {
		return state.Tree{}
	}
	tree := state.Tree{
		Repository: protocol.Repository{Root: r.Root, Branch: fingerprint.Head.Branch, Head: fingerprint.Head.Commit},
		Digest:     fingerprint.All + "/" + fingerprint.Code,
	}
	for _, path := range slices.Sorted(maps.Keys(fingerprint.Dirty)) {
		if len(tree.Dirty) < maxDirty && filepath.Join(r.Root, path) != except {
			tree.Dirty, tree.Marks = append(tree.Dirty, path), append(tree.Marks, fingerprint.Dirty[path])
		}
	}
	return tree
}

// WithTree is the event with the tree in it.
func WithTree(e protocol.Event, tree state.Tree) protocol.Event {
	if tree.Root != "" {
		e.Repository, e.Digest = &tree.Repository, tree.Digest
	}
	return e
}

// Baseline describes the repository that dir is in, unless it is among the known roots or cannot
// be read. edited is a file in it that the run has changed already, if any.
func Baseline(ctx context.Context, dir string, known []string, edited string, settings func() config.Config) (event protocol.Event, isNew bool) {
	found, err := git.Find(dir)
	if err != nil || slices.Contains(known, found.Root) {
		return event, false
	}
	resolved, _ := filepath.EvalSymlinks(edited)
	tree := describeTree(ctx, found, maxDirtyBefore, resolved)
	if edited != "" {
		tree.Digest = ""
	} else if c := settings(); len(tree.Dirty) > 0 {
		tree.Known = check.Known(ctx, found, c.Check, c.Paths(found.Root))
	}
	return WithTree(protocol.Event{Kind: protocol.RepositoryFound}, tree), tree.Root != ""
}

// Locate is where dir is now. It is empty if dir is gone.
func Locate(ctx context.Context, dir string) state.Location {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return state.Location{}
	}
	location := state.Location{Dir: resolved}
	if found, err := git.Find(resolved); err == nil {
		head, _ := found.Head(ctx) // A HEAD that cannot be read is not the recorded branch.
		location.Root, location.Branch = found.Root, head.Branch
	}
	return location
}

const maxDocumentBytes = 8 << 20

// FileDigest stands for a document's content.
func FileDigest(path string) (string, error) {
	data, err := textfile.ReadBytes(path, maxDocumentBytes)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x.%x", len(data), crc32.ChecksumIEEE(data)), nil
}

// Document is a document or skill that the agent has read.
type Document struct {
	state.Document
	// Change is "changed" or "deleted" if the file is no longer what the agent read.
	Change string `json:"change,omitempty"`
}

// Documents compares each document that the agent has read with the file on disk.
func (r Run) Documents() (documents []Document) {
	for _, read := range r.State.Documents {
		document := Document{Document: read}
		digest, err := FileDigest(read.Path)
		switch {
		case read.Digest == "":
		case errors.Is(err, fs.ErrNotExist):
			document.Change = "deleted"
		case digest != read.Digest:
			document.Change = "changed"
		}
		documents = append(documents, document)
	}
	return documents
}
