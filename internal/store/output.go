package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"reanchor/internal/text/textfile"
)

// OutputReader reads a run's captured output, across rotations.
type OutputReader struct {
	run  Run
	file *os.File
}

// ReadOutput starts at the oldest output that is kept.
func (r Run) ReadOutput() *OutputReader { return &OutputReader{run: r} }

// Found reports whether there has been any file to read.
func (o *OutputReader) Found() bool { return o.file != nil }

func (o *OutputReader) Close() { _ = o.file.Close() }

// CatchUp copies the output written since the last call.
func (o *OutputReader) CatchUp(to io.Writer) error {
	// Open the newest first. A rotation in between then shows one file twice, instead of hiding one.
	var files []*os.File
	for _, path := range []string{o.run.OutputLog(), o.run.OlderOutputLog()} {
		file, err := textfile.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot read the run's output: %w", err)
		}
		defer func() {
			if file != o.file {
				file.Close()
			}
		}()
		files = append(files, file)
	}
	files = slices.CompactFunc(files, sameFile)
	if o.file != nil {
		if i := slices.IndexFunc(files, func(file *os.File) bool { return sameFile(file, o.file) }); i >= 0 {
			files = files[:i]
		}
		files = append(files, o.file)
	}
	for _, file := range slices.Backward(files) {
		if file != o.file {
			o.Close()
			o.file = file
		}
		if _, err := io.Copy(to, file); err != nil {
			return fmt.Errorf("cannot copy the run's output: %w", err)
		}
	}
	return nil
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
