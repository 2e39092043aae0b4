package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"reanchor/internal/text"
)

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
