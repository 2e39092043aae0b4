package e2e

import (
	"os"
	"testing"
)

func TestDemoWithTheStandIn(t *testing.T) {
	t.Parallel()
	w := serialWorkspace(t)
	w.expect("the demo", w.runDemo()).has("stand-in").lacks("✓ kept")
}

func TestDemoWithEachAgent(t *testing.T) {
	onAllAgentsKeepingSettings(t, func(w *workspace) {
		w.expect("the demo", w.runDemo("--agent", w.agent.name)).has("The real " + w.agent.name)
	})
}

// runDemo runs the demo, and checks that it shows a brief and leaves nothing behind.
func (w *workspace) runDemo(args ...string) string {
	w.Helper()
	out := w.reanchor(append([]string{"demo"}, args...)...)
	w.expect("the demo", out.stdout).has(briefHeading, "✗ lost", "✓ known", "FAIL: total is 91, want 108").lacks("\x1b")
	if out.stderr != "" {
		w.Errorf("stderr = %q", out.stderr)
	}
	w.eventually("the demo's processes to end", func() bool { return len(processesIn(w.path("tmp"))) == 0 })
	for _, dir := range []string{w.path("tmp"), w.state} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			w.Errorf("left in %s: %v", dir, left)
		}
	}
	return out.stdout
}

func TestDemoRejectsAMissingOrUnknownAgent(t *testing.T) {
	t.Parallel()
	w := serialWorkspace(t)
	w.env = append(w.env, "PATH="+w.home)
	for agent, want := range map[string]string{"codex": "codex is not on PATH", "emacs": `no agent "emacs"`} {
		r := w.run(reanchorPath(), "demo", "--agent", agent)
		if r.status == 0 {
			w.Errorf("--agent %s succeeded", agent)
		}
		w.expect("stderr", r.stderr).has(want)
	}
}
