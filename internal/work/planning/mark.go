package planning

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"reanchor/internal/text/textfile"
)

// Mark rereads the file, lets change set each task's Done, and rewrites only the changed boxes. It replaces the
// file atomically and keeps its mode.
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
	marked := withBoxes(data, content, list)
	if bytes.Equal(data, marked) {
		return list, nil
	}
	err = renameio.WriteFile(path, marked, 0o600, renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return list, nil
}

// withBoxes rewrites the inside of each box that differs from its task. content is the decoded data.
func withBoxes(data []byte, content string, list Checklist) (marked []byte) {
	var brackets []int
	for i := range len(content) {
		if content[i] == '[' {
			brackets = append(brackets, i)
		}
	}
	// The inside of a box may have any length. So both brackets are first replaced by its new mark, in a copy, and
	// the bytes that differ show where the box is in the file's own encoding.
	marks := map[int]byte{}
	for _, t := range list {
		start := brackets[t.bracket]
		end := start + strings.IndexByte(content[start:], ']')
		if t.Done == isTick(content[start+1:end]) {
			continue
		}
		marks[start], marks[end] = ' ', ' '
		if t.Done {
			marks[start], marks[end] = 'x', 'x'
		}
	}
	located, inside := textfile.ReplaceChars(data, marks), -1
	for i, b := range data {
		switch {
		case b == located[i] && inside < 0:
			marked = append(marked, b)
		case b == located[i]:
		case inside < 0:
			marked, inside = append(marked, b), i
		case bytes.IndexByte(data[inside:i], 0) >= 0: // UTF-16, in either byte order
			marked, inside = append(marked, 0, located[i], 0, b), -1
		default:
			marked, inside = append(marked, located[i], b), -1
		}
	}
	return marked
}
