package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sort"
	"strings"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/text/textfile"
)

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
		return fmt.Errorf("the hooks are installed, but cannot write in the state directory, which they need: %w", err)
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
