package text

import (
	"io"
	"os"

	"reanchor/internal/text/textfile"
)

// Deprecated: use textfile.Open.
func Open(path string) (*os.File, error) { return textfile.Open(path) }

// Deprecated: use textfile.ReadBytes.
func ReadBytes(path string, limit int64) ([]byte, error) { return textfile.ReadBytes(path, limit) }

// Deprecated: use textfile.Read.
func ReadFile(path string, limit int64) (string, error) { return textfile.Read(path, limit) }

// Deprecated: use textfile.ReadStart.
func ReadStart(path string, limit int64) []byte { return textfile.ReadStart(path, limit) }

// Deprecated: use textfile.ReadEnd.
func ReadEnd(path string, limit int64) []byte { return textfile.ReadEnd(path, limit) }

// Deprecated: use textfile.Lines.
func Lines(r io.Reader, limit int, visit func(line []byte) error) (int64, error) {
	return textfile.Lines(r, limit, visit)
}
