package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/testkit/fakeagent"
)

// agentSpec is what the tests need to know of one agent.
type agentSpec struct {
	name string
	// These give whole command lines, for the agent without a screen.
	headless     func(prompt string) []string
	resumeLatest func(prompt string) []string
	jsonOutput   func(prompt string) []string
	resume, fork func(session, prompt string) []string
	// startSubagent starts a subagent, which works while its parent goes on.
	startSubagent func(task string) fakemodel.Reply
	// readyText is on the screen once the agent has started up.
	readyText string
	// cursor begins the line on which the person types.
	cursor string
	// enterDelay is the time that must pass between typed text and Enter, for an agent that goes by its
	// clock to tell a person from a paste. No event marks its end.
	enterDelay time.Duration
	// compactCommand compacts by hand, and compacted is on the screen once that is done.
	compactCommand, compactedText string
	// hasLauncher is set if the program on PATH has the real one as its child.
	hasLauncher bool
	// skillsDir is where a repository keeps its skills.
	skillsDir string
	// selfEditedFile is the file in the home that the agent itself changes whenever it runs.
	selfEditedFile string
}

var claude = agentSpec{
	name:         "claude",
	headless:     func(prompt string) []string { return []string{"claude", "-p", prompt} },
	resumeLatest: func(prompt string) []string { return []string{"claude", "-p", "--continue", prompt} },
	jsonOutput:   func(prompt string) []string { return []string{"claude", "-p", "--output-format", "json", prompt} },
	resume: func(session, prompt string) []string {
		return []string{"claude", "-p", "--resume", session, prompt}
	},
	fork: func(session, prompt string) []string {
		return []string{"claude", "-p", "--resume", session, "--fork-session", prompt}
	},
	startSubagent: func(task string) fakemodel.Reply {
		return fakemodel.Tool("Agent", struct {
			Description string `json:"description"`
			Prompt      string `json:"prompt"`
			Type        string `json:"subagent_type"`
			Background  bool   `json:"run_in_background"`
		}{"a task", task, "general-purpose", true})
	},
	readyText:      "❯",
	cursor:         "❯",
	compactCommand: "/compact",
	compactedText:  "Compacted",
	skillsDir:      ".claude/skills",
	selfEditedFile: ".claude.json",
}

var codex = agentSpec{
	name:         "codex",
	headless:     func(prompt string) []string { return []string{"codex", "exec", prompt} },
	resumeLatest: func(prompt string) []string { return []string{"codex", "exec", "resume", "--last", prompt} },
	jsonOutput:   func(prompt string) []string { return []string{"codex", "exec", "--json", prompt} },
	resume: func(session, prompt string) []string {
		return []string{"codex", "exec", "resume", session, prompt}
	},
	fork: func(session, prompt string) []string {
		return []string{"codex", "exec", "fork", session, prompt}
	},
	startSubagent: func(task string) fakemodel.Reply {
		return fakemodel.Tool("spawn_agent", struct {
			Name    string `json:"task_name"`
			Message string `json:"message"`
		}{"helper", task}).InNamespace("collaboration")
	},
	readyText:      "GPT-6",
	cursor:         "›",
	compactCommand: "/compact",
	compactedText:  "Context compacted",
	hasLauncher:    true,
	skillsDir:      ".agents/skills",
}

// onClaudeAndCodex runs a test on Claude Code and on Codex, each in a world of its own.
func onClaudeAndCodex(t *testing.T, test func(w *workspace)) {
	t.Parallel()
	for _, a := range []agentSpec{claude, codex} {
		t.Run(a.name, func(t *testing.T) { test(agentWorkspace(t, a)) })
	}
}

// agentWorkspace makes a world for one agent, real or fake, and lets the test run in parallel.
func agentWorkspace(t *testing.T, a agentSpec) *workspace {
	t.Helper()
	t.Parallel()
	w := serialWorkspace(t)
	if !usingRealAgents() {
		a.readyText, a.cursor, a.compactedText = fakeagent.Cursor, fakeagent.Cursor, fakeagent.Compacted
		a.compactCommand, a.enterDelay, a.hasLauncher = "/compact", 0, false
	}
	w.agent = a
	return w
}

// needsRealAgent skips a scenario that the fake agent cannot play, or that depends on the real
// clock. coveredBy names the tests that check reanchor's own part of it in the first tier.
func needsRealAgent(t *testing.T, coveredBy ...string) {
	t.Helper()
	if !usingRealAgents() {
		t.Skipf("needs a real agent; see %s, or set %s=$(scripts/install-agents)", strings.Join(coveredBy, ", "), agentsVariable)
	}
}

// useDirectTools gives Codex the one model that calls its tools without JavaScript, and that does
// not encrypt a subagent's task. It does nothing to another agent.
func (w *workspace) useDirectTools() {
	if w.agent.name != codex.name {
		return
	}
	w.agent.startSubagent = func(task string) fakemodel.Reply {
		return fakemodel.Tool("spawn_agent", struct {
			Message string `json:"message"`
		}{task}).InNamespace("multi_agent_v1")
	}
	path := filepath.Join(w.home, ".codex/config.toml")
	w.write(path, "model = \"gpt-5.5\"\nnotice.model_migrations = {\"gpt-5.5\" = \"gpt-6-sol\"}\n"+w.read(path))
}

// compaction is a step after which the agent compacts.
func compaction() fakemodel.Reply { return fakemodel.Shell("true").Full() }
