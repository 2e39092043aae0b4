package checkpointstore

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
)

// Store is the directory with the contents of all runs' checkpoints. Each is a gzip file, named by its ID as a git blob.
type Store struct{ Dir string }

// lockWait is how long a writer waits for a sweep, and a sweep for the writers.
const lockWait = 5 * time.Second

// blockSize is the unit in which disks give out space.
const blockSize = 4 << 10

// DiskSize returns the space that a file of this size takes.
func DiskSize(size int64) int64 { return (size/blockSize + 1) * blockSize }

func (s Store) lockFile() string  { return filepath.Join(s.Dir, "lock") }
func (s Store) usageFile() string { return filepath.Join(s.Dir, "usage") }
func (s Store) tempDir() string   { return filepath.Join(s.Dir, "new") }

// path is inside the store whatever the ID, which may come from a damaged file.
func (s Store) path(id string) string {
	if !isID(id) {
		return filepath.Join(s.Dir, "invalid")
	}
	return s.Dir + "/" + id[:2] + "/" + id[2:]
}

func isID(id string) bool {
	return (len(id) == 40 || len(id) == 64) && strings.Trim(id, "0123456789abcdef") == ""
}

// Has reports whether a content is stored. A power cut may leave an empty file in its place.
func (s Store) Has(id string) bool { return fsutil.Lstat(s.path(id)).Size > 0 }

// Copy writes a content out. It fails at the end if that is damaged.
func (s Store) Copy(to io.Writer, id string) error {
	file, err := os.Open(s.path(id))
	if err != nil {
		return fmt.Errorf("a saved copy is missing: %w", err)
	}
	defer file.Close()
	content, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("the saved copy %s is damaged: %w", file.Name(), err)
	}
	_, err = io.Copy(to, content)
	if _, isOfFile := errors.AsType[*os.PathError](err); err != nil && !isOfFile {
		return fmt.Errorf("cannot read the saved copy %s: %w", file.Name(), err)
	}
	return err
}

// ReadAll returns a content that is no larger than limit.
func (s Store) ReadAll(id string, limit int) (string, error) {
	content := LimitedText{Limit: limit}
	err := s.Copy(&content, id)
	return content.String(), err
}

// LimitedText collects what is written to it, and fails past its limit.
type LimitedText struct {
	strings.Builder
	Limit int
}

func (t *LimitedText) Write(data []byte) (int, error) {
	if t.Len()+len(data) > t.Limit {
		return 0, fmt.Errorf("it is larger than the limit of %d KB", t.Limit>>10)
	}
	return t.Builder.Write(data)
}

// Usage returns the disk space of the whole store, as its writers have counted it since the last sweep.
func (s Store) Usage() (bytes int64) {
	lines, _ := os.ReadFile(s.usageFile()) // An empty store has no such file.
	for line := range strings.FieldsSeq(string(lines)) {
		added, _ := strconv.ParseInt(line, 10, 64)
		bytes += added
	}
	return bytes
}

// Writer adds to the store. No sweep runs while it is open, so it must stay open until an index refers to what it added.
// Its methods may be called at the same time.
type Writer struct {
	Store
	unlock      func()
	added       atomic.Int64
	compressors sync.Pool
}

func (s Store) NewWriter() (*Writer, error) {
	if err := os.MkdirAll(s.tempDir(), 0o700); err != nil {
		return nil, err
	}
	unlock, err := fsutil.LockShared(s.lockFile(), lockWait)
	return &Writer{Store: s, unlock: unlock}, err
}

// Added returns the disk space of what has been written.
func (w *Writer) Added() int64 { return w.added.Load() }

func (w *Writer) Close() {
	defer w.unlock()
	if w.Added() == 0 {
		return
	}
	if usage, err := os.OpenFile(w.usageFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil { // Or else the next sweep counts it.
		fmt.Fprintln(usage, w.Added())
		usage.Close()
	}
}

func (w *Writer) putBytes(content []byte) (id string, err error) {
	id = git.HashFormat{}.ID(content)
	if !w.Has(id) {
		_, err = w.Put(bytes.NewReader(content), int64(len(content)), git.HashFormat{})
	}
	return id, err
}

// ErrShort means that a content ended before its size, as a file does that is being rewritten.
var ErrShort = errors.New("the content could not be read to its end")

// Put stores size bytes, and returns their ID.
func (w *Writer) Put(content io.Reader, size int64, format git.HashFormat) (id string, err error) {
	temp, err := os.CreateTemp(w.tempDir(), "")
	if err != nil {
		return "", err
	}
	defer func() {
		if err != nil {
			temp.Close()
			os.Remove(temp.Name())
		}
	}()
	hash := format.NewBlob(size)
	if err := w.compress(temp, io.TeeReader(content, hash), size); err != nil {
		return "", err
	}
	written, _ := temp.Seek(0, io.SeekCurrent)
	if err := temp.Close(); err != nil {
		return "", err
	}
	id = hex.EncodeToString(hash.Sum(nil))
	if w.Has(id) {
		return id, os.Remove(temp.Name())
	}
	_ = os.Mkdir(filepath.Dir(w.path(id)), 0o700) // It is mostly there already.
	if err := os.Rename(temp.Name(), w.path(id)); err != nil {
		return "", err
	}
	w.added.Add(DiskSize(written))
	return id, nil
}

// compressor is kept for the next content, because making one costs more than compressing a small file.
type compressor struct {
	gzip   *gzip.Writer
	output *bufio.Writer
	input  [32 << 10]byte
}

func (w *Writer) compress(to io.Writer, content io.Reader, size int64) error {
	c, isUsed := w.compressors.Get().(*compressor)
	if !isUsed {
		c = &compressor{output: bufio.NewWriterSize(nil, 32<<10)}
		c.gzip, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // The level is valid.
	}
	defer w.compressors.Put(c)
	c.output.Reset(to)
	c.gzip.Reset(c.output)
	for left := size; left > 0; {
		part := c.input[:min(left, int64(len(c.input)))]
		if _, err := io.ReadFull(content, part); err != nil {
			return ErrShort
		}
		if _, err := c.gzip.Write(part); err != nil {
			return err
		}
		left -= int64(len(part))
	}
	if err := c.gzip.Close(); err != nil {
		return err
	}
	return c.output.Flush()
}
