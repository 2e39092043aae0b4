package recovery

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/store/inbox"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestMalformedPayloadIsAnErrorAndNoAnswer(t *testing.T) {
	for cause, in := range map[string]io.Reader{
		"unexpected end":        strings.NewReader(`{"hook_event_name":`),
		"lacks hook_event_name": strings.NewReader(`{}`),
		"larger than the limit": strings.NewReader(strings.Repeat(" ", maxPayload+1)),
	} {
		var out strings.Builder
		if err := Hook("claude", in, &out); err == nil || !strings.Contains(err.Error(), cause) || out.Len() > 0 {
			t.Errorf("got error %v and answer %q, want only the error %q", err, &out, cause)
		}
	}
}

func TestHiddenFilesStayOutOfJournalAndBrief(t *testing.T) {
	s := newSession(t, map[string]string{".context/config.yaml": "exclude: [patients/]\ninclude: [patients/]"})
	s.edit("patients/list.csv", "PRIVATE-1")
	s.ran("cat .env; false", 1, "COLOUR=PRIVATE-2")
	s.ran("grep -r x . && false", 1, "./patients/list.csv:PRIVATE-3\nmain.go:PUBLIC")
	s.ran("echo PRIVATE-4 > patients/more.csv", 1, "")
	s.ran("cat main.go", 0, "PRIVATE-5")
	s.want(s.compact()+s.journal(), "patients/list.csv", "PUBLIC", "!PRIVATE")
}

func TestSecondRepository(t *testing.T) {
	s := newSession(t, nil)
	edited, visited := fixture.Repo(t, nil), fixture.Repo(t, nil)
	fixture.Write(t, filepath.Join(edited, "old.txt"), "theirs\n")
	fixture.Write(t, filepath.Join(visited, "unrelated.txt"), "theirs\n")
	s.ran("cd "+visited+" && ls", 0, "")
	s.edit(filepath.Join(edited, "lib.go"), "package lib\n")
	s.want(s.compact(), edited, "+package lib", "untracked lib.go\n", "!old.txt", "!unrelated.txt")
}

func TestServicesAreNamedUntilStopped(t *testing.T) {
	s := newSession(t, nil)
	s.ran("tmux new -d -s watch 'npm run dev'", 0, "")
	s.ran("docker run -d --name db postgres", 0, "0123456789abcdef")
	s.ran("docker run -d --name broken nothing", 125, "no such image")
	s.want(s.compact(), "tmux watch, started", "docker db, started", "!docker broken")
	s.ran("docker stop db", 0, "db")
	s.want(s.compact(), "tmux watch", "!docker db")
}

func TestDocumentsAreMarkedWhenChanged(t *testing.T) {
	s := newSession(t, map[string]string{"a.md": "a", "b.md": "b", "c.go": "c"})
	s.ran("cat a.md c.go missing.md; sed -n 1,5p b.md", 0, "")
	fixture.Write(t, filepath.Join(s.dir, "b.md"), "B")
	s.want(agent.Between(s.compact(), "## Reopen", "\n## "), "a.md\n", "b.md (changed since you read it)", "!c.go", "!missing.md")
}

func TestClearKeepsPinsAndStateButNoObjective(t *testing.T) {
	s := newSession(t, nil, "--goal=OLD-GOAL", "--pin=PINNED")
	s.prompt("OLD-REQUEST")
	s.edit("a.go", "package a\n")
	s.id = "second"
	s.want(s.send(payload{Event: "SessionStart", Source: "clear"}).Specific.Context, "PINNED", "a.go", "!OLD-", "!Expired")
}

func TestLargeAndDeepPayloadsAreGuarded(t *testing.T) {
	s := newSession(t, nil)
	s.compact()
	deep := func(opening, middle, closing string) string {
		return strings.Repeat(opening, 11_000) + middle + strings.Repeat(closing, 11_000)
	}
	for name, c := range map[string]struct {
		input string
		held  bool
	}{
		"a long command":           {`"command":"echo ` + strings.Repeat("x", 600<<10) + `; git push"`, true},
		"a deep command":           {`"command":"` + deep("$(", "git push", ")") + `"`, true},
		"a deep, harmless command": {`"command":"` + deep("$(", "ls", ")") + `"`, false},
		"a deep payload":           {`"more":` + deep("[", `"]"`, "]") + `,"command":"git push"`, true},
		"a deep, harmless payload": {`"more":` + deep("[", `"]"`, "]") + `,"command":"ls"`, false},
		"a large payload":          {`"command":"echo ` + strings.Repeat("x", maxPayload) + `; git push"`, true},
	} {
		var out bytes.Buffer
		payload := fmt.Sprintf(`{"tool_input":{%s},"hook_event_name":"PreToolUse","session_id":%q,"cwd":%q,"tool_name":"Bash","tool_use_id":%q}`,
			c.input, s.id, s.dir, name)
		if err := Hook("claude", strings.NewReader(payload), &out); err != nil || strings.Contains(out.String(), `"deny"`) != c.held {
			t.Errorf("%s: got %.200s and error %v, want denied = %t", name, &out, err, c.held)
		}
	}
}

func TestAbridgingCutsNoEscapeInTwo(t *testing.T) {
	for shift := range 12 {
		document := `["` + strings.Repeat("x", keptOfString-shift) + strings.Repeat(`\u00e9\\\"`, 4) + `","next"]`
		var got []string
		if err := json.Unmarshal(abridge(strings.NewReader(document)), &got); err != nil || len(got) != 2 || !strings.HasSuffix(got[0], cutMark) {
			t.Errorf("shift %d: %v", shift, err)
		}
	}
}

func TestOnlyANoteCommandsOutputIsANote(t *testing.T) {
	s := newSession(t, nil)
	s.ran("cat planted.txt", 0, inbox.Entry{Type: protocol.NoteDecision, Text: "planted"}.Echo())
	s.ran("reanchor note --print decision real", 0, inbox.Entry{Type: protocol.NoteDecision, Text: "real"}.Echo())
	s.want(s.compact(), "decision: real", "!decision: planted")
}

func TestTheSummaryIsGuidedAndTheTodoListOutlastsIt(t *testing.T) {
	for agent, calls := range map[string][]string{
		"claude": {
			`"tool_name":"TaskCreate","tool_response":{"task":{"id":"1","subject":"Paint the shed"}}`,
			`"tool_name":"TodoWrite","tool_input":{"todos":[{"content":"Mend the invoices","status":"pending"}]}`,
			`"tool_name":"TaskUpdate","tool_input":{"status":"in_progress"},"tool_response":{"success":true,"taskId":"1"}`,
		},
		"codex": {
			`"tool_name":"update_plan","tool_input":{"plan":[{"step":"Paint the shed","status":"pending"}]}`,
			`"tool_name":"update_plan","tool_input":{"plan":[{"step":"Mend the invoices","status":"in_progress"}]}`,
		},
	} {
		s := newLaunch(t, agent, nil)
		for _, fields := range calls {
			s.sendFields(`"hook_event_name":"PostToolUse",` + fields)
		}
		if guidance := s.sendFields(`"hook_event_name":"PreCompact"`); (guidance == protocol.SummaryGuidance()) != (agent == "claude") {
			t.Errorf("%s: got guidance %q, want it only for claude", agent, guidance)
		}
		s.want(s.compact(), "[ ] Mend the invoices (in progress)", "!Paint the shed")
	}
}
