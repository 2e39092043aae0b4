package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"reanchor/internal/text"
)

// maxFile is the size past which a configuration file is refused.
const maxFile = 256 << 10

// ProjectFile is the path of the configuration of the project at root.
func ProjectFile(root string) string { return filepath.Join(root, ".context", "config.yaml") }

// UserDir is where the user's own settings are. It is empty if there is no home.
func UserDir() string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "reanchor")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".config", "reanchor")
}

// Load reads the files that apply to the project at root. It always gives a usable configuration:
// what it had to leave out is in the warnings.
func Load(root string) (c Config, warnings []string) {
	c = Default()
	paths := []string{ProjectFile(root)}
	if dir := UserDir(); dir != "" {
		paths = slices.Insert(paths, 0, filepath.Join(dir, "config.yaml"))
	}
	for _, path := range paths {
		data, err := text.ReadFile(path, maxFile)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var notes []string
		if err == nil {
			notes, err = c.merge(data, path != ProjectFile(root) || Trusted(path, data))
		}
		if err != nil {
			c = cautious(c)
			notes = []string{fmt.Sprintf("%v. Until that is mended the file is ignored, and no file's contents are shown", err)}
		}
		for _, note := range notes {
			warnings = append(warnings, path+": "+note)
		}
	}
	return c, warnings
}

// merge lays a file over c, whole or not at all.
func (c *Config) merge(data string, trusted bool) (notes []string, err error) {
	document, err := parseYAML(data)
	if document == nil {
		return nil, err
	}
	r := reading{trusted: trusted}
	if err := r.tidy(document, reflect.TypeFor[Config](), ""); err != nil {
		return nil, err
	}
	merged := *c
	if err := document.Decode(&merged); err != nil {
		return nil, plain(err)
	}
	*c = merged
	if len(r.withheld) > 0 {
		r.notes = append(r.notes, fmt.Sprintf("%s can run a command or loosen the guard, and is ignored until you read the file and run `reanchor trust`", strings.Join(r.withheld, ", ")))
	}
	return r.notes, nil
}
