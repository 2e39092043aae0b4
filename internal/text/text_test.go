package text

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"reanchor/internal/testkit/fixture"
)

func TestCutsStayWithinTheLimitAndValid(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		s, limit := rapid.StringN(0, 100, -1).Draw(t, "s"), rapid.IntRange(3, 200).Draw(t, "limit")
		for _, cut := range []func(string, int) string{Head, Tail, Ends, Short} {
			if got := cut(s, limit); len(got) > limit || !utf8.ValidString(got) || len(s) <= limit && got != s {
				t.Fatalf("%q", got)
			}
		}
	})
}

func TestLinesPassesOverLongAndUnfinishedOnes(t *testing.T) {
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
