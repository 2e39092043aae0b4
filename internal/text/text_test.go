package text

import (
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
