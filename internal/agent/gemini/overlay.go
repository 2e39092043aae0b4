package gemini

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/sys/fsutil"
)

const (
	homeVariable  = "GEMINI_CLI_HOME"
	ownExtension  = ".gemini/extensions/" + ownName
	ownFilePrefix = ".reanchor-overlay-"
	// homeFile holds the path of the real home.
	homeFile = ownFilePrefix + "home"
	// linkedMarker exists once the login files have been linked.
	linkedMarker = ".gemini/" + ownFilePrefix + "linked"
	lockWait     = 10 * time.Second
)

// overlay is a home directory that has our extension and links to everything else in the real home. It outlasts
// launches, because conversations name paths in it and after a crash it may hold the only copy of a file.
type overlay struct{ dir, home string }

// loginFiles are linked even before they exist, so that Gemini writes them straight to the real home.
func loginFiles() []string {
	return []string{"oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json", "google_accounts.json"}
}

func overlayFor(setup agent.Setup) (overlay, error) {
	home := cmp.Or(agent.Getenv(setup.Env, homeVariable), agent.Getenv(setup.Env, "HOME"))
	if home == "" {
		return overlay{}, errors.New("HOME is not set")
	}
	home = agent.AbsPath(setup.Dir, home)
	if outer, nested := overlayAt(home); nested {
		home = outer.home
	}
	return overlay{filepath.Join(setup.Cache, "gemini-home-"+digest(append([]string{home}, setup.Hook...)...)), home}, nil
}

func overlayAt(dir string) (o overlay, found bool) {
	home, err := os.ReadFile(filepath.Join(dir, homeFile))
	return overlay{dir, string(home)}, err == nil && filepath.IsAbs(dir) && filepath.IsAbs(string(home))
}

// syncOverlay does nothing unless dir is an overlay.
func syncOverlay(dir string) error {
	if o, found := overlayAt(dir); found {
		return o.sync()
	}
	return nil
}

// sync moves the files that Gemini wrote beside or over the links to the real home, and links that home's new
// files.
func (o overlay) sync() error {
	unlock, err := fsutil.Lock(filepath.Join(o.dir, ownFilePrefix+"lock"), lockWait)
	if err != nil {
		return err
	}
	defer unlock()
	for _, dir := range []string{"tmp", "history", "extensions"} {
		if err := os.MkdirAll(filepath.Join(o.home, ".gemini", dir), 0o700); err != nil {
			return err
		}
	}
	return errors.Join(o.linkLogins(), o.mirror("."), o.mirror(".gemini"), o.mirror(".gemini/extensions"))
}

// linkLogins treats a deleted link as a logout and deletes the real file, unless that is newer than the deletion.
func (o overlay) linkLogins() error {
	dir, err := os.Stat(filepath.Join(o.dir, ".gemini"))
	if err != nil {
		return err
	}
	wasLinked := fsutil.Exists(filepath.Join(o.dir, linkedMarker))
	intact := fsutil.Exists(filepath.Join(o.dir, ".gemini", "tmp")) // A cleaner of old files removes this link too.
	for _, name := range loginFiles() {
		link, target := filepath.Join(o.dir, ".gemini", name), filepath.Join(o.home, ".gemini", name)
		if fsutil.Exists(link) {
			continue
		}
		login, err := os.Stat(target)
		loggedOut := err == nil && wasLinked && intact && !login.ModTime().After(dir.ModTime())
		if loggedOut {
			if err := os.Remove(target); err != nil {
				return err
			}
		}
		if err := os.Symlink(target, link); err != nil {
			return err
		}
	}
	if wasLinked {
		return nil
	}
	return os.WriteFile(filepath.Join(o.dir, linkedMarker), nil, 0o600)
}

// mirror makes each entry of dir a link to the entry of the same name in the real home.
func (o overlay) mirror(dir string) (firstErr error) {
	ours, oursErr := os.ReadDir(filepath.Join(o.dir, dir))
	theirs, theirsErr := os.ReadDir(filepath.Join(o.home, dir))
	for _, entry := range slices.Concat(ours, theirs) {
		name := filepath.Join(dir, entry.Name())
		// Gemini is about to rename or remove these.
		temporary := strings.HasSuffix(name, ".lock") || strings.HasSuffix(name, ".tmp")
		isOurs := strings.HasPrefix(ownExtension+"/", name+"/") || strings.HasPrefix(entry.Name(), ownFilePrefix)
		if temporary || isOurs {
			continue
		}
		if err := moveAndLink(filepath.Join(o.dir, name), filepath.Join(o.home, name)); err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("cannot keep %s in sync with %s: %w", filepath.Join(o.dir, name), o.home, err))
		}
	}
	return cmp.Or(oursErr, theirsErr, firstErr)
}

// moveAndLink moves whatever is at path to target, and leaves a link in its place.
func moveAndLink(path, target string) error {
	if linked, _ := os.Readlink(path); linked == target {
		if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) && !slices.Contains(loginFiles(), filepath.Base(path)) {
			return os.Remove(path)
		}
		return nil
	}
	if err := move(path, target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Symlink(target, path); !errors.Is(err, fs.ErrExist) { // A new file waits for the next sync.
		return err
	}
	return nil
}

// move merges from into to. If the file at to is newer, it stays, and from gets a dated name beside it.
func move(from, to string) error {
	source, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(to); err == nil {
		to = resolved // Keep the user's own link, such as one to a dotfiles repository.
	}
	if existing, err := os.Stat(to); err == nil && (!source.IsDir() || !existing.IsDir()) {
		if sameContent(from, to) {
			return os.Remove(from)
		}
		if !source.Mode().IsRegular() || existing.IsDir() || existing.ModTime().After(source.ModTime()) {
			to += source.ModTime().Format(".reanchor-20060102-150405.000")
		}
	}
	if err := os.Rename(from, to); err == nil {
		return nil
	}
	if err := copyOver(from, to, source); err != nil {
		return err
	}
	if now, err := os.Lstat(from); err != nil || !source.IsDir() && !now.ModTime().Equal(source.ModTime()) {
		return err // It was written again meanwhile.
	}
	return os.Remove(from)
}

// copyOver handles what a rename cannot: a directory that exists, or another file system.
func copyOver(from, to string, source fs.FileInfo) error {
	switch {
	case source.IsDir():
		entries, err := os.ReadDir(from)
		err = errors.Join(err, os.MkdirAll(to, source.Mode().Perm()))
		for _, entry := range entries {
			err = errors.Join(err, move(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
		}
		return err
	case source.Mode().IsRegular():
		data, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		return errors.Join(renameio.WriteFile(to, data, source.Mode().Perm()), os.Chtimes(to, time.Time{}, source.ModTime()))
	}
	linked, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(linked, to)
}

func sameContent(a, b string) bool {
	first, errA := os.ReadFile(a)
	second, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}
