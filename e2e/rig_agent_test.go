package e2e

import (
	"os"
	"testing"
	"time"

	"reanchor/internal/scripted"
)

// agent is what the tests need to know of one real agent.
type agent struct {
	name string
	// These give whole command lines, for the agent without a screen.
	headless     func(prompt string) []string
	resumeLatest func(prompt string) []string
	jsonOutput   func(prompt string) []string
	resume, fork func(session, prompt string) []string
	// delegate starts a subagent, which works while its parent goes on.
	delegate func(task string) scripted.Reply
	// ready is on the screen once the agent has started up.
	ready string
	// cursor begins the line on which the person types.
	cursor string
	// keyGap is the time that must pass between typed text and Enter, for an agent that goes by its
	// clock to tell a person from a paste. No event marks its end.
	keyGap time.Duration
	// compacted is on the screen once /compact is done.
	compacted string
	// skills is where a repository keeps its skills.
	skills string
	// rewrites is the file in the home that the agent itself changes whenever it runs.
	rewrites string
}

var claude = agent{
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
	delegate: func(task string) scripted.Reply {
		return scripted.Tool("Agent", struct {
			Description string `json:"description"`
			Prompt      string `json:"prompt"`
			Type        string `json:"subagent_type"`
			Background  bool   `json:"run_in_background"`
		}{"a task", task, "general-purpose", true})
	},
	ready:     "❯",
	cursor:    "❯",
	compacted: "Compacted",
	skills:    ".claude/skills",
	rewrites:  ".claude.json",
}

var codex = agent{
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
	delegate: func(task string) scripted.Reply {
		return scripted.Tool("spawn_agent", struct {
			Message string `json:"message"`
		}{task}).In("multi_agent_v1")
	},
	ready:     "GPT-6",
	cursor:    "›",
	compacted: "Context compacted",
	skills:    ".agents/skills",
}

// forEachAgent runs a test on every real agent, each in a world of its own.
func forEachAgent(t *testing.T, test func(w *world)) {
	t.Parallel()
	for _, a := range []agent{claude, codex} {
		t.Run(a.name, func(t *testing.T) { test(worldOf(t, a)) })
	}
}

// worldOf makes a world for one real agent, and lets the test run in parallel.
func worldOf(t *testing.T, a agent) *world {
	t.Helper()
	if os.Getenv(agentsVariable) == "" {
		if os.Getenv("CI") == "true" {
			t.Fatalf("under CI=true the real agents are required: set %s=$(scripts/install-agents)", agentsVariable)
		}
		t.Skipf("needs the real %s: set %s=$(scripts/install-agents)", a.name, agentsVariable)
	}
	t.Parallel()
	w := newWorld(t)
	w.agent = a
	return w
}

// compaction is a step after which the agent compacts.
func compaction() scripted.Reply { return scripted.Shell("true").Full() }
