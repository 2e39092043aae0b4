package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
)

const maxFile = 256 << 10

func ProjectFile(root string) string { return filepath.Join(root, ".context", "config.yaml") }

// UserDir returns the directory of the user's own settings, or "" if there is no home directory.
func UserDir() string {
	home, err := fsutil.ConfigHome()
	if err != nil {
		return ""
	}
	return filepath.Join(home, "reanchor")
}

// Load reads the files that apply to the project at root. It always returns a usable configuration, and the
// warnings say what it ignored.
func Load(root string) (c Config, warnings []string) {
	c = Default()
	paths := []string{ProjectFile(root)}
	if dir := UserDir(); dir != "" {
		paths = slices.Insert(paths, 0, filepath.Join(dir, "config.yaml"))
	}
	for _, path := range paths {
		data, err := textfile.Read(path, maxFile)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var notes []string
		if err == nil {
			notes, err = c.merge(data, path != ProjectFile(root) || Trusted(path, data))
		}
		if err != nil {
			c = hideAllFiles(c)
			notes = []string{fmt.Sprintf("%v. Until that is mended the file is ignored, and no file's contents are shown", err)}
		}
		for _, note := range notes {
			warnings = append(warnings, path+": "+note)
		}
	}
	return c, warnings
}

// merge applies a file to c, wholly or not at all.
func (c *Config) merge(data string, trusted bool) (notes []string, err error) {
	document, err := parseYAML(data)
	if document == nil {
		return nil, err
	}
	merged := *c
	notes, err = decodeDocument(document, &merged, trusted)
	if err == nil {
		*c = merged
	}
	return notes, err
}

func ProjectProfiles(root string) string { return filepath.Join(root, ".context", "profiles") }

func ProfilesIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // Most people have no such directory.
	for _, entry := range entries {
		if kind := strings.ToLower(filepath.Ext(entry.Name())); kind == ".yaml" || kind == ".yml" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Trustable lists the files of the project at root that do nothing risky until they are trusted.
func Trustable(root string) []string {
	return append([]string{ProjectFile(root), CheckScriptPath(root)}, ProfilesIn(ProjectProfiles(root))...)
}

// Trusted reports whether the user has trusted the file at path with exactly this content.
func Trusted(path, content string) bool {
	recorded, err := os.ReadFile(trustRecord(path))
	return err == nil && UserDir() != "" && string(recorded) == text.Digest(content)
}

// TrustedNow is Trusted for the file's present content.
func TrustedNow(path string) bool {
	content, err := textfile.Read(path, maxFile)
	return err == nil && Trusted(path, content)
}

// Trust records that the user trusts the file at path as it is now, and returns its content.
func Trust(path string) (string, error) {
	content, err := textfile.Read(path, maxFile)
	if err != nil {
		return "", err
	}
	if UserDir() == "" {
		return "", errors.New("there is no home directory to keep the trust in; set XDG_CONFIG_HOME")
	}
	record := trustRecord(path)
	if err := os.MkdirAll(filepath.Dir(record), 0o700); err != nil {
		return "", err
	}
	return content, renameio.WriteFile(record, []byte(text.Digest(content)), 0o600)
}

func Distrust(path string) error { return os.RemoveAll(trustRecord(path)) }

func trustRecord(path string) string { return filepath.Join(UserDir(), "trusted", text.Digest(path)) }
