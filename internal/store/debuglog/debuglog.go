package debuglog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store"
	"reanchor/internal/text/redact"
)

// Variable is 1 for a log in the state directory, or else the log's absolute path.
const Variable = "REANCHOR_DEBUG"

// maxSize is the size at which the log in the state directory is renamed, which replaces the one before it.
const maxSize = 10 << 20

func Enabled() bool { return !variableIs("", "0", "false", "no", "off") }

func variableIs(values ...string) bool {
	return slices.Contains(values, strings.ToLower(strings.TrimSpace(os.Getenv(Variable))))
}

// Write appends a line if the log is on. It drops any error, which Begin has reported at the launch.
func Write(subject string, decisions ...string) {
	if Enabled() {
		_, _ = appendLine(subject, decisions)
	}
}

// Begin logs a launch, and returns the notice that says where the log is or why there is none.
func Begin(run store.Run, command []string) (notices []string) {
	if !Enabled() {
		return nil
	}
	path, err := appendLine("run "+run.ID()+" launched", []string{fmt.Sprintf("%q", redact.Args(command))})
	if err != nil {
		return []string{"there is no debug log: " + err.Error()}
	}
	return []string{"the debug log is " + path}
}

func appendLine(subject string, decisions []string) (path string, err error) {
	path, err = preparePath()
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	defer file.Close()
	parts := append([]string{subject}, decisions...)
	for i, part := range parts {
		parts[i] = redact.Line(redact.Text(part))
	}
	// One write, so that the lines of parallel hooks do not mix.
	_, err = fmt.Fprintln(file, time.Now().Format("2006-01-02 15:04:05.000"), strings.Join(parts, " | "))
	return path, err
}

func preparePath() (string, error) {
	if value := os.Getenv(Variable); filepath.IsAbs(value) {
		return value, nil
	}
	if !variableIs("1", "true", "yes", "on") { // Hooks run in many directories, so a relative path would name many files.
		return "", fmt.Errorf("%s is %q; set it to 1 or to an absolute path", Variable, os.Getenv(Variable))
	}
	stateDir, err := store.DefaultStateDir()
	if err != nil {
		return "", err
	}
	path := stateDir.DebugLog()
	if info, err := os.Stat(path); err == nil && info.Size() > maxSize {
		_ = os.Rename(path, path+".1") // If this fails, the log only grows.
	}
	return path, os.MkdirAll(stateDir.Dir, 0o700)
}
