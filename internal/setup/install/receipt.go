package install

import (
	"crypto/sha256"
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
)

// maxReceipt is far above the size of any receipt.
const maxReceipt = 1 << 20

// receipt is what an install found. Without it an uninstall still takes out all of ours, but cannot
// tell whether an empty file, list or object was there before.
type receipt struct {
	Agent   string              `json:"agent"`
	Project string              `json:"project,omitempty"`
	Files   map[string]original `json:"files"`
}

// original is a file as it was before the install. Settings hold secrets, so it is no copy: it is
// told in pieces of the bare file, which is the installed one with our part taken out.
type original struct {
	Existed     bool     `json:"existed"`
	MissingDirs []string `json:"missing_dirs,omitempty"`
	// Bare is the bare file's digest. With another, somebody has edited the file since.
	Bare   string  `json:"bare"`
	Pieces []piece `json:"pieces,omitempty"`
}

// piece is a range of the bare file, and then any byte that the bare file lacks.
type piece struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Then []byte `json:"then,omitempty"`
}

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// afterChange gives the original for a file that is about to change, and may hold an older install.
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
	o.Bare, o.Pieces = digest(bare), splitIntoPieces(before, bare)
	return o, err
}

// restore takes our part out of document.
func (o original) restore(edit agent.Edit, document string) (string, error) {
	bare, err := edit.Remove(document)
	if err != nil || bare == document || digest(bare) != o.Bare {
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
	if data, err := text.ReadBytes(path, maxReceipt); err != nil || json.Unmarshal(data, &r) != nil {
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

// installedProjects lists those in which an agent's hooks were installed.
func installedProjects(receipts, name string) (roots []string) {
	entries, _ := os.ReadDir(receipts)
	for _, entry := range entries {
		if r := readReceipt(filepath.Join(receipts, entry.Name())); r.Agent == name && r.Project != "" {
			roots = append(roots, r.Project)
		}
	}
	return roots
}
