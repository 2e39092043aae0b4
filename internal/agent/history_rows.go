package agent

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/rawjson"
	"reanchor/internal/text/redact"
	"reanchor/internal/text/textfile"
)

// MaxHistoryBytes limits one line of a transcript, and one output that was saved to a file.
const MaxHistoryBytes = 64 << 20

// ReadRows yields the entries that read finds in each line of a transcript in JSON Lines, from the last line to the
// first. read returns a row's entries oldest first. Lines that cannot be read are reported once.
func ReadRows(source HistorySource, read func(row rawjson.Object) ([]Entry, error)) iter.Seq2[Entry, error] {
	return EntriesOf(rowsBackward(source), read)
}

// EntriesOf is like ReadRows, for rows from any store that come newest first.
func EntriesOf[Row any](rows iter.Seq2[Row, error], read func(Row) ([]Entry, error)) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for row, err := range rows {
			var entries []Entry
			if err == nil {
				entries, err = read(row)
			}
			if err != nil && !yield(Entry{}, err) {
				return
			}
			for _, entry := range slices.Backward(entries) {
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}

// DamagedLine is the error for a transcript with a line that is not a JSON object, or is too long.
type DamagedLine struct{ Path string }

func (d DamagedLine) Error() string {
	return fmt.Sprintf("%s has lines that are damaged or longer than %d MB", d.Path, MaxHistoryBytes>>20)
}

func rowsBackward(source HistorySource) iter.Seq2[rawjson.Object, error] {
	return func(yield func(rawjson.Object, error) bool) {
		file, err := textfile.Open(source.Path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		size, _ := file.Seek(0, io.SeekEnd)
		if source.End > 0 {
			size = min(size, source.End)
		}
		// An agent ends a line within moments, so in an older file an unfinished one is damage.
		info, err := file.Stat()
		isFresh := err == nil && time.Since(info.ModTime()) < 10*time.Second
		if size == 0 && !isFresh {
			yield(nil, fmt.Errorf("%s is empty", source.Path))
			return
		}
		unfinished, reported := isFresh && endsMidLine(file, size), false
		for line, err := range textfile.Backward(file, size, MaxHistoryBytes) {
			row, whole := rawjson.Parse(line)
			more := true
			switch {
			case err != nil && !errors.Is(err, textfile.ErrLongLine):
				more = yield(nil, fmt.Errorf("cannot read %s: %w", source.Path, err))
			case whole:
				more = yield(row, nil)
			case err == nil && strings.TrimSpace(line) == "":
			case unfinished && strings.HasPrefix(line, "{"): // The agent is still writing it.
			case !reported:
				more, reported = yield(nil, DamagedLine{source.Path}), true
			}
			unfinished = false
			if !more {
				return
			}
		}
	}
}

func endsMidLine(file io.ReaderAt, size int64) bool {
	var last [1]byte
	_, err := file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}

// BodyText returns the text of a body that is a string, or a list of parts with a field "text".
func BodyText(body rawjson.Value) string { return BodyHead(body, math.MaxInt32) }

// BodyHead is like BodyText, but decodes only about the first limit bytes of each part.
func BodyHead(body rawjson.Value, limit int) string {
	if body.IsString() {
		return body.Head(limit)
	}
	var parts []string
	for part := range body.Items() {
		if text := part.Get("text").Head(limit); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

// ArgumentLines returns the values of a call's arguments, one on each line.
func ArgumentLines(arguments ...rawjson.Value) string {
	var lines []string
	for _, argument := range arguments {
		for name, value := range argument.Scalars() {
			lines = append(lines, maskedByName(name, value))
		}
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// maskedByName masks a value that only its name shows to be a secret, before that name is dropped.
func maskedByName(name, value string) string {
	const longestSecret = 200
	if name == "" || len(value) > longestSecret {
		return value
	}
	masked := redact.Text(name + ` = "` + value + `"`)
	return strings.TrimSuffix(strings.TrimPrefix(masked, name+` = "`), `"`)
}

// EditText describes the replacement of one text by another. Either may be empty.
func EditText(before, after string) string {
	if before == "" {
		return after
	}
	return after + "\n[in place of]\n" + before
}

// AbsPaths returns the paths that are not empty, made absolute.
func AbsPaths(dir string, paths ...string) []string {
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
	return text.Map(paths, func(path string) string { return AbsPath(dir, path) })
}

// PatchedPaths returns the files that a patch in the format of apply_patch names.
func PatchedPaths(patch, dir string) []string {
	named, _ := shell.FilesInAgentPatch(patch)
	return text.Map(named, func(path string) string { return AbsPath(dir, path) })
}

// ReplacedPaths returns those of them that it writes whole or deletes.
func ReplacedPaths(patch, dir string) []string {
	_, replaced := shell.FilesInAgentPatch(patch)
	return text.Map(replaced, func(path string) string { return AbsPath(dir, path) })
}

// ReadSavedOutput reads an output that an agent moved to a file of its own.
func ReadSavedOutput(path string) (string, error) {
	file, err := textfile.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	var output strings.Builder
	output.Grow(int(min(size, MaxHistoryBytes)))
	if _, err := io.Copy(&output, io.NewSectionReader(file, 0, MaxHistoryBytes)); err != nil {
		return "", err
	}
	if size > MaxHistoryBytes {
		err = fmt.Errorf("only the first %d MB of %s were read", MaxHistoryBytes>>20, path)
	}
	return output.String(), err
}

// Message returns the entry for a message, or none if it is blank.
func Message(kind EntryKind, text string) []Entry {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []Entry{{Kind: kind, Text: text}}
}
