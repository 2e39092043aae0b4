package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/textfile"
)

// Git runs with its filters off, so it compares a file on disk with the pointer or the ciphertext that it has stored.
// This file corrects that.

const (
	lfsDriver   = "lfs"
	lfsVersion  = "version https://git-lfs.github.com/spec/v1\n"
	cryptDriver = "git-crypt" // or that, a dash, and the name of a key
)

// filters knows which files git would convert. Its zero value has none.
type filters struct {
	attributes *Attributes
	settings   Config
}

// driverOf returns the name of the configured filter that converts a file, or "".
func (f filters) driverOf(path string) string {
	if f.attributes == nil {
		return ""
	}
	driver := f.attributes.Filter(path)
	if driver == "" {
		return ""
	}
	if key := "filter." + driver; f.settings.Get(key+".clean")+f.settings.Get(key+".smudge")+f.settings.Get(key+".process") == "" {
		return ""
	}
	return driver
}

// Filtered returns those of the paths that a configured filter, such as LFS or git-crypt, converts.
func (r Repo) Filtered(ctx context.Context, paths []string) (map[string]bool, error) {
	g, err := r.worktreeRunner(ctx)
	filtered := map[string]bool{}
	for _, path := range paths {
		filtered[path] = g.filters.driverOf(path) != ""
	}
	return filtered, err
}

// filteredIDs returns the blob IDs that git would give to those of the regular files that LFS or git-crypt converts.
// It leaves out a file that cannot be read.
func (g runner) filteredIDs(ctx context.Context, paths []string) map[string]string {
	byDriver := map[string][]string{}
	for _, path := range paths {
		if driver := g.filters.driverOf(path); driver != "" {
			byDriver[driver] = append(byDriver[driver], path)
		}
	}
	found := map[string]string{}
	for driver, paths := range byDriver {
		var ids []string
		if driver == lfsDriver {
			ids = make([]string, len(paths))
			_ = fsutil.InParallel(len(paths), func(i int) { // After a panic, the IDs are missing.
				if ctx.Err() == nil {
					ids[i] = g.filters.settings.hashFormat().idOfPointer(filepath.Join(g.root, paths[i]))
				}
			})
		} else if withCrypt, isCrypt := g.withGitCrypt(driver); isCrypt {
			ids, _ = withCrypt.hashFiles(ctx, paths) // Without its key, git cannot tell either.
		}
		for i, id := range ids {
			if id != "" {
				found[paths[i]] = id
			}
		}
	}
	return found
}

// idOfPointer returns the ID of what LFS stores for a file, or "". LFS stores an empty file and a pointer as they are.
func (f HashFormat) idOfPointer(name string) string {
	const maxPointer = 1024
	if start := textfile.ReadStart(name, maxPointer); len(start) < maxPointer && strings.HasPrefix(string(start), lfsVersion) {
		return f.ID(start)
	}
	content, _, err := OpenContent(name)
	if err != nil {
		return ""
	}
	defer content.Close()
	digest := sha256.New()
	switch size, err := io.Copy(digest, content); {
	case err != nil:
		return ""
	case size == 0:
		return f.ID(nil)
	default:
		return f.ID(fmt.Appendf(nil, "%soid sha256:%x\nsize %d\n", lfsVersion, digest.Sum(nil), size))
	}
}

// withGitCrypt switches on one of git-crypt's drivers. The command is ours, with the program that is on PATH, so a
// repository's configuration still cannot choose what runs.
func (g runner) withGitCrypt(driver string) (withCrypt runner, isCrypt bool) {
	key, hasKey := strings.CutPrefix(driver, cryptDriver+"-")
	if driver != cryptDriver && !hasKey || strings.Contains(driver, "=") {
		return g, false
	}
	if g.filters.settings.Values("filter."+driver+".process") != nil { // Git then never runs "clean".
		return g, false
	}
	program, err := exec.LookPath(cryptDriver)
	if err != nil {
		return g, false
	}
	// Git gives the command to a shell, after it has expanded each percent sign.
	quote := func(word string) string { return "'" + strings.NewReplacer("'", `'\''`, "%", "%%").Replace(word) + "'" }
	command := quote(program) + " clean"
	if hasKey {
		command += " " + quote("--key-name="+key)
	}
	g.options = append(slices.Clip(g.options), "-c", "filter."+driver+".clean="+command, "-c", "filter."+driver+".required=true")
	return g, true
}

// withoutFalseChanges corrects the entries of the filtered files that git, with its filters on, would find unchanged.
func (t repoStatus) withoutFalseChanges(ctx context.Context) (repoStatus, error) {
	indexBlobs := map[string]string{}
	var paths []string
	for _, e := range t.entries {
		if e.onlyContentDiffers && t.git.filters.driverOf(e.Path) != "" {
			indexBlobs[e.Path], paths = e.indexBlob.ID, append(paths, e.Path)
		}
	}
	if len(paths) == 0 {
		return t, nil
	}
	recorded, err := t.git.recordedStats(ctx, paths)
	if err != nil {
		return t, err
	}
	t.unchanged = map[string]string{}
	var touched []string
	for i, now := range fsutil.LstatAll(t.git.root, paths) {
		switch path, then := paths[i], recorded[paths[i]]; {
		case then == indexStatOf(now): // Git read it only because the index was written in the same second, as after a clone.
			t.unchanged[path] = indexBlobs[path]
		case then.size == 0 || then.size == uint32(now.Size): // Git records no size for a file that it has to read again.
			touched = append(touched, path)
		}
	}
	for path, id := range t.git.filteredIDs(ctx, touched) {
		if id == indexBlobs[path] {
			t.unchanged[path] = id
		}
	}
	for i, e := range t.entries {
		if t.unchanged[e.Path] != "" {
			t.entries[i].unstaged = false
		}
	}
	t.entries = slices.DeleteFunc(t.entries, func(e statusEntry) bool { return t.unchanged[e.Path] != "" && !e.Staged })
	return t, nil
}

// indexStat is what the index records of a file. The times are in nanoseconds.
type indexStat struct {
	changed, modified int64
	size              uint32
}

func indexStatOf(s fsutil.Stat) indexStat { return indexStat{s.Changed, s.Modified, uint32(s.Size)} }

// recordedStats leaves out a file whose record it cannot understand.
func (g runner) recordedStats(ctx context.Context, paths []string) (map[string]indexStat, error) {
	const (
		maxNamed = 200 // For more paths it is quicker to list the whole index.
		format   = "  ctime: %d:%d\n  mtime: %d:%d\n  dev: %d\tino: %d\n  uid: %d\tgid: %d\n  size: %d"
	)
	args := []string{"ls-files", "-z", "--debug", "--"}
	if len(paths) <= maxNamed {
		args = append(args, paths...)
	}
	out, err := g.output(ctx, args...)
	stats, wanted := map[string]indexStat{}, map[string]bool{}
	for _, path := range paths {
		wanted[path] = true
	}
	for out != "" { // Each path ends with a NUL, and five lines follow it.
		path, rest, _ := strings.Cut(out, "\x00")
		lines := strings.SplitAfterN(rest, "\n", 6)
		if len(lines) < 6 {
			break
		}
		out = lines[5]
		if !wanted[path] {
			continue
		}
		var changed, changedNanos, modified, modifiedNanos, unused int64
		var size uint32
		record := strings.Join(lines[:5], "")
		if _, err := fmt.Sscanf(record, format, &changed, &changedNanos, &modified, &modifiedNanos, &unused, &unused, &unused, &unused, &size); err == nil {
			stats[path] = indexStat{time.Unix(changed, changedNanos).UnixNano(), time.Unix(modified, modifiedNanos).UnixNano(), size}
		}
	}
	return stats, err
}
