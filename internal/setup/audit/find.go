package audit

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// maxFile is the size past which a file is not read. Claude Code's state can be large.
	maxFile, maxSettings = 4 << 20, 64 << 20
	// maxListings is how many directories one glob may open, and maxFiles how many files an agent may load.
	maxListings, maxFiles = 5000, 5000
)

func (l *loader) home() string {
	if dir := l.Getenv(l.agent.homeVariable); dir != "" {
		return filepath.Join(l.absPath(l.start, dir), l.agent.homeSuffix)
	}
	return filepath.Join(l.Home, l.agent.home)
}

func (l *loader) dirs(at place) []string {
	switch at {
	case agentHome:
		return []string{l.home()}
	case userHome:
		return []string{l.Home}
	case managed:
		return l.agent.managed
	case projectState:
		return []string{filepath.Join(l.home(), "projects", slug(l.Root))}
	case repoRoot:
		return []string{l.Root}
	case workingDir:
		return []string{l.start}
	case fromRepo:
		return dirsDownTo(l.Root, l.start)
	default:
		return dirsDownTo("/", l.start)
	}
}

func dirsDownTo(top, dir string) []string {
	if dir == top || dir == filepath.Dir(dir) {
		return []string{dir}
	}
	return append(dirsDownTo(top, filepath.Dir(dir)), dir)
}

func slug(path string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, path)
}

func (l *loader) inUse() bool {
	for _, sign := range l.agent.markers {
		for _, dir := range l.dirs(sign.at) {
			if slices.ContainsFunc(sign.globs, func(glob string) bool { return len(l.glob(dir, glob)) > 0 }) {
				return true
			}
		}
	}
	return false
}

// find gives the files of a source that have not been loaded yet.
func (l *loader) find(from source) []string {
	var found []string
	for _, dir := range l.dirs(from.at) {
		var here []string
		for _, glob := range from.globs {
			here = append(here, l.glob(dir, glob, doublestar.WithFilesOnly())...)
		}
		if from.firstOnly {
			here = here[:min(1, len(here))]
		}
		found = append(found, slices.DeleteFunc(here, func(path string) bool { return l.seen[realPath(path)] })...)
	}
	if len(found) == 0 && from.orElse != nil {
		return l.find(*from.orElse)
	}
	return found
}
