package memory

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reanchor/internal/testkit/fixture"
)

func FuzzMemory(f *testing.F) {
	fixture.AddFiles(f, "../../../testdata/formats/memory-*.md")
	f.Add("1. a\x1b[2J\n  b {cite: &a 'x:1-', match: [*a, '{a,b}']}\n```\n- c `{cite: ../x:1}`")
	root := fixture.EmptyProject(f)
	fixture.Write(f, filepath.Join(root, "money.go"), "a\nb\nc\n")
	f.Fuzz(func(t *testing.T, content string) {
		fixture.Write(t, filepath.Join(root, SharedFile), content)
		m := Of(root, time.Now())
		facts, _ := m.List(t.Context())
		if shown := Show(facts).Text(time.Now()); strings.Contains(shown, "\x1b") {
			t.Fatalf("an escape in %q", shown)
		}
		if len(facts) > 0 {
			_, _ = m.Forget(t.Context(), facts[0].ID) // It cuts by offsets, and must not panic.
		}
	})
}
