package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the text of a regular file of at most limit bytes, in UTF-8 with LF line ends.
func Read(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	return ToLF(Decode(data)), err
}

// Decode removes a BOM, and converts the text to UTF-8 if the BOM announces UTF-16. It leaves line
// ends and invalid UTF-8 as they are.
func Decode(data []byte) string {
	decoded, _, _ := transform.Bytes(newDecoder(), data) // Bad UTF-16 becomes U+FFFD, not an error.
	return string(decoded)
}

func newDecoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// ToLF replaces CRLF and CR line ends with LF.
func ToLF(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

// Open opens a regular file. It refuses a FIFO or a device, which could block for ever.
func Open(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return file, nil
}

// ReadBytes reads a regular file of at most limit bytes, without decoding it.
func ReadBytes(path string, limit int64) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d KB", path, limit>>10)
	}
	return data, err
}

func ReadStart(path string, limit int64) []byte { return readPart(path, limit, false) }

func ReadEnd(path string, limit int64) []byte { return readPart(path, limit, true) }

// readPart returns the first or last limit bytes of a regular file, or as many as can be read.
func readPart(path string, limit int64, atEnd bool) []byte {
	file, err := Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	part := make([]byte, min(size, limit))
	var offset int64
	if atEnd {
		offset = size - int64(len(part))
	}
	n, _ := file.ReadAt(part, offset) // what was read still counts
	return part[:n]
}

// Lines calls visit for each complete line of r, and returns how many bytes those lines took.
// It leaves an unfinished last line for a later call, because its writer may not be done, and skips
// any line longer than limit. visit must not keep the slice.
func Lines(r io.Reader, limit int, visit func(line []byte) error) (int64, error) {
	reader := bufio.NewReaderSize(r, 32<<10)
	var consumed, length int64
	var long []byte
	for {
		chunk, err := reader.ReadSlice('\n')
		length += int64(len(chunk))
		partial := errors.Is(err, bufio.ErrBufferFull)
		if (partial || len(long) > 0) && length <= int64(limit) {
			long = append(long, chunk...)
			chunk = long
		}
		switch {
		case partial:
			continue
		case errors.Is(err, io.EOF):
			return consumed, nil
		case err != nil:
			return consumed, err
		case length <= int64(limit):
			if err := visit(chunk); err != nil {
				return consumed, err
			}
		}
		consumed, length, long = consumed+length, 0, long[:0]
	}
}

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
