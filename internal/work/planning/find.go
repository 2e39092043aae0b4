package planning

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxVisited bounds the directory entries that one pattern may cost.
const maxVisited = 5000

func usualPatterns() []string {
	return []string{"docs/envisioning", "docs/features/*/{spec,plan,tasks}.md", "docs/migrations", "docs/architecture/decisions", "docs/sprints", "specs"}
}

// find lists the documents that the patterns name, or that are in a directory that they name.
func find(tree fs.FS, patterns []string) (found []string) {
	for _, pattern := range patterns {
		pattern = path.Clean(strings.TrimPrefix(filepath.ToSlash(pattern), "/"))
		base, _ := doublestar.SplitPattern(pattern + "/**")
		pattern = strings.ToLower(pattern)
		visited := 0
		_ = fs.WalkDir(tree, base, func(name string, entry fs.DirEntry, err error) error { // What cannot be read is not listed.
			visited++
			switch {
			case err != nil:
			case visited > maxVisited:
				return fs.SkipAll
			case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
				return fs.SkipDir
			case entry.Type().IsRegular() && matches(pattern, strings.ToLower(name)):
				found = append(found, name)
			}
			return nil
		})
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func matches(pattern, name string) bool {
	prose := slices.Contains([]string{".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc"}, path.Ext(name))
	return prose && (doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name))
}
