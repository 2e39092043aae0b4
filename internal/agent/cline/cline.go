package cline

import (
	"cmp"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
)

//go:embed cline.js
var pluginCode string

// AddHooks gives Cline a directory that has our plugin and links to everything else in the user's. It
// outlasts the launch, since Cline may add to it.
func AddHooks(setup agent.Setup) (agent.HookedCommand, error) {
	userDir := cmp.Or(agent.Getenv(setup.Env, "CLINE_DIR"), filepath.Join(agent.Getenv(setup.Env, "HOME"), ".cline"))
	userDir = agent.AbsPath(setup.Dir, userDir)
	dir := filepath.Join(setup.Cache, "cline-"+text.Digest(userDir + "\x00" + setup.Hook[0])[:16])
	plugin := strings.Replace(pluginCode, `"PROGRAM"`, agent.QuoteJSON(setup.Hook[0]), 1)
	env := []string{
		"CLINE_DIR=" + dir, "CLINE_DATA_DIR=" + cmp.Or(agent.Getenv(setup.Env, "CLINE_DATA_DIR"), filepath.Join(userDir, "data")),
		"CLINE_SESSION_BACKEND_MODE=local", // A shared hub would have another launch's environment.
	}
	userPlugins := agent.JSONLine(listPlugins(filepath.Join(userDir, "plugins")))
	return agent.HookedCommand{Args: setup.Args, Env: env}, errors.Join(
		mirror(userDir, dir, "plugins"),
		os.MkdirAll(filepath.Join(dir, "plugins", "user"), 0o700),
		renameio.WriteFile(filepath.Join(dir, "plugins", "user", "package.json"), userPlugins, 0o600),
		renameio.WriteFile(filepath.Join(dir, "plugins", "reanchor.js"), []byte(plugin), 0o600))
}

// mirror links every entry of source except one into dir, and removes dir's broken links.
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
		linkErr := os.Symlink(filepath.Join(source, entry.Name()), filepath.Join(dir, entry.Name()))
		if !errors.Is(linkErr, fs.ErrExist) {
			err = errors.Join(err, linkErr)
		}
	}
	return err
}

// manifest is the part of a package.json that names Cline's plugins.
type manifest struct {
	Cline struct {
		Plugins []manifestEntry `json:"plugins"`
	} `json:"cline"`
}

type manifestEntry struct {
	Paths []string `json:"paths"`
}

// listPlugins lists the original paths of the plugins that Cline would find under root. Cline does not
// follow a link to a plugin, and identifies a disabled one by its path.
func listPlugins(root string) (list manifest) {
	var found []string
	// With the slash, root itself may be a link.
	_ = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root+"/" {
			return nil // Cline skips what it cannot read.
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if !entry.IsDir() {
			isScript := strings.HasSuffix(path, ".js") || strings.HasSuffix(path, ".ts")
			if isScript && !hidden && entry.Type().IsRegular() {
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
	list.Cline.Plugins = []manifestEntry{{found}}
	return list
}

func declaredPlugins(dir string) (paths []string) {
	const maxManifest = 16 << 20
	content, _ := textfile.Read(filepath.Join(dir, "package.json"), maxManifest) // A missing file declares none.
	for _, entry := range agent.Lenient[manifest]([]byte(content)).Cline.Plugins {
		for _, path := range entry.Paths {
			paths = append(paths, agent.AbsPath(dir, path))
		}
	}
	return paths
}
