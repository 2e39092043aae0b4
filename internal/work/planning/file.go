package planning

import (
	"bytes"
	"fmt"
	"path/filepath"

	"reanchor/internal/text/textfile"

	"github.com/google/renameio/v2"
)

// maxFile is the size past which a checklist is refused.
const maxFile = 1 << 20

// noBreakSpace is what a web page or a word processor may give for a space.
const noBreakSpace = "\u00a0"

// Read returns the checklist in a file.
func Read(path string) (Checklist, error) {
	content, err := textfile.Read(path, maxFile)
	return parse(content), err
}

// Mark reads the file as it is now, lets change set each task's Done, and writes those boxes and
// no other byte. The file is replaced in one step, and keeps its mode.
func Mark(path string, change func(Checklist)) (Checklist, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	data, err := textfile.ReadBytes(path, maxFile)
	if err != nil {
		return nil, err
	}
	content := textfile.Decode(data)
	list := parse(textfile.ToLF(content))
	change(list)
	marked := textfile.ReplaceChars(data, changedBoxes(content, list))
	if bytes.Equal(data, marked) {
		return list, nil
	}
	if err := renameio.WriteFile(path, marked, 0o600, renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return list, nil
}

// changedBoxes returns the new character for each box that differs from its task, by offset in content.
func changedBoxes(content string, list Checklist) map[int]byte {
	var afterBracket []int
	for i := range len(content) {
		if content[i] == '[' {
			afterBracket = append(afterBracket, i+1)
		}
	}
	boxes := map[int]byte{}
	for _, t := range list {
		at := afterBracket[t.bracket]
		ticked := content[at] == 'x' || content[at] == 'X'
		if t.Done && !ticked {
			boxes[at] = 'x'
		} else if !t.Done && ticked {
			boxes[at] = ' '
		}
	}
	return boxes
}
