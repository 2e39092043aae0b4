package planning

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"reanchor/internal/text"
)

// maxFile is the size past which a checklist is refused.
const maxFile = 1 << 20

// noBreakSpace is what a web page or a word processor may give for a space.
const noBreakSpace = "\u00a0"

// Read gives the checklist in a file.
func Read(path string) (Checklist, error) {
	data, err := text.ReadBytes(path, maxFile)
	return parseBytes(data), err
}

func parseBytes(data []byte) Checklist {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // Bad bytes are replaced.
	return parse(strings.NewReplacer("\r\n", "\n", "\r", "\n", noBreakSpace, " ").Replace(string(decoded)))
}

// Mark reads the file as it is now, lets change set each task's Done, and writes those boxes and
// no other byte. The file is replaced in one step, and keeps its mode.
func Mark(path string, change func(Checklist)) (Checklist, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	data, err := text.ReadBytes(path, maxFile)
	if err != nil {
		return nil, err
	}
	list, marked := parseBytes(data), bytes.Clone(data)
	change(list)
	boxes := afterBrackets(data)
	lastFirst := slices.SortedFunc(slices.Values(list), func(a, b Task) int { return b.bracket - a.bracket })
	for _, t := range lastFirst {
		switch at := boxes[t.bracket]; {
		case t.Done == (data[at] == 'x' || data[at] == 'X'):
		case !t.Done:
			marked[at] = ' '
		case bytes.HasPrefix(data[at:], []byte(noBreakSpace)):
			marked = slices.Replace(marked, at, at+len(noBreakSpace), 'x')
		default:
			marked[at] = 'x'
		}
	}
	if bytes.Equal(data, marked) {
		return list, nil
	}
	if err := renameio.WriteFile(path, marked, 0o600, renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return list, nil
}

// afterBrackets gives, for each opening bracket, the offset of the next character's low byte.
func afterBrackets(data []byte) (offsets []int) {
	bracket, next := []byte("["), 1
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		bracket, next = []byte("[\x00"), 2
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		bracket, next = []byte("\x00["), 3
	}
	for i := 0; i < len(data); i += len(bracket) {
		if bytes.HasPrefix(data[i:], bracket) {
			offsets = append(offsets, i+next)
		}
	}
	return offsets
}
