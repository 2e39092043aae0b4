package profile

import (
	"testing"

	"reanchor/internal/testkit/fixture"
)

func FuzzProfile(f *testing.F) {
	fixture.AddFiles(f, "builtin/*.yaml")
	fixture.AddFiles(f, "../../../testdata/formats/profile-*.yaml")
	f.Fuzz(func(_ *testing.T, content string) {
		if p, _, err := Parse("any", content); err == nil {
			p.Resumed([]string{"--flag", "prompt"}, "session")
			p.Briefed([]string{"--flag"}, "/brief.md")
			p.BreakMatches("a brief\nthat was compacted")
		}
	})
}
