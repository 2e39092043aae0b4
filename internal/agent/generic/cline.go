package generic

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"

	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
)

//go:embed cline.js
var clinePlugin string

// attachCline gives Cline a directory that has our plugin, and links to all else in its own. It
// outlasts the launch, since Cline may add to it.
func attachCline(setup agent.Setup) (agent.Attachment, error) {
	own := cmp.Or(agent.Getenv(setup.Env, "CLINE_DIR"), filepath.Join(agent.Getenv(setup.Env, "HOME"), ".cline"))
	own = agent.AbsPath(setup.Dir, own)
	dir := filepath.Join(setup.Cache, fmt.Sprintf("cline-%.8x", sha256.Sum256([]byte(own+"\x00"+setup.Hook[0]))))
	plugin := strings.Replace(clinePlugin, `"PROGRAM"`, agent.QuoteJSON(setup.Hook[0]), 1)
	env := []string{
		"CLINE_DIR=" + dir, "CLINE_DATA_DIR=" + cmp.Or(agent.Getenv(setup.Env, "CLINE_DATA_DIR"), filepath.Join(own, "data")),
		"CLINE_SESSION_BACKEND_MODE=local", // A shared hub would have another launch's environment.
	}
	return agent.Attachment{Args: setup.Args, Env: env}, errors.Join(
		mirror(own, dir, "plugins"),
		os.MkdirAll(filepath.Join(dir, "plugins", "user"), 0o700),
		renameio.WriteFile(filepath.Join(dir, "plugins", "user", "package.json"), line(listClinePlugins(filepath.Join(own, "plugins"))), 0o600),
		renameio.WriteFile(filepath.Join(dir, "plugins", "reanchor.js"), []byte(plugin), 0o600))
}

// mirror makes dir hold a link to each entry of source but one, and none to what is gone.
func mirror(source, dir, except string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	links, _ := os.ReadDir(dir) // It was just made.
	for _, link := range links {
		if _, err := os.Stat(filepath.Join(dir, link.Name())); errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(filepath.Join(dir, link.Name())) // Another launch may have been first.
		}
	}
	entries, err := os.ReadDir(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.Name() == except {
			continue
		}
		if failed := os.Symlink(filepath.Join(source, entry.Name()), filepath.Join(dir, entry.Name())); !errors.Is(failed, fs.ErrExist) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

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
