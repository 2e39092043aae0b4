package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/agent/argv"
	"reanchor/protocol"
)

func TestRestartKeepsTheValueOfAHiddenFlag(t *testing.T) {
	onAgents(t, []agentSpec{claude}, func(w *workspace) {
		w.model.Play(w.slowCommand(), say("Back again."))
		wait := w.start(reanchorPath(), "claude", "--proactivity", "default", "-p", goal)
		w.awaitSlowCommand()
		w.killAgent()
		w.wantExit(wait(), 0)
		w.briefWith(restartPrompt).has(goal)
		w.wantEvents(protocol.AgentStarted, 2)
	})
}

func TestACommandWithoutAConversationMakesNoRun(t *testing.T) {
	commands := map[string][]string{
		"claude": {"accept-program"}, "codex": {"features list"}, "gemini": {"models", "--list-models"}, "opencode": {"session list"},
	}
	onAgents(t, allAgents(), func(w *workspace) {
		for _, args := range commands[w.agent.name] {
			r := w.tryReanchor(strings.Fields(w.agent.name + " " + args)...)
			wantEqual(w, "our lines after "+args, len(r.ownLines()), 0)
		}
		w.wantRuns(0)
	})
}

func TestTheRealHelpShowsWhatStartsNoConversation(t *testing.T) {
	needsRealAgent(t, "TestNoConversation", "passthrough.txtar")
	listed := map[string][]string{
		"claude": {"accept-program", "upgrade"}, "codex": {"doctor", "e"}, "gemini": {"models", "hook", "--list-models"}, "opencode": {"stats", "auth"},
	}
	onAgents(t, allAgents(), func(w *workspace) {
		r := w.mustRun(filepath.Join(agentsDir(), w.agent.name), "--help")
		lookUp := func(word string) string {
			return argv.Unrecognized{Words: []string{word}, Flags: []string{word}}.NoConversation(w.agent.name, r.stdout+r.stderr)
		}
		for _, word := range listed[w.agent.name] {
			wantEqual(w, "the help's entry", lookUp(word), word)
		}
		for _, word := range []string{"hello", "continue", "project", "query", "--model"} {
			wantEqual(w, "the help's entry for "+word, lookUp(word), "")
		}
	})
}
