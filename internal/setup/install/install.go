package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
)

// Target is one agent's settings, the user's or a project's.
type Target struct {
	Name      string
	Installer agent.Installer
	Site      agent.InstallTarget
	Receipts  string // the directory with a receipt for each install
}

// Plan lists changes that have not been written yet.
type Plan struct {
	Changes []fsutil.Change
	Caveats []string     // what could keep the hooks from running
	Finish  func() error // must be called after the changes are written
}

// Install plans to add the hooks, or to bring them up to date.
func (t Target) Install() (Plan, error) {
	if err := t.checkNotInstalledTwice(); err != nil {
		return Plan{}, err
	}
	edits, err := t.edits()
	if err != nil {
		return Plan{}, err
	}
	var plan Plan
	earlier, next := readReceipt(t.receiptPath()), receipt{Agent: t.Name, Project: t.Site.Project, Files: map[string]original{}}
	for _, edit := range edits {
		change, err := t.planEdit(edit.Path, edit.Add)
		if err != nil {
			return Plan{}, err
		}
		if change.New != change.Old {
			plan.Changes = append(plan.Changes, change)
		}
		next.Files[edit.Path], err = earlier.Files[edit.Path].afterChange(edit, change)
		if err != nil {
			return Plan{}, err
		}
		if edit.Caveat != nil && edit.Caveat(change.New) != "" {
			plan.Caveats = append(plan.Caveats, edit.Path+": "+edit.Caveat(change.New))
		}
	}
	plan.Finish = func() error { return next.save(t.receiptPath()) }
	return plan, nil
}

func (t Target) Uninstall() (Plan, error) {
	edits, err := t.edits()
	if err != nil {
		return Plan{}, err
	}
	var plan Plan
	var files, dirs []string
	originals := readReceipt(t.receiptPath()).Files
	for _, edit := range edits {
		was := originals[edit.Path]
		change, err := t.planEdit(edit.Path, func(document string) (string, error) { return was.restore(edit, document) })
		if err != nil {
			return Plan{}, err
		}
		if change.New != change.Old {
			plan.Changes = append(plan.Changes, change)
			if change.New == "" && !was.Existed {
				files = append(files, change.Path)
			}
		}
		dirs = append(dirs, was.MissingDirs...)
	}
	plan.Finish = func() (err error) {
		for _, file := range files {
			err = errors.Join(err, os.Remove(file))
		}
		_ = os.Remove(t.receiptPath()) // There may be none.
		slices.Sort(dirs)
		for _, dir := range slices.Backward(append(dirs, t.Receipts)) {
			_ = syscall.Rmdir(dir) // It stays if it is not empty.
		}
		return err
	}
	return plan, nil
}

func (t Target) edits() ([]agent.Edit, error) {
	edits, err := t.Installer.Install(t.Site)
	for _, edit := range edits {
		if exclusion, inGit := gitExcludeEdit(t.Site.Project, edit.Path); edit.Private && inGit {
			edits = append(edits, exclusion)
		}
	}
	return edits, err
}

// planEdit follows the user's own symbolic links anywhere, but a cloned project's only inside that project.
func (t Target) planEdit(path string, edit func(string) (string, error)) (fsutil.Change, error) {
	within := "/"
	if project := t.Site.Project; project != "" && strings.HasPrefix(path, project+"/") {
		within = project
	}
	return fsutil.PlanChange(within, path, edit)
}

// checkNotInstalledTwice refuses to have both the user's hooks and a project's, which would record every event twice.
func (t Target) checkNotInstalledTwice() error {
	others := []string{""}
	if t.Site.Project == "" {
		others = installedProjects(t.Receipts, t.Name)
	}
	for _, project := range others {
		other := t
		other.Site.Project = project
		switch {
		case !other.installed():
		case project == "":
			return fmt.Errorf("%s already has the hooks in every project; to install them only in some, run `reanchor uninstall %[1]s` first", t.Name)
		default:
			return fmt.Errorf("%s would run the hooks twice in %s; run `reanchor uninstall %[1]s --project` there first", t.Name, project)
		}
	}
	return nil
}

func (t Target) installed() bool {
	edits, err := t.Installer.Install(t.Site)
	if err != nil {
		return false
	}
	change, err := t.planEdit(edits[0].Path, edits[0].Remove)
	return err == nil && change.New != change.Old
}

// StablePath returns the path by which hooks should run the program self. It prefers a link on PATH, which
// survives an upgrade that moves its target.
func StablePath(self, path string) string {
	own, _ := os.Stat(self) // After an error, SameFile reports false.
	for _, dir := range filepath.SplitList(path) {
		candidate := filepath.Join(dir, "reanchor")
		info, _ := os.Stat(candidate)
		lessStable := IsTemporary(candidate) && !IsTemporary(self)
		if filepath.IsAbs(dir) && os.SameFile(own, info) && !lessStable {
			return candidate
		}
	}
	// Homebrew, pnpm and Bun put the version in the path, and keep a link without it.
	for _, link := range [][2]string{
		{`/Cellar/reanchor/[^/]+/`, "/opt/reanchor/"},
		{`(/node_modules)?/\.(pnpm|bun)/[^/]+/node_modules/`, "/node_modules/"},
		{`/\.(pnpm|bun)/[^/]+/node_modules/`, "/.$1/node_modules/"},
	} {
		candidate := regexp.MustCompile(link[0]).ReplaceAllString(self, link[1])
		if info, _ := os.Stat(candidate); candidate != self && os.SameFile(own, info) {
			return candidate
		}
	}
	return self
}

// IsTemporary reports whether a path is likely to be deleted soon.
func IsTemporary(path string) bool {
	return strings.HasPrefix(path, filepath.Clean(os.TempDir())+"/") || strings.Contains(path, "/go-build") || strings.Contains(path, "/_npx/")
}

// gitExcludeEdit lists a project's file in info/exclude, which is never committed.
func gitExcludeEdit(project, path string) (edit agent.Edit, inGit bool) {
	found, err := git.Find(project)
	if project == "" || err != nil {
		return edit, false
	}
	lines := "# Added by `reanchor install`:\n" + strings.TrimPrefix(path, project) + "\n"
	return agent.Edit{
		Path: filepath.Join(found.CommonDir, "info", "exclude"),
		Add: func(list string) (string, error) {
			switch {
			case strings.Contains(list, lines):
				return list, nil
			case list != "" && !strings.HasSuffix(list, "\n"):
				list += "\n"
			}
			return list + lines, nil
		},
		Remove: func(list string) (string, error) { return strings.ReplaceAll(list, lines, ""), nil },
	}, true
}

func (t Target) receiptPath() string {
	// The name depends on the settings file, because environment variables can select another one.
	where := t.Site.Project
	if edits, err := t.Installer.Install(t.Site); err == nil {
		where = edits[0].Path
	}
	return filepath.Join(t.Receipts, fmt.Sprintf("%s-%.16s.json", t.Name, text.Digest(where)))
}

const maxReceiptBytes = 1 << 20

// receipt records the files as they were before an install. Without it, an uninstall still removes our hooks, but
// cannot know whether an empty file, list or object was there before.
type receipt struct {
	Agent   string              `json:"agent"`
	Project string              `json:"project,omitempty"`
	Files   map[string]original `json:"files"`
}

// original describes a file before the install. Settings contain secrets, so it stores no copy, but ranges of the
// "bare" file: the installed file with our part removed.
type original struct {
	Existed     bool     `json:"existed"`
	MissingDirs []string `json:"missing_dirs,omitempty"`
	// Bare is the bare file's digest. If it differs, somebody has edited the file since.
	Bare   string  `json:"bare"`
	Pieces []piece `json:"pieces,omitempty"`
}

// piece is a range of the bare file, optionally followed by one byte that the bare file lacks.
type piece struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Then []byte `json:"then,omitempty"`
}

// afterChange returns the original to record for a change. The file may already contain an older install.
func (o original) afterChange(edit agent.Edit, change fsutil.Change) (original, error) {
	before, err := o.restore(edit, change.Old)
	if err != nil {
		return o, err
	}
	if before == change.Old {
		_, err := os.Stat(change.Path)
		o = original{Existed: err == nil, MissingDirs: missingDirs(change.Path)}
	}
	bare, err := edit.Remove(change.New)
	o.Bare, o.Pieces = text.Digest(bare), splitIntoPieces(before, bare)
	return o, err
}

// restore removes our part from document. Unless it was edited since the install, it gets its original bytes back.
func (o original) restore(edit agent.Edit, document string) (string, error) {
	bare, err := edit.Remove(document)
	if err != nil || bare == document || text.Digest(bare) != o.Bare {
		return bare, err
	}
	var restored strings.Builder
	for _, p := range o.Pieces {
		if p.From < 0 || p.From > p.To || p.To > len(bare) {
			return bare, nil // The receipt is damaged.
		}
		restored.WriteString(bare[p.From:p.To] + string(p.Then))
	}
	return restored.String(), nil
}

func splitIntoPieces(content, bare string) (pieces []piece) {
	for content != "" {
		n := sort.Search(len(content), func(i int) bool { return !strings.Contains(bare, content[:i+1]) })
		from := strings.Index(bare, content[:n])
		p := piece{From: from, To: from + n}
		if n == 0 {
			p.Then, n = []byte{content[0]}, 1
		}
		pieces, content = append(pieces, p), content[n:]
	}
	return pieces
}

func missingDirs(path string) (dirs []string) {
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !os.IsNotExist(err) {
			return dirs
		}
		dirs = append(dirs, dir)
	}
}

func readReceipt(path string) (r receipt) {
	if data, err := textfile.ReadBytes(path, maxReceiptBytes); err != nil || json.Unmarshal(data, &r) != nil {
		return receipt{}
	}
	return r
}

func (r receipt) save(path string) error {
	data, err := json.Marshal(r)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = renameio.WriteFile(path, data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("the hooks are installed, but the state directory, which they need, is not writable: %w", err)
	}
	return nil
}

// installedProjects lists the projects in which an agent's hooks were installed.
func installedProjects(receipts, name string) (roots []string) {
	entries, _ := os.ReadDir(receipts)
	for _, entry := range entries {
		if r := readReceipt(filepath.Join(receipts, entry.Name())); r.Agent == name && r.Project != "" {
			roots = append(roots, r.Project)
		}
	}
	return roots
}
