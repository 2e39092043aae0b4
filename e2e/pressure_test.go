package e2e

import (
	"slices"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

const notesRequest = "will be reset soon"

func TestNotesAreAskedForBeforeTheAgentCompacts(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		agent      agentSpec
		args       []string
		settings   string
		compactsAt int
	}{
		"claude":          {agent: claude, compactsAt: 367_000},
		"claude-flag":     {agent: claude, args: []string{"--autocompact=200k"}, compactsAt: 167_000},
		"codex":           {agent: codex, compactsAt: 244_800},
		"codex-setting":   {agent: codex, args: []string{"-c", "model_auto_compact_token_limit=100000"}, compactsAt: 100_000},
		"gemini":          {agent: gemini, compactsAt: 524_288},
		"gemini-settings": {agent: gemini, settings: `{"model": {"compressionThreshold": 0.2}}`, compactsAt: 209_715},
		"opencode":        {agent: opencode, compactsAt: 192_000},
	} {
		t.Run(name, func(t *testing.T) {
			w := agentWorkspace(t, test.agent)
			if test.settings != "" {
				w.write(".gemini/settings.json", test.settings)
			}
			at := func(percent int) int { return test.compactsAt * percent / 100 }
			w.model.Play(say("Ready."))
			w.headless(goal) // Gemini compacts only from the second prompt on.
			awaitTranscript := func() {
				if w.agent.name == claude.name { // It writes its transcript late.
					w.awaitInFile(w.awaitEvent(protocol.SessionStarted, 1).Path, "echo 2")
				}
			}
			w.model.Play(sh("echo 1").Tokens(at(68)), sh("echo 2").Tokens(at(72)), sh("echo 3").Tokens(at(72)).Before(awaitTranscript),
				sh("echo 4").Tokens(at(97)), sh("echo 5").Tokens(at(102)))
			w.reanchor(append(w.agent.resumeLatest("Go on."), test.args...)...)

			requests := w.requests(fakemodel.Main)[1:]
			asked := slices.IndexFunc(requests, func(r fakemodel.Request) bool { return strings.Contains(r.Text(), notesRequest) })
			if asked != 2 && asked != 3 { // A transcript may be a reply behind.
				t.Errorf("notes were first asked for in request %d, want just after 70%%", asked)
			}
			if usingRealAgents() {
				compacted := slices.IndexFunc(requests, func(r fakemodel.Request) bool { return strings.Contains(r.Text(), "Your context was compacted") })
				wantEqual(w, "the first request after a compaction", compacted, 5)
			}
		})
	}
}

func TestTheWindowOfASmallModelComesFromClaude(t *testing.T) {
	needsRealAgent(t, "TestTheWindowFollowsTheAgent")
	w := agentWorkspace(t, claude)
	w.setEnv("CLAUDE_CODE_MAX_CONTEXT_TOKENS=133000")
	w.model.Play(noOp().Tokens(60_000), say("Done.").Tokens(60_000))
	w.headlessWith(goal, "--model=from-another-vendor")
	w.output("status", "--line").has("context medium 60%")
}
