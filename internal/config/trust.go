package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
)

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
	return slices.Concat(ProjectFiles(root), []string{CheckScriptPath(root)}, ProfilesIn(ProjectProfiles(root)))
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
		return "", errors.New("cannot record the file as trusted, because there is no home directory; set XDG_CONFIG_HOME")
	}
	record := trustRecord(path)
	if err := os.MkdirAll(filepath.Dir(record), 0o700); err != nil {
		return "", err
	}
	return content, renameio.WriteFile(record, []byte(text.Digest(content)), 0o600)
}

func Distrust(path string) error { return os.RemoveAll(trustRecord(path)) }

func trustRecord(path string) string { return filepath.Join(UserDir(), "trusted", text.Digest(path)) }
