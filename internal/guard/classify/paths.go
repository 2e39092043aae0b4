package classify

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/sys/fsutil"
)

// Directories whose contents may be deleted freely.
const (
	tempDirs  = "/tmp /var/tmp /private/tmp /private/var/tmp /var/folders /private/var/folders /dev/shm"
	cacheDirs = "/.cache/ /Library/Caches/ /.npm/_cacache/ /.npm/_npx/ /DerivedData/ /.gradle/caches/ /var/lib/apt/lists/ /node_modules/ /__pycache__/"
)

// isTemp reports whether path is a temporary directory or is under one.
func isTemp(path string) bool {
	temps := append(strings.Fields(tempDirs), filepath.Clean(os.TempDir()))
	return slices.ContainsFunc(temps, func(dir string) bool { return fsutil.IsWithin(path, dir) })
}

// isTempOrCache is false for a temporary directory itself, which other programs share.
func isTempOrCache(path string) bool {
	return isTemp(filepath.Dir(path)) ||
		slices.ContainsFunc(strings.Fields(cacheDirs), func(dir string) bool { return strings.Contains(path+"/", dir) })
}

func isInside(path, dir string) bool {
	return strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
