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

func TestInListAgreesWithSplit(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		item, list := rapid.StringMatching(`[ab,]{0,3}`).Draw(t, "item"), rapid.StringMatching(`[ab,]{0,10}`).Draw(t, "list")
		if want := item != "" && slices.Contains(strings.Split(list, ","), item); InList(item, list, ',') != want {
			t.Fatalf("want %v", want)
		}
	})
}
