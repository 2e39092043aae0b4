package textfile

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const bom = "\ufeff"

// TrimBOM removes a UTF-8 BOM from text that must not be decoded: a single line, a payload, or a
// file that is being edited in place.
func TrimBOM[T string | []byte](s T) T {
	if len(s) >= len(bom) && string(s[:len(bom)]) == bom {
		return s[len(bom):]
	}
	return s
}

// LineEnd returns the line end for new lines in a file: CRLF if the file has any, and otherwise LF.
func LineEnd(raw string) string {
	if strings.Contains(raw, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// CheckEditable returns an error if UTF-8 text cannot be inserted into a file that agents read.
func CheckEditable(raw string) error {
	if strings.ContainsRune(raw, 0) {
		return errors.New("it is UTF-16 or binary, which the agents do not read; save it as UTF-8")
	}
	return nil
}

// FormatLike gives text, which has LF line ends, the line ends and the UTF-8 BOM of the file raw.
func FormatLike(raw, text string) string {
	return strings.TrimSuffix(raw, TrimBOM(raw)) + strings.ReplaceAll(text, "\n", LineEnd(raw))
}

// ReplaceChars replaces single characters of a file with ASCII characters, and keeps its encoding and
// all its other bytes. The keys are offsets in Decode(raw), of characters from U+0001 to U+00FF.
func ReplaceChars(raw []byte, replacements map[int]byte) (edited []byte) {
	text, decoder, done := Decode(raw), newDecoder(), 0
	// advance returns the raw bytes of text[done:end]: the decoder stops when its output is full.
	advance := func(end int) []byte {
		_, n, _ := decoder.Transform(make([]byte, end-done), raw, true)
		consumed := raw[:n]
		raw, done = raw[n:], end
		return consumed
	}
	for _, offset := range slices.Sorted(maps.Keys(replacements)) {
		edited = append(edited, advance(offset)...)
		_, size := utf8.DecodeRuneInString(text[offset:])
		old := advance(offset + size)
		// In UTF-16 the character has a zero byte, which stays on its side.
		edited = append(edited, bytes.Replace(old, bytes.Trim(old, "\x00"), []byte{replacements[offset]}, 1)...)
	}
	return append(edited, raw...)
}
