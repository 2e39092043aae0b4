package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
)

// part is a part of a worktree's list. It has an ID already if the previous checkpoint has the same part.
type part struct {
	checkpointstore.Part
	found []git.DirtyFile
	files checkpointstore.Files // empty if it has an ID
}

// splitIntoParts stamps the parts, so that the unchanged ones among very many files cost no more than reading their times.
func splitIntoParts(found []git.DirtyFile, ignored map[string]bool, began time.Time) (parts []part) {
	start := 0
	for i := range found {
		if i == len(found)-1 || checkpointstore.EndsPart(found[i].Path) {
			files := found[start : i+1]
			parts, start = append(parts, part{Part: checkpointstore.Part{Stamp: stampOf(files, ignored, began)}, found: files}), i+1
		}
	}
	return parts
}

func stampOf(files []git.DirtyFile, ignored map[string]bool, began time.Time) string {
	hash, record := sha256.New(), make([]byte, 0, 512)
	for i := range files {
		f := &files[i]
		if f.ChangedAt().To.After(began) { // It could be written again and keep its times.
			return ""
		}
		record = record[:0]
		for _, word := range [...]string{f.Path, string(kindOf(*f, ignored[f.Path])), f.Base, f.Staged.ID} {
			record = append(append(record, word...), 0)
		}
		for _, number := range [...]int64{int64(f.Mode), int64(f.Staged.Mode), f.Size, f.Modified, f.Changed, int64(f.Inode)} {
			record = binary.LittleEndian.AppendUint64(record, uint64(number))
		}
		hash.Write(record)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// reuseParts takes over the parts that are as they were, and reads the files of the previous checkpoint's other parts.
func (t *taker) reuseParts(w *worktree, mayReuse bool) {
	before, err := t.store.Parts(w.before.List)
	for i := range w.parts {
		stamp := w.parts[i].Stamp
		if n := slices.IndexFunc(before, func(p checkpointstore.Part) bool { return p.Stamp == stamp }); mayReuse && stamp != "" && n >= 0 {
			w.parts[i].ID = before[n].ID
			before = slices.Delete(before, n, n+1)
		}
	}
	for i := 0; err == nil && i < len(before); i++ {
		w.filesBefore, err = t.store.AppendPart(w.filesBefore, before[i])
	}
	w.isDamaged = err != nil
}

// putList stores the parts that are new, and the list.
func (w *worktree) putList(writer *checkpointstore.Writer) (err error) {
	parts, errs := make([]checkpointstore.Part, len(w.parts)), make([]error, len(w.parts))
	panicErr := fsutil.InParallel(len(parts), func(i int) {
		files := w.parts[i].files
		parts[i] = w.parts[i].Part
		if len(files) > 0 {
			parts[i].ID, errs[i] = writer.PutPart(files)
		}
		if slices.ContainsFunc(files, func(f checkpointstore.File) bool { return f.Unsaved != "" }) {
			parts[i].Stamp = "" // They are tried again, and counted, each time.
		}
	})
	if err := cmp.Or(append(errs, panicErr)...); err != nil {
		return err
	}
	w.List, err = writer.PutParts(parts)
	return err
}
