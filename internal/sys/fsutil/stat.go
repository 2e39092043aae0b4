package fsutil

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Stat is what the file system says about a file. It is zero for one that is missing. Any write changes it.
type Stat struct {
	Mode              fs.FileMode
	Size              int64
	Modified, Changed int64 // in Unix nanoseconds
	Inode             uint64
}

func (s Stat) Exists() bool { return s != Stat{} }

func (s Stat) IsLink() bool { return s.Mode&fs.ModeSymlink != 0 }

// HasContent reports whether it is a regular file or a symbolic link.
func (s Stat) HasContent() bool { return s.Exists() && (s.Mode.IsRegular() || s.IsLink()) }

// ModifiedAt is when the content was last modified. A program can set it at will.
func (s Stat) ModifiedAt() Stamp { return stampOf(time.Unix(0, s.Modified)) }

// ChangedAt is when the file was last written, renamed or otherwise changed. No program can set it.
func (s Stat) ChangedAt() Stamp { return stampOf(time.Unix(0, s.Changed)) }

// Lstat does not follow a symbolic link.
func Lstat(path string) Stat { return lstatAt(unix.AT_FDCWD, path) }

// LstatAll is like Lstat, for many paths under one directory.
func LstatAll(root string, paths []string) []Stat {
	stats := make([]Stat, len(paths))
	LstatEach(root, len(paths), func(i int) (string, *Stat) { return paths[i], &stats[i] })
	return stats
}

// LstatEach fills in the Stat of each of count paths. It is fastest if they are sorted, since it opens a directory once
// for all the files in it.
func LstatEach(root string, count int, file func(i int) (path string, stat *Stat)) {
	const batch = 256
	_ = InParallel((count+batch-1)/batch, func(n int) { // It cannot panic.
		openDir, fd := "/", -1
		for i := n * batch; i < min((n+1)*batch, count); i++ {
			path, stat := file(i)
			dir, name := filepath.Split(path)
			if dir != openDir {
				_ = unix.Close(fd)
				openDir = dir
				fd, _ = unix.Open(root+"/"+dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
			}
			if fd < 0 { // A directory that cannot be read may still be entered.
				*stat = Lstat(root + "/" + path)
			} else {
				*stat = lstatAt(fd, name)
			}
		}
		_ = unix.Close(fd)
	})
}

func lstatAt(dir int, path string) Stat {
	var stat unix.Stat_t
	if unix.Fstatat(dir, path, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return Stat{}
	}
	mode := fs.FileMode(stat.Mode).Perm()
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFLNK:
		mode = fs.ModeSymlink // Systems differ in the permissions that they give a link, and use none.
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	default:
		mode |= fs.ModeIrregular
	}
	return Stat{mode, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino}
}

// InParallel calls work with each number below count, on every core. A panic becomes the error, because no caller can
// recover on another goroutine, and a crashed hook blocks the agent.
func InParallel(count int, work func(i int)) (err error) {
	var next atomic.Int64
	var workers sync.WaitGroup
	var failed sync.Once
	batch := max(1, min(count/64, 64))
	for range min(count, runtime.NumCPU()) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					failed.Do(func() { err = fmt.Errorf("internal error: %v", cause) })
				}
			}()
			for {
				end := int(next.Add(int64(batch)))
				for i := end - batch; i < min(end, count); i++ {
					work(i)
				}
				if end >= count {
					return
				}
			}
		})
	}
	workers.Wait()
	return err
}

// FreeSpace returns the bytes that can still be written to the file system of dir.
func FreeSpace(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(stat.Bavail * uint64(stat.Bsize)), err
}

// LastChange returns when a file last changed. For one that is gone, that is when the nearest directory above it did.
func LastChange(path string) time.Time {
	stat := Lstat(path)
	if !stat.Exists() && path != filepath.Dir(path) {
		return LastChange(filepath.Dir(path))
	}
	return time.Unix(0, stat.Changed)
}
