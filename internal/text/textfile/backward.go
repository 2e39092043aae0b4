package textfile

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
)

// ErrLongLine stands for a line that Backward skipped.
var ErrLongLine = errors.New("the line is too long")

// Backward yields the lines in the first size bytes of r, last first and without their line ends. It skips empty
// lines, yields ErrLongLine in place of one longer than limit, and stops after any other error. Short lines share
// their memory with their neighbours, so clone one to keep it for long.
func Backward(r io.ReaderAt, size int64, limit int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		buffer := make([]byte, min(size, 128<<10))
		for end := size; end > 0; {
			lines, start, err := lastLines(r, end, buffer, limit)
			if err != nil && (!yield("", err) || !errors.Is(err, ErrLongLine)) {
				return
			}
			// A search forward is many times faster than one backward.
			for _, line := range slices.Backward(strings.Split(lines, "\n")) {
				if line := strings.TrimSuffix(line, "\r"); line != "" && !yield(TrimBOM(line), nil) {
					return
				}
			}
			end = start - 1
		}
	}
}

// lastLines returns the whole lines before end that fit in buffer, or else one longer line, and where they start.
func lastLines(r io.ReaderAt, end int64, buffer []byte, limit int) (lines string, start int64, err error) {
	for start = end; start > 0; {
		block := buffer[:min(start, int64(len(buffer)))]
		isLast := start == end
		start -= int64(len(block))
		if n, err := r.ReadAt(block, start); n < len(block) {
			return "", 0, err
		}
		first := bytes.IndexByte(block, '\n')
		if isLast && first >= 0 {
			return string(block[first+1:]), start + int64(first) + 1, nil
		}
		if first >= 0 {
			start += int64(bytes.LastIndexByte(block, '\n')) + 1
			break
		}
	}
	if end-start > int64(limit) {
		return "", start, ErrLongLine
	}
	var line strings.Builder
	line.Grow(int(end - start))
	_, err = io.CopyBuffer(&line, io.NewSectionReader(r, start, end-start), buffer)
	return line.String(), start, err
}
