package checkpointstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"reanchor/internal/sys/fsutil"
)

// Sweep removes what none of the indexes refers to, and returns the space that this frees. It removes nothing if one of
// them cannot be read. indexFiles is called again once no writer is open.
func (s Store) Sweep(indexFiles func() ([]string, error), dryRun bool) (freed int64, err error) {
	if !fsutil.Exists(s.Dir) {
		return 0, nil
	}
	// Most of the reading is done before the lock is taken, so that no agent waits for it.
	used := map[string]bool{}
	_ = s.markAll(indexFiles, used) // A run that is being changed may give an error that is gone below.
	sizes := s.diskSizes()
	unlock, err := fsutil.Lock(s.lockFile(), lockWait)
	if err != nil {
		return 0, err
	}
	defer unlock()
	if err := s.markAll(indexFiles, used); err != nil {
		return 0, fmt.Errorf("no saved copy was removed: %w", err)
	}
	var kept int64
	for id := range used {
		size, listed := sizes[id]
		if !listed && s.Has(id) {
			size = DiskSize(fsutil.Lstat(s.path(id)).Size)
		}
		kept += size
	}
	for id, size := range sizes {
		if _, isUsed := used[id]; !isUsed && (dryRun || os.Remove(s.path(id)) == nil) {
			freed += size
		}
	}
	if dryRun {
		return freed, nil
	}
	_ = os.RemoveAll(s.tempDir()) // It has only what killed writers left.
	_ = os.Mkdir(s.tempDir(), 0o700)
	return freed, renameio.WriteFile(s.usageFile(), fmt.Appendln(nil, kept), 0o600, renameio.WithTempDir(s.tempDir()))
}

// Size returns the disk space of all that an index refers to.
func (s Store) Size(x Index) (bytes int64, err error) {
	used := map[string]bool{}
	err = s.mark(x, used)
	for id := range used {
		bytes += DiskSize(fsutil.Lstat(s.path(id)).Size)
	}
	return bytes, err
}

func (s Store) markAll(indexFiles func() ([]string, error), used map[string]bool) error {
	paths, err := indexFiles()
	if err != nil {
		return err
	}
	for _, path := range paths {
		x, err := ReadIndex(path)
		if err == nil {
			err = s.mark(x, used)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mark adds the IDs that an index refers to as keys. The value is true for a list or a part that need not be read again.
func (s Store) mark(x Index, used map[string]bool) error {
	for _, list := range x.lists() {
		if list == "" || used[list] {
			continue
		}
		parts, err := s.Parts(list)
		if isFault(err) {
			return err
		}
		for _, part := range parts {
			if err := s.markPart(part, used); isFault(err) {
				return err
			}
		}
		used[list] = err == nil
	}
	return nil
}

// isFault is false for a list that is missing, whose files can no longer be found anyway.
func isFault(err error) bool { return err != nil && !errors.Is(err, fs.ErrNotExist) }

func (s Store) markPart(part Part, used map[string]bool) error {
	if used[part.ID] {
		return nil
	}
	files, err := s.AppendPart(nil, part)
	for _, f := range files {
		for _, id := range [...]string{f.ID, f.Staged.ID} {
			if id != "" && !used[id] {
				used[id] = false
			}
		}
	}
	used[part.ID] = err == nil
	return err
}

// diskSizes lists the store, by ID.
func (s Store) diskSizes() map[string]int64 {
	sizes := map[string]int64{}
	dirs, _ := os.ReadDir(s.Dir) // What cannot be listed is not removed.
	for _, dir := range dirs {
		if !dir.IsDir() {
			continue
		}
		files, _ := os.ReadDir(filepath.Join(s.Dir, dir.Name()))
		for _, file := range files {
			if id := dir.Name() + file.Name(); len(dir.Name()) == 2 && isID(id) {
				sizes[id] = DiskSize(fsutil.Lstat(s.path(id)).Size)
			}
		}
	}
	return sizes
}
