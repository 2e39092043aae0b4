package git

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Head is what the worktree has checked out.
type Head struct {
	Branch string `json:"branch"` // empty when detached
	Commit string `json:"commit"` // empty before the first commit
}

// Head starts git only where the plain files do not tell: an unborn branch, reftable, SHA-256.
func (r Repo) Head(ctx context.Context) (Head, error) {
	return async(ctx, "reading HEAD", func() (Head, error) {
		if head, ok := r.headFromFiles(); ok {
			return head, nil
		}
		return r.runner().head(ctx)
	})()
}

func (r Repo) headFromFiles() (Head, bool) {
	data, err := readRegular(filepath.Join(r.GitDir, "HEAD"), maxMetadata)
	if err != nil {
		return Head{}, false
	}
	head := Head{Commit: strings.TrimSpace(string(data))}
	if ref := plumbing.NewReferenceFromStrings("HEAD", head.Commit); ref.Type() == plumbing.SymbolicReference {
		branch := ref.Target()
		if !branch.IsBranch() || branch.Validate() != nil {
			return Head{}, false
		}
		head = Head{Branch: strings.TrimPrefix(branch.String(), "refs/heads/"), Commit: r.readRef(branch.String())}
	}
	return head, plumbing.IsHash(head.Commit)
}

// readRef returns what a loose or packed ref holds, or nothing.
func (r Repo) readRef(name string) string {
	loose, err := readRegular(filepath.Join(r.CommonDir, name), maxMetadata)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(loose))
	}
	packed, _ := readRegular(filepath.Join(r.CommonDir, "packed-refs"), maxMetadata)
	before, _, found := strings.Cut(string(packed), " "+name+"\n")
	if !found {
		return ""
	}
	return before[strings.LastIndexByte(before, '\n')+1:]
}

func (g runner) head(ctx context.Context) (Head, error) {
	branch, err := g.output(ctx, "symbolic-ref", "-q", "HEAD")
	if err != nil && !foundNothing(err) {
		return Head{}, err
	}
	commit, err := g.output(ctx, "rev-parse", "-q", "--verify", "HEAD")
	if err != nil && !foundNothing(err) {
		return Head{}, err
	}
	return Head{strings.TrimPrefix(strings.TrimSpace(branch), "refs/heads/"), strings.TrimSpace(commit)}, nil
}
