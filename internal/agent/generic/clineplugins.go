package generic

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
)

// clineManifest is the part of a package.json that names Cline's plugins.
type clineManifest struct {
	Cline struct {
		Plugins []clineEntry `json:"plugins"`
	} `json:"cline"`
}

type clineEntry struct {
	Paths []string `json:"paths"`
}

// listClinePlugins names the plugins that Cline would find under root, by their own paths. Cline
// follows no link to one, and knows a disabled one by its path.
func listClinePlugins(root string) (list clineManifest) {
	var found []string
	// With the slash, root itself may be a link.
	_ = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root+"/" {
			return nil // Cline passes over what it cannot read.
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if !entry.IsDir() {
			if extension := filepath.Ext(path); !hidden && entry.Type().IsRegular() && (extension == ".js" || extension == ".ts") {
				found = append(found, path)
			}
			return nil
		}
		if _, err := os.Stat(filepath.Join(path, "plugin.json")); err == nil || hidden || entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if declared := declaredPlugins(path); len(declared) > 0 {
			found = append(found, declared...)
			return fs.SkipDir
		}
		return nil
	})
	list.Cline.Plugins = []clineEntry{{found}}
	return list
}

func declaredPlugins(dir string) (paths []string) {
	var manifest clineManifest
	data, _ := os.ReadFile(filepath.Join(dir, "package.json")) // Without a readable one, none is declared.
	_ = json.Unmarshal(data, &manifest)
	for _, entry := range manifest.Cline.Plugins {
		for _, path := range entry.Paths {
			path = agent.AbsPath(dir, path)
			paths = append(paths, path)
		}
	}
	return paths
}
