package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/textfile"
)

const (
	maxFile = 256 << 10
	// maxWarnings is how many problems of one file are listed.
	maxWarnings = 10
)

// ProjectFile returns the path of a project's configuration, or where a new one belongs.
func ProjectFile(root string) string {
	files := ProjectFiles(root)
	return files[len(files)-1]
}

// ProjectFiles is like ProjectFile, for a project that may have the file under several spellings.
func ProjectFiles(root string) []string {
	if files := filesIn(projectDir(root)); len(files) > 0 {
		return files
	}
	return []string{filepath.Join(projectDir(root), "config.yaml")}
}

// IsProjectFile reports whether a path from a project's root is its configuration.
func IsProjectFile(path string) bool {
	return filepath.Dir(path) == projectDir("") && isFileName(filepath.Base(path))
}

func isFileName(name string) bool {
	return strings.EqualFold(name, "config.yaml") || strings.EqualFold(name, "config.yml")
}

func projectDir(root string) string { return filepath.Join(root, ".context") }

// UserDir returns the directory of the user's own settings, or "" if there is no home directory.
func UserDir() string {
	home, err := fsutil.ConfigHome()
	if err != nil {
		return ""
	}
	return filepath.Join(home, "reanchor")
}

// Files lists the files that Load reads, in its order.
func Files(root string) []string { return append(filesIn(UserDir()), filesIn(projectDir(root))...) }

// filesIn finds config.yml and config.yaml, in that order and in any letter case.
func filesIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // Most projects have no such directory.
	for _, entry := range entries {
		if isFileName(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return len(a) - len(b) })
	return paths
}

// Load reads the files that apply to the project at root. It always returns a usable configuration, and the
// warnings say what it ignored. Before a launch, call its Refusal.
func Load(root string) (c Config, warnings []string) {
	c = Default()
	c.Root = root
	for _, path := range filesIn(UserDir()) {
		warnings = append(warnings, c.mergeFile(path, root, func(string) bool { return true })...)
	}
	for _, path := range filesIn(projectDir(root)) {
		warnings = append(warnings, c.mergeFile(path, root, func(content string) bool { return Trusted(path, content) })...)
	}
	return c, warnings
}

// Refusal returns an error if an agent must not be started with these settings.
func (c Config) Refusal() error {
	if c.Unreadable == "" {
		return nil
	}
	return errors.New(c.Unreadable + ". Nothing was started, because reanchor cannot tell what the file forbids or protects. " +
		"Fix or remove the file, and try again")
}

// IsAboutBadValue tells a warning of Load about a fault in a file from one that is only a note.
func IsAboutBadValue(warning string) bool { return strings.Contains(warning, untilFixed) }

const (
	untilFixed     = ". Until that is fixed, "
	needsTrustNote = " can run a command or loosen the guard, and will be ignored until you read the file and run `reanchor trust`"
)

// mergeFile applies what can be read of a file.
func (c *Config) mergeFile(path, root string, isTrusted func(content string) bool) (warnings []string) {
	d := decoder{root: root}
	if content, err := textfile.Read(path, maxFile); err != nil {
		d.problems = []problem{unreadableFile(path, err)}
	} else {
		d.trusted = isTrusted(content)
		roots, problems := parseLeniently(content)
		d.problems = problems
		d.decodeDocuments(roots, reflect.ValueOf(c).Elem())
	}
	slices.SortStableFunc(d.problems, func(a, b problem) int { return a.line - b.line })
	for i, p := range d.problems {
		if warning := c.takePrecautions(p, path, d.trusted); i < maxWarnings {
			warnings = append(warnings, warning)
		}
	}
	if more := len(d.problems) - maxWarnings; more > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: it has %d more problems", path, more))
	}
	if len(d.untrusted) > 0 {
		warnings = append(warnings, path+": "+strings.Join(slices.Compact(d.untrusted), ", ")+needsTrustNote)
	}
	return warnings
}

// unreadableFile assumes that a file which has text, but is too large or closed to us, has every protection in it.
func unreadableFile(path string, err error) problem {
	p := problem{what: err.Error()}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		p.keys = []string{"forbid"}
	}
	return p
}

// takePrecautions keeps a problem from costing what the person may have asked for. It returns the warning.
func (c *Config) takePrecautions(p problem, path string, trusted bool) (warning string) {
	warning = path + ": " + p.String()
	var results []string
	if !p.isNote {
		results = []string{"it is ignored"}
	}
	if p.mayHaveSet("forbid") || p.mayHaveSet("protect") {
		if p.isNote {
			warning += "; if you meant `forbid` or `protect`, write exactly that, at the start of a line"
		}
		c.Unreadable = cmp.Or(c.Unreadable, warning)
		results = []string{"every action is held"}
	}
	if p.mayHaveSet("protect") {
		c.Protect = append(c.Protect, ".")
		results = []string{"every action and every write in the project is held"}
	}
	if p.mayHaveSet("exclude") || p.key == "" && !p.isNote {
		*c = hideAllFiles(*c)
		results = append(results, "no file's contents are shown")
	}
	if trusted && (p.mayHaveSet("keep_for") || p.mayHaveSet("keep_runs")) {
		c.KeepFor, c.KeepRuns = 0, 0
		results = append(results, "no run is removed")
	}
	if len(results) == 0 {
		return warning
	}
	return warning + untilFixed + strings.Join(results, ", and ")
}
