package recovery

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestGeminiCompactionsAreCountedInBothTranscriptFormats(t *testing.T) {
	const (
		opening = `{"id":"o%d","type":"user","content":[{"text":"<session_context></session_context>"}]}`
		summary = `{"id":"s%d","type":"user","content":[{"text":"the same words"}]}`
		thanks  = `{"id":"t%d","type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]}`
		removed = `{"$patch":{"removeIds":["m%d"]}}`
		request = `{"hook_event_name":"BeforeModel","session_id":"g","cwd":%q,"transcript_path":%q,"llm_request":{"messages":[
			{"role":"user","content":"</session_context>the same words"},{"role":"model","content":"Got it. Thanks for the additional context!"}]}}`
	)
	whole := []string{`{"$set":{"messages":[` + opening + "," + summary + "," + thanks + `]}}`}
	compaction, shortening := []string{summary, thanks, removed}, []string{opening, summary, thanks, removed}
	for name, c := range map[string]struct {
		// before has the rows that are written before each request.
		before [][]string
		resets int
	}{
		"older rows":              {[][]string{whole, nil, whole, nil}, 2},
		"newer rows":              {[][]string{compaction, nil, compaction, nil}, 2},
		"rows that come late":     {[][]string{nil, compaction, nil, compaction}, 2},
		"shortened tool results":  {[][]string{compaction, shortening, nil}, 1},
		"shortened and compacted": {[][]string{compaction, shortening, compaction}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLaunch(t, "gemini", nil)
			path, rows := filepath.Join(t.TempDir(), "chat.jsonl"), ""
			for i, written := range c.before {
				for _, row := range written {
					rows += strings.ReplaceAll(row, "%d", fmt.Sprint(i)) + "\n"
				}
				fixture.Write(t, path, rows)
				fixture.Must(t, Hook("gemini", strings.NewReader(fmt.Sprintf(request, s.dir, path)), new(bytes.Buffer)))
				s.record(protocol.Event{Kind: protocol.ToolUsed, Session: "g"})
			}
			if got := strings.Count(s.journal(), `"kind":"reset"`); got != c.resets {
				t.Errorf("%d resets, want %d:\n%s", got, c.resets, s.journal())
			}
		})
	}
}

func TestGeminiSwitchingConversationsIsAResume(t *testing.T) {
	s := newLaunch(t, "gemini", nil)
	s.sendFields(`"hook_event_name":"SessionStart","source":"startup"`)
	s.id = "earlier" // Its /resume runs no hook.
	s.sendFields(`"hook_event_name":"BeforeAgent","prompt":"Back again"`)
	s.want(s.sendFields(`"hook_event_name":"BeforeModel","llm_request":{"messages":[{"role":"user","content":"</session_context>"}]}`), "resumed")
	s.want(s.sendFields(`"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"git push -f"}`), "deny")
}

func TestACommandIsRecordedThoughItsFirstHookDied(t *testing.T) {
	s := newSession(t, map[string]string{"app.txt": "first line\n"})
	s.prompt("Fix the bug.")
	s.end("go test ./...", 1, "--- FAIL: TestCents")
	s.end("go test ./...", 1, "--- FAIL: TestCents") // Codex may report an end twice.
	if n := strings.Count(s.journal(), `"command_started"`); n != 1 {
		t.Errorf("the journal has %d starts, want 1:\n%s", n, s.journal())
	}
	s.want(s.compact(), "go test ./...", "TestCents")
}

func TestResumeOfALiveConversationGetsItsOwnRun(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("REQUEST")
	first := s.run
	release, err := s.launch.Lock()
	fixture.Must(t, err)
	continues := func() bool {
		s.relaunch(first.Store())
		s.id = "session"
		s.send(resumed)
		run, err := s.launch.Run()
		fixture.Must(t, err)
		return run == first
	}
	if continues() {
		t.Error("two hosts have one run")
	}
	fixture.Must(t, s.run.Remove())
	release()
	if !continues() {
		t.Error("the run was not continued")
	}
}

func TestResetThatTheJournalMissedStillExpires(t *testing.T) {
	s := newSession(t, nil, "--unattended")
	path := s.run.Journal().Path
	fixture.Must(t, os.Rename(path, path+".away"))
	fixture.Must(t, os.Mkdir(path, 0o700))
	s.try(compacted)
	fixture.Must(t, os.Remove(path))
	fixture.Must(t, os.Rename(path+".away", path))
	s.wantDecision("deny", push)
}

func TestALaunchWithoutItsRunTouchesNoFileInTheWorktree(t *testing.T) {
	s := newSession(t, map[string]string{"journal.jsonl": "mine"})
	t.Chdir(s.dir)
	fixture.Must(t, os.Remove(filepath.Join(s.launch.Dir, "run")))
	s.wantDecision("deny", "git push")
	if got := fixture.ReadFile(t, "journal.jsonl"); got != "mine" {
		t.Errorf("the user's file now holds %q", got)
	}
}

func TestARelaunchBeforeTheFirstPromptKeepsTheGoal(t *testing.T) {
	s := newSession(t, nil, "--goal", "Round the totals.")
	s.id = "relaunched"
	s.want(s.send(startup).Specific.Context, "!was cleared")
	s.prompt("Begin.")
	s.want(s.compact(), "Round the totals.")
	s.id = "new"
	s.want(s.send(startup).Specific.Context, "was cleared", "!Round the totals.")
}

func TestCompactionBeforeASessionsStartJoinsItsRun(t *testing.T) {
	s := newSession(t, nil, "--pin=Keep the LEDGER.")
	s.record(event.Ended(0, "", ""))
	s.relaunch(s.run.Store())
	s.want(s.compact(), "LEDGER")
}
