package recovery

import (
	"fmt"
	"path/filepath"
	"testing"

	"reanchor/internal/testkit/fixture"
)

func TestAnAcceptedPlanOutlastsItsClear(t *testing.T) {
	const request, plan, feedback = "Fix the totals, and never touch billing/.", "1. Round half to even.", "Keep the old flag."
	const (
		prompt   = `{"type":"user","promptId":"p1","message":{"content":"Fix the totals."}}` + "\n"
		proposal = `{"type":"assistant","message":{"content":[{"id":"1","name":"ExitPlanMode","input":{"plan":"Before the edit.","planFilePath":%q}}]}}` + "\n"
		rejected = `{"type":"user","promptId":"p1","message":{"content":[{"tool_use_id":"1","is_error":true}]}}` + "\n"
		answer   = `{"type":"assistant","message":{"content":[{"text":"Understood."}]}}` + "\n"
	)
	for name, test := range map[string]struct {
		after, promptID string
		kept            bool
	}{
		"accepted":                   {rejected, "p1", true},
		"accepted, not yet written":  {"", "p1", true},
		"declined, then /clear":      {rejected, "p2", false},
		"the agent has gone on":      {rejected + answer, "p1", false},
		"a version without such ids": {rejected, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := newSession(t, nil), t.TempDir()
			old, next, planFile := filepath.Join(dir, "old.jsonl"), filepath.Join(dir, "next.jsonl"), filepath.Join(dir, "plan.md")
			fixture.Write(t, planFile, plan)
			s.prompt(request)
			fixture.Write(t, old, prompt+fmt.Sprintf(proposal, planFile)+test.after)
			s.sendFields(fmt.Sprintf(`"hook_event_name":"SessionEnd","reason":"clear","transcript_path":%q,"prompt_id":%q`, old, test.promptID))
			s.id = "next"
			first := s.send(payload{Event: "SessionStart", Source: "clear", Transcript: next}).Specific.Context
			if !test.kept {
				s.want(first, "was cleared", "!"+request, "!"+plan)
				return
			}
			s.want(first, "fresh session", request, plan)
			fixture.Write(t, next, fmt.Sprintf(`{"type":"user","parentUuid":"a","planFeedback":%q,"message":{"content":"Implement it."}}`+"\n", feedback))
			s.want(s.send(payload{Event: "SessionStart", Source: "compact", Transcript: next}).Specific.Context+s.compact(), request, plan, feedback)
			s.id = "third"
			s.want(s.send(payload{Event: "SessionStart", Source: "clear"}).Specific.Context, "was cleared", "!"+plan)
		})
	}
}
