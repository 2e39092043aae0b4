package git

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/self"
)

// indexSum is what a Fingerprint needs of the index. It is stored for as long as the index is the same file, because
// listing a large index takes a quarter as long as git status.
type indexSum struct {
	Index fsutil.Stat
	Build string
	// All and Code are as in a fileSum of the regular files.
	All, Code uint64
	// Others has the links and submodules: the path, which may not be UTF-8, and the blob.
	Others [][2][]byte
	// entries is nil in a sum that was stored.
	entries []indexEntry
}

// knownIndexSum is sumIndex, but uses and updates the stored sum.
func (r Repo) knownIndexSum(ctx context.Context, prefix string) (indexSum, error) {
	settings, err := r.settings(ctx)
	if err != nil || r.CacheDir == "" || prefix != "" || settings.isOff("core.fileMode") {
		return r.sumIndex(ctx, prefix)
	}
	var known indexSum
	path, index := r.digestFile()+".index", fsutil.Lstat(filepath.Join(r.GitDir, "index"))
	data, _ := os.ReadFile(path) // A missing or torn file does not decode.
	if json.Unmarshal(data, &known) == nil && known.Index == index && known.Build == self.Build() {
		return known, nil
	}
	sum, err := r.sumIndex(ctx, prefix)
	sum.Index, sum.Build = index, self.Build()
	if err == nil && ctx.Err() == nil && len(sum.entries) > manyFiles && os.MkdirAll(r.CacheDir, 0o700) == nil {
		data, _ = json.Marshal(sum)         // No field can fail.
		_ = os.WriteFile(path, data, 0o600) // It is only a cache.
	}
	return sum, err
}

func (r Repo) sumIndex(ctx context.Context, prefix string) (sum indexSum, err error) {
	sum.entries, err = r.statIndex(ctx)
	var regular fileSum
	for _, file := range sum.entries {
		if file.regular {
			regular.addEntry(prefix, file)
		} else {
			sum.Others = append(sum.Others, [2][]byte{[]byte(file.path), []byte(file.blob)})
		}
	}
	sum.All, sum.Code = regular.all, regular.code
	return sum, err
}

func (d *fileSum) addEntry(prefix string, file indexEntry) {
	d.add(prefix+file.path, file.blob+modeSuffix(file.executable))
}

// statIndex reads the index. Where git ignores the files' modes, it takes those from the disk. It runs in parallel
// with git status.
func (r Repo) statIndex(ctx context.Context) ([]indexEntry, error) {
	index, err := r.runner().readIndex(ctx)
	if err != nil {
		return nil, err
	}
	if settings, err := r.settings(ctx); err != nil || !settings.isOff("core.fileMode") {
		return index, err
	}
	root, err := os.Open(r.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var stat unix.Stat_t
	for i, fd := 0, int(root.Fd()); i < len(index) && ctx.Err() == nil; i++ {
		if file := &index[i]; unix.Fstatat(fd, file.path, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
			file.regular = stat.Mode&unix.S_IFMT == unix.S_IFREG
			file.executable = stat.Mode&0o100 != 0
		}
	}
	return index, nil
}

// showsIndexEntries reports whether git status gives the index entry of each path that it names. It does not for a
// conflict, the source of a rename, or a file that is only intended to be added.
func showsIndexEntries(entries []statusEntry) bool {
	return !slices.ContainsFunc(entries, func(e statusEntry) bool {
		return e.State == Conflicted || e.From != "" || e.State == Added && !e.Staged
	})
}

// regularAmong returns the index entries of the regular files that git status names. A stored sum has none, so they
// are then taken from the status itself.
func (s indexSum) regularAmong(entries []statusEntry) (files []indexEntry) {
	if s.entries == nil {
		for _, e := range entries {
			if blob := e.indexBlob; blob.ID != "" && blob.Mode.IsRegular() {
				files = append(files, indexEntry{path: e.Path, blob: blob.ID, executable: blob.Mode&0o100 != 0})
			}
		}
		return files
	}
	named := map[string]bool{}
	for _, e := range entries {
		named[e.Path], named[e.From] = true, true
	}
	for _, file := range s.entries {
		if file.regular && named[file.path] {
			files = append(files, file)
		}
	}
	return files
}

// addUnchanged adds the regular files that status does not list, which is nearly all, and returns the rest of the index.
func (d *fileSum) addUnchanged(prefix string, index indexSum, entries []statusEntry) (rest []indexEntry) {
	var changed fileSum
	rest = index.regularAmong(entries)
	for _, file := range rest {
		changed.addEntry(prefix, file)
	}
	d.all += index.All - changed.all
	d.code += index.Code - changed.code
	for _, other := range index.Others {
		rest = append(rest, indexEntry{path: string(other[0]), blob: string(other[1])})
	}
	return rest
}
