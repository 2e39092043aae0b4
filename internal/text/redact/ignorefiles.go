package redact

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/text/ignore"
	"reanchor/internal/text/textfile"
)

// MaxIgnoreFile is the size of the largest ignore file whose patterns are read. A larger one hides its whole directory.
const MaxIgnoreFile = 1 << 20

// ignoreFileNames are the files in which people list what an agent must not see.
var ignoreFileNames = [...]string{".clineignore", ".aiderignore", ".geminiignore", ".cursorignore"}

func IsIgnoreFile(file string) bool { return slices.Contains(ignoreFileNames[:], path.Base(file)) }

// IgnoreFiles returns the patterns of each ignore file in dir, a directory given from root. They are written as from root.
func IgnoreFiles(root, dir string) (files [][]string) {
	for _, name := range ignoreFileNames {
		name = filepath.Join(root, dir, name)
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, err := textfile.ReadBytes(name, MaxIgnoreFile)
		if err != nil {
			data = []byte("*") // Its patterns are unknown, so hide everything.
		}
		files = append(files, PatternsIn(dir, data))
	}
	return files
}

// PatternsIn returns the lines of an ignore file that lies in dir, written as from the root.
func PatternsIn(dir string, data []byte) []string {
	if len(data) > MaxIgnoreFile {
		data = []byte("*")
	}
	// UTF-16 without a BOM has zero bytes between its letters, and a letter of a legacy code page could be any.
	content := strings.ToValidUTF8(strings.ReplaceAll(textfile.Decode(data), "\x00", ""), "*")
	return ignore.Below(dir, strings.Split(textfile.ToLF(content), "\n"))
}

// ignoreFiles reads those of each directory once, when a path in it is first judged.
type ignoreFiles struct {
	root string

	mu    sync.Mutex
	inDir map[string][]ignore.List // by directory, from the root
	above []outerList
}

// An outerList is an ignore file above the root.
type outerList struct {
	ignore.List
	toRoot string // the path from its directory to the root
}

func (f *ignoreFiles) match(rel string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.inDir == nil {
		f.inDir, f.above = map[string][]ignore.List{}, listsAbove(f.root)
	}
	for dir := rel; dir != "." && dir != "/"; {
		dir = path.Dir(dir)
		lists, isRead := f.inDir[dir]
		if !isRead {
			for _, lines := range IgnoreFiles(f.root, dir) {
				lists = append(lists, ignore.Parse(lines))
			}
			f.inDir[dir] = lists
		}
		if anyMatches(lists, rel) {
			return true
		}
	}
	return slices.ContainsFunc(f.above, func(l outerList) bool { return l.Match(path.Join(l.toRoot, rel)) })
}

// listsAbove leaves out a file that lists all of root. People do that to keep a second checkout out of an editor's
// index, and whoever starts an agent there wants it to see the work.
func listsAbove(root string) (found []outerList) {
	const anyName = "\x01"
	for dir, toRoot := root, ""; dir != filepath.Dir(dir); {
		dir, toRoot = filepath.Dir(dir), path.Join(filepath.Base(dir), toRoot)
		for _, lines := range IgnoreFiles(dir, ".") {
			if list := ignore.Parse(lines); !list.Match(path.Join(toRoot, anyName)) {
				found = append(found, outerList{list, toRoot})
			}
		}
	}
	return found
}

func anyMatches(lists []ignore.List, rel string) bool {
	return slices.ContainsFunc(lists, func(l ignore.List) bool { return l.Match(rel) })
}
