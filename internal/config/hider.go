package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/redact"
)

// A Hider judges the paths and the words of a call: whether they name a file whose contents must not be shown. It is
// not for concurrent use.
type Hider struct {
	config Config
	dir    string
	roots  []string // the rules of each count for all that is inside it
	cache  *hiderCache
}

// hiderCache holds what has been read from the disk. Most calls name the same few files.
type hiderCache struct {
	paths    map[string]redact.Paths // by root
	rootOf   map[string]string       // by directory; empty outside a repository
	resolved map[string]string       // by directory
}

// Hider returns a Hider for paths that are absolute or relative to dir. roots are the run's repositories, if known.
func (c Config) Hider(dir string, roots ...string) Hider {
	h := Hider{config: c, dir: dir, cache: &hiderCache{map[string]redact.Paths{}, map[string]string{}, map[string]string{}}}
	h.roots = append(slices.Clip(roots), cmp.Or(h.rootOf(dir), h.resolveDir(dir)))
	return h
}

// In returns the Hider for a call that ran in another directory.
func (h Hider) In(dir string) Hider {
	h.dir = dir
	return h
}

// Hides judges a file by its own name, and by where symbolic links lead.
func (h Hider) Hides(path string) bool { return h.judge(path, redact.Paths.Hidden) }

func (h Hider) judge(path string, isHidden func(redact.Paths, string) bool) bool {
	path = h.abs(path)
	inRealDir := filepath.Join(h.resolveDir(filepath.Dir(path)), filepath.Base(path))
	names := []string{path, inRealDir}
	if fsutil.Lstat(inRealDir).IsLink() {
		names = append(names, fsutil.Resolve(inRealDir))
	}
	for _, name := range slices.Compact(names) {
		for _, root := range h.rootsAround(name) {
			if relative, _ := fsutil.Below(root, name); isHidden(h.pathsOf(root), relative) {
				return true
			}
		}
	}
	return false
}

func (h Hider) abs(path string) string {
	if inHome, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(os.Getenv("HOME"), inHome)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(h.dir, path)
}

// rootsAround returns the directories by whose rules a path is judged. The last resort is "/".
func (h Hider) rootsAround(path string) (roots []string) {
	isAround := func(root string) bool { return root != "" && root != path && fsutil.IsWithin(path, root) }
	for _, root := range append(slices.Clip(h.roots), h.rootOf(filepath.Dir(path))) {
		if isAround(root) && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	if dir := h.resolveDir(h.dir); len(roots) == 0 && isAround(dir) {
		return []string{dir}
	} else if len(roots) == 0 {
		return []string{"/"}
	}
	return roots
}

func (h Hider) pathsOf(root string) redact.Paths {
	paths, isKnown := h.cache.paths[root]
	switch {
	case isKnown:
		return paths
	case root == "/": // The configured patterns are for a project: "tmp/" must not hide all of /tmp.
		paths = redact.NewPaths(root, nil, nil)
	default:
		paths = h.config.Paths(root)
	}
	h.cache.paths[root] = paths
	return paths
}

func (h Hider) rootOf(dir string) string {
	root, isKnown := h.cache.rootOf[dir]
	if !isKnown {
		if parent := filepath.Dir(dir); parent != dir && !fsutil.Exists(dir) {
			root = h.rootOf(parent)
		} else if found, err := git.Find(dir); err == nil {
			root = found.Root
		}
		h.cache.rootOf[dir] = root
	}
	return root
}

func (h Hider) resolveDir(dir string) string {
	if h.cache.resolved[dir] == "" {
		h.cache.resolved[dir] = fsutil.Resolve(dir)
	}
	return h.cache.resolved[dir]
}

// maxPath is longer than any path that the system accepts.
const maxPath = 4096

// Names is Hides for a word that may be no path at all, such as the name of a test or the filter in `jq .key`. If there
// is no such file, the word counts only if it can hardly be anything else.
func (h Hider) Names(word string) bool {
	if word == "" || len(word) > maxPath {
		return false
	}
	if info, err := os.Stat(h.abs(word)); err == nil {
		return !info.IsDir() && h.Hides(word)
	}
	return redact.IsSecretFileName(word) && h.Hides(word) || strings.ContainsAny(word, "./") && h.judge(word, redact.Paths.Excluded)
}

// anyFile is a name for testing whether a whole directory is hidden.
const anyFile = "*"

// NamedIn returns a hidden file that a command or a script names, also by a glob, or else a hidden directory that it
// works in. It returns "" if there is none. Zero facts are for a text that may read every directory that it names.
func (h Hider) NamedIn(text string, facts shell.Facts) string {
	if i := slices.IndexFunc(facts.Reads, h.Hides); i >= 0 {
		return facts.Reads[i]
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\\'\"`();|&<>=,:", r) })
	slices.Sort(words)
	words = slices.Compact(words)
	// `npm run build` does not read build/, and the tests in a package named secrets print no secrets.
	readsNamedDirs, isDirHidden := facts.Changes <= shell.ChangesWorktree && !facts.Check, redact.Paths.Hidden
	if facts.Check {
		isDirHidden = redact.Paths.Excluded
	}
	for _, dir := range append([]string{h.dir}, facts.Dirs...) {
		h := h.In(dir)
		if h.judge(anyFile, isDirHidden) {
			return h.abs(anyFile)
		}
		for _, word := range words {
			for _, path := range append([]string{word}, h.expand(word)...) {
				if h.Names(path) {
					return path
				}
				if inside := filepath.Join(path, anyFile); readsNamedDirs && isDir(h.abs(path)) && h.Hides(inside) {
					return inside
				}
			}
		}
	}
	return ""
}

// expand returns the files that a word matches, if it is a glob that is quick to expand.
func (h Hider) expand(word string) []string {
	if stars := strings.Count(word, "*"); stars == 0 || stars > 2 || !strings.ContainsFunc(word, unicode.IsLetter) {
		return nil
	}
	matches, _ := filepath.Glob(h.abs(word)) // A word that is no pattern matches nothing.
	return matches
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// CommandOutput is Output, but withholds all that a command printed if it names a hidden file.
func (h Hider) CommandOutput(output, command string) string {
	if path := h.NamedIn(command, shell.Observe(command, h.dir)); path != "" {
		if relative, isBelow := fsutil.Below(h.dir, path); isBelow {
			path = relative
		}
		return "(not shown: the command names " + path + ", which is secret or excluded)"
	}
	return h.Output(output)
}

// Output returns an output without the lines that it quotes from a hidden file.
func (h Hider) Output(output string) string {
	lines := strings.Split(output, "\n")
	isCited := map[string]bool{}
	for i, line := range lines {
		if path, isDiff := strings.CutPrefix(line, "+++ b/"); isDiff && h.Hides(path) {
			return "(not shown: it contains a diff of " + path + ", which is secret or excluded)"
		}
		path, _, cites := strings.Cut(line, ":")
		if !cites || strings.Contains(path, " ") {
			continue
		}
		if _, isJudged := isCited[path]; !isJudged {
			isCited[path] = h.Names(path)
		}
		if isCited[path] {
			lines[i] = path + ": (not shown)"
		}
	}
	for path, isHidden := range isCited {
		for i := 0; isHidden && i < len(lines); i++ {
			if strings.HasPrefix(lines[i], path+"-") { // grep shows the lines around a match like this.
				lines[i] = path + ": (not shown)"
			}
		}
	}
	return strings.Join(lines, "\n")
}
