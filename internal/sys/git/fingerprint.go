package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"reanchor/internal/sys/git/risk"
)

// A dirty file larger than maxHashed is identified by its size and time, so committing it changes a Fingerprint.
const maxHashed = 16 << 20

// manyFiles is the number of dirty files from which reading them all each time would take much longer than git status.
const manyFiles = 500

// MaxMarked bounds the work on very many untracked files.
const MaxMarked = 5000

// HandoffPath is left out of a Fingerprint, so that writing a handoff does not make a passing check stale.
const HandoffPath = ".context/handoff.md"

// NoContent is the digest of a file that was deleted, and of a nested repository.
const NoContent = "gone"

// A Fingerprint changes when the content of the worktree does. Ignored files
// do not count, and staging, committing and touching change nothing.
type Fingerprint struct {
	All   string
	Code  string // all but the documents
	Head  Head
	Dirty map[string]string // a digest of each file that differs from HEAD; of the untracked ones, at least the newest MaxMarked
}

// Fingerprint digests the worktree, with the repositories inside it.
func (r Repo) Fingerprint(ctx context.Context) (Fingerprint, error) {
	ctx = WithCache(ctx)
	read := func() (Fingerprint, error) {
		var d fileSum
		if err := r.addFilesTo(ctx, "", &d); err != nil {
			return Fingerprint{}, err
		}
		return Fingerprint{fmt.Sprintf("%016x", d.all), fmt.Sprintf("%016x", d.code), d.head, d.dirty}, nil
	}
	return async(ctx, "scanning the worktree with git", func() (Fingerprint, error) { return cached(ctx, r.Root, read) })()
}

// fileSum adds up the hashes of files, so their order does not matter.
type fileSum struct {
	all, code uint64
	head      Head
	dirty     map[string]string
}

func (d *fileSum) add(path, content string) {
	if path == HandoffPath {
		delete(d.dirty, path)
		return
	}
	var room [256]byte
	hash := sha256.Sum256(append(append(append(room[:0], path...), 0), content...))
	term := binary.BigEndian.Uint64(hash[:])
	d.all += term
	if _, dirty := d.dirty[path]; dirty {
		d.dirty[path] = hex.EncodeToString(hash[4:8])
	}
	if !risk.IsDoc(path) {
		d.code += term
	}
}

func (r Repo) addFilesTo(ctx context.Context, prefix string, d *fileSum) error {
	awaitIndex := async(ctx, "git ls-files", func() (indexSum, error) { return r.knownIndexSum(ctx, prefix) })
	t, err := r.status(ctx)
	index, indexErr := awaitIndex()
	if indexErr == nil && index.entries == nil && !showsIndexEntries(t.entries) {
		index, indexErr = r.sumIndex(ctx, prefix)
	}
	if err := cmp.Or(err, indexErr); err != nil {
		return err
	}
	if prefix == "" {
		d.head, d.dirty = t.head, make(map[string]string, min(len(t.entries), MaxMarked))
	}
	entries := t.entries
	if len(entries) > manyFiles {
		entries, err = d.addUntracked(ctx, r.Hasher(ctx), prefix, entries)
		if err != nil {
			return err
		}
	}
	for _, e := range entries {
		d.dirty[prefix+e.Path] = NoContent // unless add replaces it
	}
	rest := d.addUnchanged(prefix, index, entries)
	return r.addFromDisk(ctx, t.git, prefix, worktreeBlobs(rest, entries), d)
}

// addUntracked adds the regular untracked files by their remembered digests, and returns the other entries.
func (d *fileSum) addUntracked(ctx context.Context, hasher *Hasher, prefix string, entries []statusEntry) (rest []statusEntry, err error) {
	dirty, err := hasher.repo.Dirty(ctx)
	if err != nil {
		return nil, err
	}
	digests, err := hasher.digestsWhere(ctx, dirty.Files, func(f *DirtyFile) bool {
		return f.Untracked && f.Base == "" && f.Mode.IsRegular() && f.Size <= maxHashed
	})
	if ctx.Err() != nil {
		return nil, contextError(ctx, "reading the worktree")
	}
	oldestMarked, next := dirty.OldestOfNewestUntracked(MaxMarked), 0
	for i := range entries { // Git sorts the untracked files in the same way.
		e := &entries[i]
		for !e.isTracked() && next < len(dirty.Files) && dirty.Files[next].Path < e.Path {
			next++
		}
		if e.isTracked() || next == len(dirty.Files) || dirty.Files[next].Path != e.Path || digests[next].Blob == "" {
			rest = append(rest, *e)
			continue
		}
		if dirty.Files[next].Changed >= oldestMarked {
			d.dirty[prefix+e.Path] = NoContent
		}
		d.add(prefix+e.Path, digests[next].Blob+modeSuffix(dirty.Files[next].Mode&0o100 != 0))
	}
	return rest, err
}

// Marks returns the digests that a Fingerprint has for some files, which must not be directories.
func (r Repo) Marks(ctx context.Context, paths []string) (map[string]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	return async(ctx, "git hash-object", func() (map[string]string, error) {
		ctx := WithCache(ctx)
		g, err := r.worktreeRunner(ctx)
		if err != nil {
			return nil, err
		}
		d, blobs := fileSum{dirty: map[string]string{}}, map[string]string{}
		for _, path := range paths {
			d.dirty[path], blobs[path] = NoContent, ""
		}
		return d.dirty, r.addFromDisk(ctx, g, "", blobs, &d)
	})()
}

// addFromDisk adds files whose blob IDs are given, or are "" if they must be computed.
func (r Repo) addFromDisk(ctx context.Context, g runner, prefix string, files map[string]string, d *fileSum) error {
	var unhashed, modes []string
	for path, blob := range files {
		if ctx.Err() != nil {
			return contextError(ctx, "reading the worktree")
		}
		name := filepath.Join(r.Root, path)
		info, err := os.Lstat(name)
		switch {
		case err != nil:
			if blob != "" { // outside a sparse checkout
				d.add(prefix+path, blob)
			}
		case info.IsDir():
			sub, err := r.openNested(path)
			if err == nil {
				err = sub.addFilesTo(ctx, prefix+path+"/", d)
			}
			if err != nil && !errors.Is(err, ErrNone) {
				return err
			}
		case info.Mode()&fs.ModeSymlink != 0:
			target, _ := os.Readlink(name)
			d.add(prefix+path, "link "+target)
		case !info.Mode().IsRegular(), info.Size() > maxHashed, blob == "" && unix.Access(name, unix.R_OK) != nil:
			d.add(prefix+path, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
		default:
			if blob == "" && info.Size() <= maxPlainText && g.filters.driverOf(path) == "" {
				blob = r.hashFormat(ctx).idOfPlainText(name)
			}
			if mode := modeSuffix(info.Mode()&0o100 != 0); blob == "" {
				unhashed, modes = append(unhashed, path), append(modes, mode)
			} else {
				d.add(prefix+path, blob+mode)
			}
		}
	}
	blobs, err := g.hashFiles(ctx, unhashed)
	filtered := g.filteredIDs(ctx, unhashed)
	for i, blob := range blobs {
		d.add(prefix+unhashed[i], cmp.Or(filtered[unhashed[i]], blob)+modes[i])
	}
	return err
}

// worktreeBlobs maps each path to its blob ID, or to "" if the file differs from the index.
func worktreeBlobs(index []indexEntry, entries []statusEntry) map[string]string {
	blobs := make(map[string]string, len(index))
	for _, file := range index {
		blobs[file.path] = file.blob
	}
	for _, e := range entries {
		if !e.unstaged {
			continue
		}
		if e.State == Deleted {
			delete(blobs, e.Path)
			continue
		}
		blobs[strings.TrimSuffix(e.Path, "/")] = ""
		if e.From != "" && !e.Staged {
			delete(blobs, e.From)
		}
	}
	return blobs
}

func modeSuffix(executable bool) string {
	if executable {
		return " executable"
	}
	return ""
}
