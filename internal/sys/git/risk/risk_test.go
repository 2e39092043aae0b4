package risk

import "testing"

func TestRank(t *testing.T) {
	extra := []Surface{{Paths: []string{"core/"}, Level: Money}}
	for file, want := range map[string]Level{
		"src/PaymentsView.tsx": Money, "HTTPAuth2.go": Auth, "author.go": Code, "docs/billing.md": Docs, "auth_test.go": Docs,
		".github/workflows/a.yml": Deploy, "migrations/1.sql": Data, "a/core/b.go": Money, "requirements.txt": Code,
	} {
		var got Level
		text, _ := Rank(file, extra).MarshalText()
		if err := got.UnmarshalText(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", file, got, err, want)
		}
	}
}

func BenchmarkRank(b *testing.B) {
	for b.Loop() {
		Rank("services/orders/internal/HTTPHandler.go", nil)
	}
}
