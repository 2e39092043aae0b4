package brief

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/work/probe"
)

func TestPlanningDocumentsAreReopenedUnlessHidden(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tasks.md"), []byte("- [x] Read\n- [ ] Quote\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	run := probe.Run{State: &state.State{}, Config: config.Config{Planning: []string{"*.md"}}, Dir: dir}
	if text := Gather(run).Text(); !strings.Contains(text, "## Reopen\nPlanning documents:\n```\ntasks.md, next open task: Quote\n") {
		t.Errorf("the task list is not under Reopen:\n%s", text)
	}
	run.Config.Exclude = []string{"tasks.md"}
	if text := Gather(run).Text(); strings.Contains(text, "Quote") {
		t.Errorf("an excluded file is shown:\n%s", text)
	}
}
