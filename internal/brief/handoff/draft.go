package handoff

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
	"reanchor/internal/work/probe"
)

// Path is the handoff's path in a worktree.
const Path = git.HandoffPath

const maxFile = 64 << 10 // a larger handoff is neither read nor replaced

// Draft is the handoff as it would be written now.
type Draft struct {
	Path     string   `json:"path"`
	Content  string   `json:"text"`
	Written  bool     `json:"written"`
	Warnings []string `json:"warnings"`
	// SavedDraft is the path of the draft that was saved when the run ended, if any.
	SavedDraft string `json:"kept_draft,omitempty"`

	root, before string
}

// Compose drafts the worktree's handoff. It fails on an unreadable one, whose text would be lost.
func Compose(ctx context.Context, run probe.Run) (Draft, error) {
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	return compose(run, readWork(ctx, run))
}

func compose(run probe.Run, w work) (Draft, error) {
	before, err := load(w.root)
	if err != nil {
		return Draft{}, fmt.Errorf("cannot read the existing handoff: %w. It was not changed; fix or remove it", err)
	}
	d := Draft{Path: filepath.Join(w.root, Path), Warnings: []string{}, SavedDraft: SavedDraftPath(run.Run), root: w.root, before: before}
	var omitted int
	d.Content, omitted = rewrite(parse(before), newUpdate(run, w, time.Now()))
	if lines, tokens := measure(d.Content); !fits(d.Content) {
		d.Warnings = append(d.Warnings, fmt.Sprintf("the handoff has %d lines and about %d tokens, over the limit of %d and %d, "+
			"because text that a person wrote in it is never cut; shorten that text", lines, tokens, maxLines, maxTokens))
	}
	if omitted > 0 {
		d.Warnings = append(d.Warnings, text.Count(omitted, "item")+" did not fit in the handoff")
	}
	if w.problem != "" {
		d.Warnings = append(d.Warnings, w.problem)
	}
	return d, nil
}

// Write puts the draft in the worktree, unless the file was edited since the draft was made.
func (d *Draft) Write() error {
	now, err := load(d.root)
	if err == nil && now != d.before {
		return fmt.Errorf("%s changed while the draft was shown, so it was not overwritten; run `reanchor handoff` again", Path)
	}
	if err == nil {
		err = save(d.root, d.Content)
	}
	if err != nil {
		return fmt.Errorf("cannot write the handoff: %w", err)
	}
	d.Written = true
	if err := os.Remove(d.SavedDraft); err == nil { // There may be none, or a sandbox may forbid it.
		d.SavedDraft = ""
	}
	return nil
}

// SavedDraftPath returns the path of the draft that is saved with a run, or "" if there is none.
func SavedDraftPath(run store.Run) string {
	if run == (store.Run{}) || !fsutil.Exists(run.HandoffFile()) {
		return ""
	}
	return run.HandoffFile()
}

// AtEnd implements handoff.auto_trigger at the end of a session. If work was done, mode yolo writes the handoff
// and mode ask saves a draft with the run, unless its command is no agent.
// AtEnd never prompts, and may be called twice.
func AtEnd(ctx context.Context, run probe.Run) error {
	settings, s := run.Config.Handoff, run.State
	if !settings.AutoTrigger || run.Run == (store.Run{}) || s.Agent == "" && settings.Mode != config.HandoffYolo {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	w := readWork(ctx, run)
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil // A partial result must not replace a complete handoff.
	}
	changed := len(w.changes) > 0 && s.Repository(w.root).Root != ""
	if !changed && len(s.Notebook.Notes)+len(s.Notebook.Todo) == 0 {
		return nil
	}
	d, err := compose(run, w)
	switch {
	case err != nil || sameApartFromTime(d.before, d.Content):
		return err
	case settings.Mode == config.HandoffYolo:
		return d.Write()
	}
	if err := renameio.WriteFile(run.Run.HandoffFile(), []byte(d.Content), 0o600); err != nil {
		return fmt.Errorf("cannot save the draft of the handoff: %w", err)
	}
	return nil
}

func sameApartFromTime(before, after string) bool {
	a, b := parse(before), parse(after)
	for _, key := range []string{keyUpdated, keyPressure} {
		a.set(key, "")
		b.set(key, "")
	}
	return a.withoutStamp() == b.withoutStamp()
}

func readFile(path string) (string, error) {
	content, err := textfile.Read(path, maxFile)
	if err == nil && strings.ContainsRune(content, 0) {
		return "", fmt.Errorf("%s is not text; save it as UTF-8", path)
	}
	return content, err
}

// load returns a worktree's handoff, or "" if there is none. It refuses a symbolic link, with which an
// untrusted repository could have another file shown or overwritten.
func load(root string) (string, error) {
	tree, err := os.OpenRoot(root)
	if err != nil {
		return "", err
	}
	defer tree.Close()
	switch info, err := tree.Lstat(Path); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("%w; .context has to be a directory inside the worktree", err)
	case info.Mode()&fs.ModeSymlink != 0:
		return "", fmt.Errorf("%s is a symbolic link, which is not followed", Path)
	}
	return readFile(filepath.Join(root, Path))
}

// save replaces the file atomically. os.Root keeps every step inside the worktree.
func save(root, content string) error {
	tree, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer tree.Close()
	if err := tree.MkdirAll(filepath.Dir(Path), 0o775); err != nil {
		return err
	}
	draft := Path + "." + rand.Text()
	file, err := tree.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o664)
	if err != nil {
		return err
	}
	defer func() { _ = tree.Remove(draft) }()
	if info, missing := tree.Lstat(Path); missing == nil {
		_ = file.Chmod(info.Mode().Perm()) // Not every file system has modes.
	}
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return tree.Rename(draft, Path)
}
