package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

func summaryGuidance() string { return strings.TrimSpace(protocol.SummaryGuidance()) }

func TestTodoListAndMemorySurviveCompaction(t *testing.T) {
	needsRealAgent(t, "TestTheSummaryIsGuidedAndTheTodoListOutlastsIt", "TestAgentScripts")
	onClaudeAndCodex(t, func(w *workspace) {
		steps := []fakemodel.Reply{
			toolCall("TaskCreate", `{"subject": "Survey the totals", "description": "all of them"}`),
			toolCall("TaskCreate", `{"subject": "Mend the invoices", "description": "all of them"}`),
			toolCall("TaskCreate", `{"subject": "Paint the shed", "description": "all of it"}`),
			toolCall("TaskUpdate", `{"taskId": "2", "status": "in_progress"}`),
			toolCall("TaskUpdate", `{"taskId": "3", "status": "deleted"}`),
			toolCall("TaskUpdate", `{"taskId": "9", "subject": "Paint the shed"}`),
		}
		args := w.agent.headless(goal)
		w.env = append(w.env, "CLAUDE_CODE_ENABLE_TODO_TOOLS=1")
		if w.agent.name == "codex" {
			steps = []fakemodel.Reply{
				toolCall("update_plan", `{"plan": [{"step": "Paint the shed", "status": "pending"}]}`),
				toolCall("update_plan", `{"plan": [{"step": "Survey the totals", "status": "pending"}, {"step": "Mend the invoices", "status": "in_progress"}]}`),
			}
			// The world's home is under /tmp, which the sandbox would leave writable.
			args = append(args, "--sandbox", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true", "-c", "tools.update_plan.enabled=true")
		}
		add := reanchorPath() + " memory add "
		w.model.Play(append(steps,
			fakemodel.Shell(add+"'Totals are integers.' --cite docs/rules.md:1 --match '*.txt'"),
			fakemodel.Shell(add+"'The app has one line.' --cite app.txt:1"),
			fakemodel.Shell(add+"'I like short names.' --cite docs/rules.md:1 --user"),
			fakemodel.Shell("echo 'another line' > app.txt"),
			compaction(),
		)...)
		w.reanchor(args...)

		brief := w.briefs(1)[0]
		brief.section("Decisions").hasInOrder("[ ] Survey the totals", "[ ] Mend the invoices (in progress)").lacks("Paint the shed")
		remembered := brief.lacks("The app has one line.").section("Memory").has("Totals are integers. (docs/rules.md:1)")
		summary := w.expect("the request for a summary", w.model.Requests().Of(fakemodel.Compact)[0].Text())
		if w.agent.name == "codex" {
			remembered.lacks("I like short names.")
			summary.has("cannot write the personal memory").lacks(summaryGuidance())
		} else {
			remembered.has("I like short names.")
			summary.has(summaryGuidance())
		}
	})
}

func TestSummaryGuidanceAddsToTheUsers(t *testing.T) {
	needsRealAgent(t, "TestTheSummaryIsGuidedAndTheTodoListOutlastsIt")
	w := agentWorkspace(t, claude)
	w.env = append(w.env, "CLAUDE_CODE_ENABLE_TODO_TOOLS=1", "CLAUDE_CODE_ENABLE_TASKS=0")
	w.write(filepath.Join(".claude", "settings.json"), `{"hooks": {"PreCompact": [{"hooks": [{"type": "command", "command": "echo Name the owner."}]}]}}`)
	s := w.interactive()
	w.model.Play(toolCall("TodoWrite", `{"todos": [{"content": "Mend the invoices", "status": "in_progress", "activeForm": "Mending"}]}`))
	s.turn(goal)
	s.submit("/compact Dwell on the ledger.")
	s.WaitScreen(w.agent.compactedText)
	s.awaitIdle()
	w.expect("the request for a summary", w.model.Requests().Of(fakemodel.Compact)[0].Text()).
		has("Primary Request and Intent", "Dwell on the ledger.", "Name the owner.", summaryGuidance())
	w.expect("the item", w.awaitEvent(protocol.ItemSet, 1).Text).has("Mend the invoices")
}
