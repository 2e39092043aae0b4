package fsutil

import (
	"path/filepath"
	"strings"
	"time"
)

// Stamp is the span in which a time that the file system recorded really lies.
type Stamp struct{ From, To time.Time }

func stampOf(at time.Time) Stamp {
	lag := 10 * time.Millisecond // The kernel stamps files with a clock that advances once in each tick.
	if at.Nanosecond() == 0 {
		lag = 2 * time.Second // This file system keeps whole seconds, or even ones.
	}
	return Stamp{at, at.Add(lag)}
}

// Resolve removes the symbolic links from a path, of which only the start has to exist.
func Resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(Resolve(dir), filepath.Base(path))
	}
	return path
}

// ResolveParent is like Resolve, but keeps a link at the end of the path.
func ResolveParent(path string) string {
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}

// Below returns path relative to dir, if it is dir or lies below it. Both must be clean.
func Below(dir, path string) (relative string, isBelow bool) {
	if path == dir {
		return ".", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// IsWithin reports whether path is dir or lies below it. Nothing is within an empty dir, which stands for an unknown one.
func IsWithin(path, dir string) bool {
	_, isBelow := Below(dir, path)
	return isBelow && dir != ""
}
