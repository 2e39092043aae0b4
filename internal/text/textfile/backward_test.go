package textfile

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestBackwardYieldsEveryLineWhateverItsLength(t *testing.T) {
	const block, limit = 128 << 10, 300 << 10
	lengths := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 70, block - 2, block - 1, block, block + 1, 2 * block, limit + 1}), 0, 6)
	rapid.Check(t, func(t *rapid.T) {
		var lines, want []string
		for i, length := range lengths.Draw(t, "lengths") {
			line := strings.Repeat(string(rune('a'+i)), length)
			lines = append(lines, line)
			if length > limit {
				want = append(want, "too long")
			} else if length > 0 {
				want = append(want, line)
			}
		}
		text := strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		var got []string
		for line, err := range Backward(strings.NewReader(text), int64(len(text)), limit) {
			if errors.Is(err, ErrLongLine) {
				line = "too long"
			}
			got = append(got, line)
		}
		slices.Reverse(got)
		if !slices.Equal(got, want) {
			t.Fatalf("got %d lines that differ from the %d that were written", len(got), len(want))
		}
	})
}
