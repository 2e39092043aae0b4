package config

import (
	"os"
	"path/filepath"
	"strings"
)

// ProjectProfiles is the directory of the profiles of the project at root.
func ProjectProfiles(root string) string { return filepath.Join(root, ".context", "profiles") }

// ProfilesIn lists the YAML files in dir.
func ProfilesIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // Most people have no such directory.
	for _, entry := range entries {
		if kind := strings.ToLower(filepath.Ext(entry.Name())); kind == ".yaml" || kind == ".yml" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
