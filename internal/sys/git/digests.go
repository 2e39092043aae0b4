package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
)

// A Digest identifies the content of a file, or the target of a link. It is zero for one that could not be read.
type Digest struct {
	ID   string // the ID of a blob with exactly these bytes
	Blob string // the ID that git would give it, which differs if git converts its line ends, or LFS or git-crypt converts it
}

// HashFormat is the hash function of a repository.
type HashFormat struct{ isSHA256 bool }

// FormatOf returns the format that made an ID.
func FormatOf(id string) HashFormat { return HashFormat{len(id) == 2*sha256.Size} }

func (r Repo) hashFormat(ctx context.Context) HashFormat {
	settings, _ := r.settings(ctx) // The worktree may have been removed.
	return settings.hashFormat()
}

func (c Config) hashFormat() HashFormat {
	return HashFormat{c.Get("extensions.objectFormat") == "sha256"}
}

const maxPlainText = 256 << 10

// idOfPlainText spares starting git for a file that no attribute would convert. It returns "" for any other.
func (f HashFormat) idOfPlainText(path string) string {
	content, err := readRegular(path, maxPlainText+1)
	if err != nil || len(content) > maxPlainText || !utf8.Valid(content) || bytes.ContainsAny(content, "\r\x00") || bytes.Contains(content, []byte("$Id")) {
		return ""
	}
	return f.ID(content)
}

// NewBlob returns a hash that gives the blob's ID once size bytes are written to it.
func (f HashFormat) NewBlob(size int64) hash.Hash {
	h := sha1.New()
	if f.isSHA256 {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	return h
}

// ID returns the ID of a blob with this content.
func (f HashFormat) ID(content []byte) string {
	h := f.NewBlob(int64(len(content)))
	h.Write(content)
	return hex.EncodeToString(h.Sum(nil))
}

// OpenContent opens a regular file, or gives the target of a symbolic link. It never follows one, or waits for a FIFO.
func OpenContent(path string) (content io.ReadCloser, size int64, err error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.ELOOP) {
		target, err := os.Readlink(path)
		return io.NopCloser(strings.NewReader(target)), int64(len(target)), err
	} else if err != nil {
		return nil, 0, &os.PathError{Op: "open", Path: path, Err: err}
	}
	file := os.NewFile(uintptr(fd), path)
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// A Hasher digests the files of one worktree. It remembers the digests between processes where that saves time.
type Hasher struct {
	repo     Repo
	mu       sync.Mutex
	known    map[fileKey]Digest
	isLoaded bool
}

// fileKey includes the path, because some file systems have no inode numbers.
type fileKey struct {
	fsutil.Stat
	pathSum uint32
}

func keyOf(file DirtyFile) fileKey { return fileKey{file.Stat, crc32.ChecksumIEEE([]byte(file.Path))} }

// Hasher returns the same one for each WithCache context.
func (r Repo) Hasher(ctx context.Context) *Hasher {
	h, _ := cached(ctx, r.Root, func() (*Hasher, error) { return &Hasher{repo: r, known: map[fileKey]Digest{}}, nil })
	return h
}

// load reads what is remembered, if that is quicker than hashing the files.
func (h *Hasher) load(files []DirtyFile) {
	var cost int64
	for i := range files {
		cost += files[i].Size + openCost
	}
	if path := h.repo.digestFile(); !h.isLoaded && cost >= max(worthRemembering, loadCost*fsutil.Lstat(path).Size) {
		loaded := readDigests(path)
		maps.Copy(loaded, h.known)
		h.known, h.isLoaded = loaded, true
	}
}

// Digests returns one for each file. Those that are not reached before ctx ends are zero.
func (h *Hasher) Digests(ctx context.Context, files []DirtyFile) ([]Digest, error) {
	return h.digestsWhere(ctx, files, func(*DirtyFile) bool { return true })
}

func (h *Hasher) digestsWhere(ctx context.Context, files []DirtyFile, isWanted func(*DirtyFile) bool) ([]Digest, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.load(files)
	digests, began := make([]Digest, len(files)), time.Now()
	var missing []int
	for i := range files {
		if !files[i].HasContent() || !isWanted(&files[i]) {
			continue
		}
		digests[i] = h.known[keyOf(files[i])]
		if digests[i].ID == "" {
			missing = append(missing, i)
		}
	}
	if err := h.compute(ctx, files, missing, digests); err != nil {
		return digests, err
	}
	var saved int64
	for _, i := range missing {
		// A file that is written again within the same tick of the clock keeps its times.
		if digests[i].ID != "" && files[i].ChangedAt().To.Before(began) {
			h.known[keyOf(files[i])] = digests[i]
			saved += files[i].Size + openCost
		}
	}
	if h.isLoaded && saved >= worthRemembering {
		h.remember(files)
	}
	return digests, nil
}

const (
	openCost         = 16 << 10 // opening a file takes as long as hashing this many bytes
	loadCost         = 8        // and so does reading one byte of the cache
	worthRemembering = 4 << 20
)

func (h *Hasher) compute(ctx context.Context, files []DirtyFile, missing []int, digests []Digest) error {
	if len(missing) == 0 {
		return nil
	}
	format := h.repo.hashFormat(ctx)
	buffers := sync.Pool{New: func() any { return new([64 << 10]byte) }}
	err := fsutil.InParallel(len(missing), func(n int) {
		if i := missing[n]; ctx.Err() == nil {
			buffer := buffers.Get().(*[64 << 10]byte)
			defer buffers.Put(buffer)
			digests[i] = digestFile(filepath.Join(h.repo.Root, files[i].Path), format, buffer[:])
		}
	})
	g, runnerErr := h.repo.worktreeRunner(ctx)
	var regular []string
	for _, i := range missing {
		if digests[i].ID != "" && !files[i].IsLink() {
			regular = append(regular, files[i].Path)
		}
	}
	filtered := g.filteredIDs(ctx, regular)
	var converted []int
	var paths []string
	for _, i := range missing {
		digests[i].Blob = cmp.Or(filtered[files[i].Path], digests[i].Blob)
		if digests[i].ID != "" && digests[i].Blob == "" {
			digests[i].Blob = digests[i].ID
			if !files[i].IsLink() {
				converted, paths = append(converted, i), append(paths, files[i].Path)
			}
		}
	}
	if runnerErr == nil {
		blobs, _ := g.hashFiles(ctx, paths) // After an error the file only seems to differ from git's copy.
		for n, blob := range blobs {
			digests[converted[n]].Blob = blob
		}
	}
	return err
}

// digestFile leaves Blob empty for a text with carriage returns, which only git can tell.
func digestFile(path string, format HashFormat, buffer []byte) Digest {
	content, size, err := OpenContent(path)
	if err != nil {
		return Digest{}
	}
	defer content.Close()
	h, hasReturn, hasNUL := format.NewBlob(size), false, false
	for left := size; left > 0; {
		part := buffer[:min(left, int64(len(buffer)))]
		if _, err := io.ReadFull(content, part); err != nil {
			return Digest{}
		}
		h.Write(part)
		hasReturn, hasNUL = hasReturn || bytes.IndexByte(part, '\r') >= 0, hasNUL || bytes.IndexByte(part, 0) >= 0
		left -= int64(len(part))
	}
	id := hex.EncodeToString(h.Sum(nil))
	if hasReturn && !hasNUL {
		return Digest{ID: id}
	}
	return Digest{id, id}
}

func (r Repo) digestFile() string {
	if r.CacheDir == "" {
		return ""
	}
	return filepath.Join(r.CacheDir, text.Digest(r.Root)[:16])
}

// A record of the cache has six numbers, and then the lengths and the digits of two IDs. A checksum ends the file.
const recordHead = 6*8 + 2

// remember keeps the digests of the given files, and of others while they are not the majority.
func (h *Hasher) remember(files []DirtyFile) {
	path := h.repo.digestFile()
	if path == "" {
		return
	}
	if len(h.known) > 2*len(files)+1000 {
		kept := make(map[fileKey]Digest, len(files))
		for _, file := range files {
			kept[keyOf(file)] = h.known[keyOf(file)]
		}
		h.known = kept
	}
	var data []byte
	for key, digest := range h.known {
		for _, number := range [...]uint64{uint64(key.Mode), uint64(key.Size), uint64(key.Modified), uint64(key.Changed), key.Inode, uint64(key.pathSum)} {
			data = binary.LittleEndian.AppendUint64(data, number)
		}
		if digest.Blob == digest.ID {
			digest.Blob = ""
		}
		data = append(append(append(data, byte(len(digest.ID)), byte(len(digest.Blob))), digest.ID...), digest.Blob...)
	}
	if os.MkdirAll(h.repo.CacheDir, 0o700) == nil {
		data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
		_ = renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(h.repo.CacheDir)) // It is only a cache.
	}
}

func readDigests(path string) map[fileKey]Digest {
	data, _ := os.ReadFile(path)
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return map[fileKey]Digest{}
	}
	known, all := make(map[fileKey]Digest, end/(recordHead+2*sha1.Size)), string(data)
	for at := 0; at+recordHead <= end; {
		number := func(n int) uint64 { return binary.LittleEndian.Uint64(data[at+8*n:]) }
		stat := fsutil.Stat{Mode: os.FileMode(number(0)), Size: int64(number(1)), Modified: int64(number(2)), Changed: int64(number(3)), Inode: number(4)}
		key, first := fileKey{stat, uint32(number(5))}, at+recordHead
		second := first + int(data[first-2])
		at = second + int(data[first-1])
		digest := Digest{all[first:second], all[second:at]}
		if digest.Blob == "" {
			digest.Blob = digest.ID
		}
		known[key] = digest
	}
	return known
}
