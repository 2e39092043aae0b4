package git

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"reanchor/internal/sys/fsutil"
)

// maxUnwatched is far above the few local settings that people hide from git in this way.
const maxUnwatched = 200

// unwatchedCache holds for as long as the index is the same file.
type unwatchedCache struct {
	Index fsutil.Stat
	Files []DirtyFile
}

// HiddenChanges returns the changed files that git status leaves out, because they are marked assume-unchanged or skip-worktree.
func (r Repo) HiddenChanges(ctx context.Context) (changed []DirtyFile, err error) {
	files, err := r.unwatched(ctx)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	fsutil.LstatEach(r.Root, len(files), func(i int) (string, *fsutil.Stat) { return files[i].Path, &files[i].Stat })
	digests, err := r.Hasher(ctx).Digests(ctx, files)
	for i, digest := range digests {
		if digest.ID != "" && digest.Blob != files[i].Base {
			changed = append(changed, files[i])
		}
	}
	return changed, err
}

func (r Repo) unwatched(ctx context.Context) ([]DirtyFile, error) {
	var known unwatchedCache
	path, index := r.digestFile()+".unwatched", fsutil.Lstat(filepath.Join(r.GitDir, "index"))
	if data, err := os.ReadFile(path); r.CacheDir != "" && err == nil && json.Unmarshal(data, &known) == nil && known.Index == index {
		return known.Files, nil
	}
	out, err := r.runner().output(ctx, "ls-files", "-v", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	known = unwatchedCache{Index: index}
	for record := range strings.SplitSeq(out, "\x00") { // TAG MODE BLOB STAGE, a tab, and the path
		if record == "" || record[0] == 'H' || record[0] == 'M' || len(known.Files) == maxUnwatched {
			continue
		}
		meta, file, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(meta); len(fields) == 4 && fsutil.Exists(filepath.Join(r.Root, file)) { // A sparse checkout lacks most.
			known.Files = append(known.Files, DirtyFile{Path: file, Base: fields[2]})
		}
	}
	if data, err := json.Marshal(known); err == nil && r.CacheDir != "" && os.MkdirAll(r.CacheDir, 0o700) == nil {
		_ = renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(r.CacheDir)) // It is only a cache.
	}
	return known.Files, nil
}
