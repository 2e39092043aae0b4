package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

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
			c = hideAllFiles(c)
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
	r := normalizer{trusted: trusted}
	if err := r.normalize(document, reflect.TypeFor[Config](), ""); err != nil {
		return nil, err
	}
	merged := *c
	if err := document.Decode(&merged); err != nil {
		return nil, simplifyYAMLError(err)
	}
	*c = merged
	if len(r.withheld) > 0 {
		r.notes = append(r.notes, fmt.Sprintf("%s can run a command or loosen the guard, and is ignored until you read the file and run `reanchor trust`", strings.Join(r.withheld, ", ")))
	}
	return r.notes, nil
}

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

// Trustable lists the files of the project at root that do nothing risky until they are trusted.
func Trustable(root string) []string {
	return append([]string{ProjectFile(root), CheckScriptPath(root)}, ProfilesIn(ProjectProfiles(root))...)
}

// Trusted says whether the user has trusted the file at path with exactly this content.
func Trusted(path, content string) bool {
	recorded, err := os.ReadFile(trustRecord(path))
	return err == nil && UserDir() != "" && string(recorded) == digest(content)
}

// TrustedNow says whether the user has trusted the file at path as it is now.
func TrustedNow(path string) bool {
	content, err := text.ReadFile(path, maxFile)
	return err == nil && Trusted(path, content)
}

// Trust records that the user trusts the file at path as it is now, and gives its content.
func Trust(path string) (string, error) {
	content, err := text.ReadFile(path, maxFile)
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
	return content, renameio.WriteFile(record, []byte(digest(content)), 0o600)
}

// Distrust takes the trust in a file back.
func Distrust(path string) error { return os.RemoveAll(trustRecord(path)) }

func trustRecord(path string) string { return filepath.Join(UserDir(), "trusted", digest(path)) }

func digest(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }
