package codex

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"reanchor/internal/testkit/fixture"
)

func TestCarriedPlan(t *testing.T) {
	const plan = "1. Round half to even.\n"
	for name, test := range map[string]struct {
		saved string
		age   time.Duration
		want  string
	}{
		"just accepted":           {saved: plan, want: plan},
		"accepted earlier":        {saved: plan, age: time.Hour},
		"in another conversation": {saved: "1. Paint the shed."},
	} {
		home := t.TempDir()
		rollout, saved := filepath.Join(home, "sessions/2026/01/02/rollout.jsonl"), filepath.Join(home, "attachments/id/approved-plan.md")
		fixture.Write(t, rollout, `{"payload":{"type":"item_completed","item":{"type":"Plan","text":"1. Round half to even.\n"}}}`+"\n")
		fixture.Write(t, saved, test.saved)
		fixture.Must(t, os.Chtimes(saved, time.Time{}, time.Now().Add(-test.age)))
		wantEqual(t, name, Adapter{}.CarriedPlan(rollout), test.want)
	}
}
