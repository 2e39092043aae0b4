package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"reanchor/protocol"
)

func TestDebugLogExplainsAHeldPush(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.setEnv("REANCHOR_DEBUG=1")
		origin := w.newRemote()
		w.model.Play(sh("echo DB_PASSWORD=hunter2secret"), compaction(), origin.push("held"), say("The push is held."))
		path := filepath.Join(w.state, "debug.log")
		w.expect("reanchor's output", strings.Join(w.headless(goal).ownLines(), "\n")).has("the debug log is " + path)

		origin.wantPushes()
		w.file(path).lacks("hunter2secret").hasInOrder(" launched | ", "DB_PASSWORD", "no action that needs approval",
			"brief: sent, because of a reset (compaction)", "is held, because the context was reset", "denied the call", "gate: ")
	})
}

func TestReadingAFileStartsOneHook(t *testing.T) {
	needsRealAgent(t, "TestAToolWithNoHookBeforeItStillBeginsATurn")
	onAgents(t, []agentSpec{claude, gemini, opencode}, func(w *workspace) {
		path := w.path("debug.log")
		w.setEnv("REANCHOR_DEBUG=" + path)
		w.model.Play(readFileCall(w, "docs/rules.md"), writeFileCall(w, "new.txt", "draft"), say("Done."))
		w.headless(goal, "--gate=off")

		w.wantEvents(protocol.FileRead, 1)
		hooks := func(tool string) int { return strings.Count(strings.ToLower(w.read(path)), " "+tool) }
		read, write := "read |", "write \""
		if w.agent.name == gemini.name {
			read, write = "read_file |", "write_file \""
		}
		wantEqual(w, "hooks for the read", hooks(read), 1)
		wantEqual(w, "hooks for the write", hooks(write), 2)
	})
}
