package git

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/redact"
)

// PathsIn returns the matcher for the files under root that must not be shown, with those that a filter may encrypt.
func PathsIn(root string, exclude, include []string) redact.Paths {
	repo, err := open(root)
	if err != nil {
		repo = Repo{Root: root} // The directory may still hold repositories.
	}
	return redact.NewPaths(root, exclude, include).Hiding(repo.Attributes().MayEncrypt)
}

// RemovedIgnoreFiles returns the patterns, as from the root, of the agents' ignore files that are among some blobs and
// no longer in the worktree at root. A command that removes a directory also removes the file that excludes its contents.
func (r Repo) RemovedIgnoreFiles(ctx context.Context, root string, blobs map[string]Blob) (lists [][]string, err error) {
	dirsOf := map[string][]string{}
	for file, blob := range blobs {
		if redact.IsIgnoreFile(file) && !fsutil.Exists(filepath.Join(root, file)) {
			dirsOf[blob.ID] = append(dirsOf[blob.ID], path.Dir(file))
		}
	}
	err = r.ReadBlobs(ctx, slices.Sorted(maps.Keys(dirsOf)), func(id string, _ int64, content io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(content, redact.MaxIgnoreFile+1))
		for _, dir := range dirsOf[id] {
			lists = append(lists, redact.PatternsIn(dir, data))
		}
		return err
	})
	return lists, err
}

// ownPaths returns what a repository hides beyond the rules of the outermost worktree. Its paths are from its own root.
func (t repoStatus) ownPaths(ctx context.Context) (own redact.Paths, err error) {
	own = redact.NewPaths("", nil, []string{"*"}).Hiding(t.attributes.MayEncrypt) // The caller applies the built-in list.
	removed := map[string]Blob{}
	for _, e := range t.entries {
		if e.headBlob != "" && (e.State == Deleted || e.From != "") {
			removed[cmp.Or(e.From, e.Path)] = Blob{ID: e.headBlob}
		}
	}
	lists, err := Repo{Root: t.git.root}.RemovedIgnoreFiles(ctx, t.git.root, removed)
	for _, lines := range lists {
		own = own.Excluding(lines)
	}
	return own, err
}
