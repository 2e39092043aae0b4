package protect

import (
	"path/filepath"
	"slices"
	"testing"

	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text"
	"reanchor/protocol"
)

var shop = map[string]string{"billing/rates.txt": "", "web/app/[id]/page.tsx": "", "web/billing/a.ts": "", "db/migrations/1.sql": "", "go.mod": ""}

func TestWhatAValueOfProtectCovers(t *testing.T) {
	root, home := fixture.Repo(t, shop), fixture.Dir(t)
	t.Setenv("HOME", home)
	for _, c := range []struct{ dir, typed, covers, spares string }{
		{"", "billing/", "web/billing/a.ts", "billing.txt"},
		{"", "./billing", "billing/rates.txt", "web/billing/a.ts"},
		{"", "/billing/", "billing/new/x", "web/billing/a.ts"},
		{"", root + "/billing", "billing/rates.txt", "web/billing/a.ts"},
		{"", "db/**/*.sql", "db/migrations/2.sql", "db/README.md"},
		{"", "web/app/[id]", "web/app/[id]/page.tsx", "web/app/page.tsx"},
		{"", ".", "go.mod", home + "/x"},
		{"", "~/.ssh", home + "/.ssh/config", ".ssh/config"},
		{"web", "billing/", "web/billing/a.ts", "billing/rates.txt"},
		{"web", "../go.mod", "go.mod", "web/go.mod"},
		{"web", ".", "web/billing/a.ts", "go.mod"},
		{"web", "db/migrations", "db/migrations/1.sql", "web/a.ts"},
		{"web", "*.sql", "db/migrations/1.sql", "web/a.ts"},
	} {
		place := PlaceOf(t.Context(), filepath.Join(root, c.dir))
		pattern := place.OfLaunch([]string{place.Typed(c.typed)}, nil)[0].Pattern
		if !Matches(pattern, c.covers) || Matches(pattern, c.spares) {
			t.Errorf("%s in %q gives %s, which must cover %s and not %s", c.typed, c.dir, pattern, c.covers, c.spares)
		}
	}
}

func TestAPinProtectsOnlyWhatExists(t *testing.T) {
	place := PlaceOf(t.Context(), fixture.Repo(t, shop))
	for pin, want := range map[string][]string{
		"never touch billing/":                       {"./billing"},
		"Don't modify `go.mod` or the db directory.": {"./go.mod", "./db"},
		"leave migrations/ alone":                    {"migrations/"},
		"never edit *.sql":                           {"*.sql"},
		"never touch migrations":                     nil,
		"never touch payments/":                      nil,
		"don't change the billing logic":             nil,
		"keep billing/ tidy":                         nil,
	} {
		if got := text.Map(place.OfLaunch(nil, []string{pin}), func(p protocol.Protection) string { return p.Pattern }); !slices.Equal(got, want) {
			t.Errorf("%q protects %q, want %q", pin, got, want)
		}
	}
}
