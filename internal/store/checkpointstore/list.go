package checkpointstore

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reanchor/internal/sys/git"
)

// Kind says what git knows of a file.
type Kind string

const (
	Tracked   Kind = "tracked"
	Untracked Kind = "untracked"
	Ignored   Kind = "ignored"
)

// Owner says whose work a file holds. A file that has work of the person's keeps that Owner when the agent adds to it.
type Owner string

const (
	BeforeTheRun Owner = "before_the_run"
	SomeoneElse  Owner = "someone_else"
	TheRun       Owner = "the_run"
)

// Reason says why a file's content is not in the store.
type Reason string

const (
	FileLimit  Reason = "file_limit"
	RunLimit   Reason = "run_limit"
	StoreLimit Reason = "store_limit"
	NoTime     Reason = "no_time"
	Unreadable Reason = "unreadable"
	Unwritable Reason = "unwritable"
)

// File is a path that differs from HEAD. It has a digest, or is Unsaved, or was deleted.
type File struct {
	Path    string
	Kind    Kind
	Owner   Owner
	Mode    fs.FileMode // its permissions, or fs.ModeSymlink
	Size    int64
	Changed int64 // when it got this content, in Unix milliseconds
	git.Digest
	Unsaved Reason
	Base    string   // its blob in HEAD, which only git has
	Staged  git.Blob // a version that only the index had
}

func (f File) IsDeleted() bool { return f.ID == "" && f.Unsaved == "" }

// IsSaved reports whether the store has its content.
func (f File) IsSaved() bool { return f.ID != "" && f.Unsaved == "" }

// Files are sorted by path.
type Files []File

func (files Files) Find(path string) (File, bool) {
	i, found := slices.BinarySearchFunc(files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
	if !found {
		return File{}, false
	}
	return files[i], true
}

// Part is a run of files in a list. A part ends after a path whose checksum is a multiple of partSize, so that a change to
// one file leaves the other parts as they were, and they are neither read nor stored again.
type Part struct {
	ID string
	// Stamp identifies the paths and times from which it was made. It is empty if equal ones prove nothing.
	Stamp string
}

func EndsPart(path string) bool { return crc32.ChecksumIEEE([]byte(path))%partSize == 0 }

// A list has one line for each Part. A part has one record for each file: eleven fields and the path, separated by spaces
// and ended by a NUL.
const (
	partSize = 256
	maxPart  = 64 << 20
)

func (f File) appendTo(record []byte) []byte {
	word := func(s string) { record = append(append(record, s...), ' ') }
	number := func(n int64, base int) { record = append(strconv.AppendInt(record, n, base), ' ') }
	if f.Blob == f.ID {
		f.Blob = ""
	}
	word(string(f.Kind))
	word(string(f.Owner))
	number(int64(f.Mode), 8)
	number(f.Size, 10)
	number(f.Changed, 10)
	word(f.ID)
	word(f.Blob)
	word(string(f.Unsaved))
	word(f.Base)
	word(f.Staged.ID)
	number(int64(f.Staged.Mode), 8)
	return append(append(record, f.Path...), 0)
}

func parseFile(record string) (f File, ok bool) {
	ok = true
	word := func() (s string) {
		s, record, _ = strings.Cut(record, " ")
		return s
	}
	number := func(base int) int64 {
		n, err := strconv.ParseInt(word(), base, 64)
		ok = ok && err == nil
		return n
	}
	f.Kind, f.Owner, f.Mode, f.Size, f.Changed = Kind(word()), Owner(word()), fs.FileMode(number(8)), number(10), number(10)
	f.ID = word()
	f.Blob, f.Unsaved, f.Base = cmp.Or(word(), f.ID), Reason(word()), word()
	f.Staged.ID, f.Staged.Mode = word(), fs.FileMode(number(8))
	f.Path = record
	return f, ok && filepath.IsLocal(f.Path)
}

// PutList stores files as a list, and returns its ID. An empty list has none.
func (w *Writer) PutList(files Files) (id string, err error) {
	var parts []Part
	start := 0
	for i, f := range files {
		if i == len(files)-1 || EndsPart(f.Path) {
			id, err := w.PutPart(files[start : i+1])
			if err != nil {
				return "", err
			}
			parts, start = append(parts, Part{ID: id}), i+1
		}
	}
	return w.PutParts(parts)
}

func (w *Writer) PutPart(files Files) (id string, err error) {
	records := make([]byte, 0, 160*len(files))
	for _, f := range files {
		records = f.appendTo(records)
	}
	return w.putBytes(records)
}

// PutParts is like PutList, for parts that are stored already.
func (w *Writer) PutParts(parts []Part) (id string, err error) {
	if len(parts) == 0 {
		return "", nil
	}
	var lines []byte
	for _, part := range parts {
		lines = fmt.Appendln(lines, part.ID, part.Stamp)
	}
	return w.putBytes(lines)
}

// List reads the files that PutList stored.
func (s Store) List(id string) (Files, error) { return s.ListStart(id, math.MaxInt) }

// ListStart reads only the first files.
func (s Store) ListStart(id string, limit int) (files Files, err error) {
	parts, err := s.Parts(id)
	if len(parts) > 1 {
		files = make(Files, 0, min(len(parts)*partSize*9/8, limit))
	}
	for i := 0; err == nil && i < len(parts) && len(files) < limit; i++ {
		files, err = s.AppendPart(files, parts[i])
	}
	return files[:min(len(files), limit)], err
}

func (s Store) Parts(list string) (parts []Part, err error) {
	if list == "" {
		return nil, nil
	}
	lines, err := s.ReadAll(list, maxPart)
	for line := range strings.Lines(lines) {
		id, stamp, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		parts = append(parts, Part{id, stamp})
	}
	return parts, err
}

// AppendPart reads the files of one part.
func (s Store) AppendPart(files Files, part Part) (Files, error) {
	records, err := s.ReadAll(part.ID, maxPart)
	if err != nil {
		return nil, err
	}
	for record := range strings.SplitSeq(strings.TrimSuffix(records, "\x00"), "\x00") {
		file, ok := parseFile(record)
		if !ok {
			return nil, fmt.Errorf("%s is not a valid file list", s.path(part.ID))
		}
		files = append(files, file)
	}
	return files, nil
}
