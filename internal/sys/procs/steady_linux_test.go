package procs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// countListedCommands counts the commands that are listed, in search upon search, while the agent runs a
// process again and again that starts one program after another.
func countListedCommands(t *testing.T, variable string) map[string]int {
	t.Helper()
	done := filepath.Join(t.TempDir(), "done")
	execs := variable + " setsid " + strings.Repeat("env ", 10) + "true"
	scope, _ := launch(t, "echo ready; for i in $(seq 30); do "+execs+"; done; : > '"+done+"'", 0)
	scope.KnownAgent = true
	seen := map[string]int{}
	for err := os.ErrNotExist; err != nil && Alive(scope.Agent); _, err = os.Stat(done) {
		for _, p := range must(Tree(scope)) {
			seen[p.Command]++
		}
	}
	return seen
}

func TestHelperIsNotListedWhileItStartsOrEnds(t *testing.T) {
	if seen := countListedCommands(t, "CLAUDE_PROJECT_DIR=/test"); len(seen) > 0 {
		t.Errorf("taken for work, so many times: %v", seen)
	}
}

func TestWorkIsNamedInFullWhileItStartsOrEnds(t *testing.T) {
	for command, times := range countListedCommands(t, "CLAUDE_CODE_EXECPATH=/test") {
		if !strings.HasSuffix(command, "true") {
			t.Errorf("listed %d times as %q", times, command)
		}
	}
}
