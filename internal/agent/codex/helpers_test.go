package codex

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

type events = []protocol.Event

// captured reads what Codex 0.169.0 wrote, with neutral paths. The rollouts under testdata/sessions
// are cut down to the lines that matter.
func captured(t testing.TB, kind, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", kind, name+".json"))
	fixture.Must(t, err)
	return data
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
