package textfile

import (
	"slices"
	"strings"
	"testing"
)

func TestLinesSkipsLongAndUnfinishedLines(t *testing.T) {
	const limit = 100 << 10
	complete := "a\n" + strings.Repeat("b", limit-1) + "\n" + strings.Repeat("c", limit) + "\nd\n"
	var lengths []int
	read, err := Lines(strings.NewReader(complete+"unfinished"), limit, func(line []byte) error {
		lengths = append(lengths, len(line))
		return nil
	})
	if err != nil || read != int64(len(complete)) || !slices.Equal(lengths, []int{2, limit, 2}) {
		t.Errorf("%v, %d bytes, lines of %v", err, read, lengths)
	}
}
