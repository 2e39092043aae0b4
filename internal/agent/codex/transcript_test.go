package codex

import (
	"bytes"
	"testing"

	"reanchor/protocol"
)

func TestTranscribe(t *testing.T) {
	for name, want := range map[string]events{
		"prompt":           {{Kind: protocol.Transcribed, Parent: "01a2ad09-0685-7293-91e5-a6fed9dc2148", Text: "use $tidy please"}},
		"prompt-for-model": nil,
		"answer-async":     nil,
		"skill":            {{Kind: protocol.SkillLoaded, Name: "tidy", Path: "/repo/.agents/skills/tidy/SKILL.md"}},
		"failed":           {{Kind: protocol.CommandEnded, ID: "call_1", Text: "/repo/sub\nerr\n", Exit: new(3)}},
		"output":           nil,
		"yielded":          {{Kind: protocol.CommandEnded, ID: "call_4", Reason: protocol.Background, Name: "99449"}},
		"ended-later":      {{Kind: protocol.CommandEnded, ID: "call_4", Exit: new(5)}},
		"killed":           {{Kind: protocol.CommandEnded, ID: "call_11", Reason: protocol.Interrupted}},
		"aborted":          {{Kind: protocol.CommandEnded, ID: "call_4", Reason: protocol.Interrupted}},
		"shell-patch":      {{Kind: protocol.CommandEnded, ID: "call_8", Exit: new(0)}},
		"own-command":      nil,
		"moved": {
			{Kind: protocol.FileEdited, Path: "/repo/a.txt"},
			{Kind: protocol.FileEdited, Path: "/repo/c.txt"},
			{Kind: protocol.FileEdited, Path: "/repo/n.txt"},
		},
		"goal":         {{Kind: protocol.GoalSet, Text: "GOALCOND"}},
		"goal-met":     {{Kind: protocol.GoalEnded, Reason: protocol.Met}},
		"goal-cleared": {{Kind: protocol.GoalEnded, Reason: protocol.Cleared}},
		"goal-paused":  nil,
		"own-goal":     nil,
		"task":         {{Kind: protocol.SubagentStarted, Text: "SUBTASK count"}},
		"report":       nil,
	} {
		line := captured(t, "lines", name)
		same(t, name, Adapter{}.ParseTranscriptLine(line), want)
		same(t, name+", torn", Adapter{}.ParseTranscriptLine(line[:len(line)-3]), nil)
	}
}

func TestCommandsThatNeverRan(t *testing.T) {
	for _, name := range []string{"blocked", "not-started", "not-allowed"} {
		got := Adapter{}.ParseTranscriptLine(captured(t, "lines", name))
		if len(got) != 1 || got[0].Reason != protocol.Refused || got[0].Exit != nil {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestSealedTaskIsLeftOut(t *testing.T) {
	line := bytes.Replace(captured(t, "lines", "task"), []byte("SUBTASK count"), []byte("gAAAAABo-c2VhbGVk"), 1)
	same(t, "events", Adapter{}.ParseTranscriptLine(line), events{{Kind: protocol.SubagentStarted}})
}

func TestOutputCannotPassForAnOutcome(t *testing.T) {
	for _, printed := range []string{"aborted by user", "Exit code: 0\n", "Process running with session ID 1\n"} {
		output := "Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code 1\nOutput:\n" + printed
		same(t, printed, callReturned("call_1", output), nil)
	}
}
