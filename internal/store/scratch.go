package store

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"reanchor/internal/sys/fsutil"
)

// Scratch returns the run's directory for the agent's throwaway files, and creates it if necessary. It is in the
// temporary directory, where a sandbox can write. The run remembers it, because a resume may have another TMPDIR.
// It returns "" if there can be none.
func (r Run) Scratch(session string) string {
	if dir := r.scratchDir(); dir != "" && fsutil.MakePrivateDir(dir) {
		return dir
	}
	temp, _ := filepath.Abs(os.TempDir())
	// Earlier releases gave each session a directory, which may hold the agent's files.
	dir := filepath.Join(temp, fmt.Sprintf("%sscratch-%08x", scratchPrefix, crc32.ChecksumIEEE([]byte(session))))
	if !fsutil.IsPrivateDir(dir) {
		dir = filepath.Join(temp, scratchPrefix+r.ID())
	}
	if !fsutil.MakePrivateDir(dir) {
		other, err := os.MkdirTemp(temp, scratchPrefix) // Another user may have taken the name.
		if err != nil {
			return ""
		}
		dir = other
	}
	_ = renameio.Symlink(dir, r.scratchLink()) // Without the link, the name still follows from the run's ID.
	return dir
}

// RemoveEmptyScratch keeps the link, so that a resume creates the same directory again.
func (r Run) RemoveEmptyScratch() { _ = syscall.Rmdir(r.scratchDir()) }

func (r Run) scratchDir() string {
	dir, _ := os.Readlink(r.scratchLink()) // There may be none yet.
	return dir
}
