package audit

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/text/ignore"
	"reanchor/internal/text/redact"
)

// The reasons why an agent should ignore a path.
const (
	secret   = "secret"
	vendored = "vendored"
	excluded = "excluded"
)

// A tree holds the paths in a project. No file is opened to build it.
type tree struct {
	byName map[string][]string
	// sensitive are the paths that agents should ignore. A directory ends in a slash.
	sensitive []Exposure
	truncated bool
}

// walk is breadth first, so that the limit drops the deepest paths. It follows no links, and includes what git
// ignores, since that is where secrets are.
func walk(root string, c config.Config, limit int) tree {
	t := tree{byName: map[string][]string{}}
	exclude, include := ignore.Parse(exclusions(c)), ignore.Parse(c.Include)
	for queue := []string{""}; len(queue) > 0 && !t.truncated; queue = queue[1:] {
		entries := listDir(filepath.Join(root, queue[0]), limit+1)
		limit -= len(entries)
		t.truncated = limit < 0
		for _, entry := range entries {
			name := entry.Name()
			rel := queue[0] + name
			t.byName[name] = append(t.byName[name], rel)
			if entry.IsDir() {
				rel += "/"
			}
			switch {
			case name == ".git":
			case exclude.Match(sampleFile(rel)):
				t.sensitive = append(t.sensitive, Exposure{Path: rel, Kind: excluded})
			case entry.IsDir() && isVendored(name):
				if !include.Match(sampleFile(rel)) {
					t.sensitive = append(t.sensitive, Exposure{Path: rel, Kind: vendored})
				}
			case entry.IsDir():
				queue = append(queue, rel)
			case redact.Paths{}.Hidden(rel) && !include.Match(rel):
				t.sensitive = append(t.sensitive, Exposure{Path: rel, Kind: secret})
			}
		}
	}
	return t
}

// exclusions omits the "*" that replaces an unreadable configuration.
func exclusions(c config.Config) []string {
	return slices.DeleteFunc(slices.Clone(c.Exclude), func(pattern string) bool { return pattern == "*" })
}

func listDir(dir string, limit int) []fs.DirEntry {
	file, err := os.Open(dir)
	if err != nil {
		return nil // The agent cannot look there either.
	}
	defer file.Close()
	entries, _ := file.ReadDir(limit)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

func isVendored(dir string) bool {
	return slices.Contains([]string{"node_modules", "vendor", "third_party", "bower_components", ".venv", "venv", "site-packages", "Pods"}, dir)
}

// sampleFile returns rel or, for a directory, an arbitrary file in it.
func sampleFile(rel string) string {
	if strings.HasSuffix(rel, "/") {
		return rel + "\x01"
	}
	return rel
}

func (t tree) hasSuffix(ending string) bool {
	return slices.ContainsFunc(t.byName[path.Base(ending)], func(rel string) bool { return strings.HasSuffix(rel, "/"+ending) })
}

// boundedFS stops a search in a huge tree or in a loop of links.
type boundedFS struct {
	fs.StatFS
	dir      string
	listings int
	// listed maps each real directory to the name under which it was first opened.
	listed map[string]string
}

func (b *boundedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	b.listings++
	if b.listings > maxListings {
		return nil, fs.ErrClosed
	}
	resolved := realPath(filepath.Join(b.dir, name))
	if first, again := b.listed[resolved]; again && first != name {
		return nil, nil
	}
	b.listed[resolved] = name
	return fs.ReadDir(b.StatFS, name)
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
