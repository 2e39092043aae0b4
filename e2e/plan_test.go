package e2e

import (
	"regexp"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

const proposedPlan = "1. Round half to even."

// proposePlan opens the agent's screen in plan mode, and waits for the dialog that offers to clear the context.
func (w *workspace) proposePlan(then ...fakemodel.Reply) screen {
	var s screen
	if w.agent.name == codex.name {
		w.model.Play(append([]fakemodel.Reply{say("Ready."), say("<proposed_plan>\n" + proposedPlan + "\n</proposed_plan>")}, then...)...)
		s = w.interactive()
		s.turn("Get ready.") // A mode that is chosen while Codex is still starting can be lost.
		s.submit("/plan")
		s.WaitScreen("for Plan mode")
	} else {
		writePlan := fakemodel.Lazy(func() fakemodel.Reply {
			path := regexp.MustCompile(`/\S+/plans/\S+\.md`).FindString(last(w.requests(fakemodel.Main)).Text())
			return toolCall("Write", `{"file_path":%q,"content":%q}`, path, proposedPlan)
		})
		w.model.Play(append([]fakemodel.Reply{writePlan, toolCall("ExitPlanMode", `{}`)}, then...)...)
		settings := `--settings={"showClearContextOnPlanAccept":true,"permissions":{"disableAutoMode":"disable"}}`
		s = w.startOnScreen(reanchorPath(), "claude", "--permission-mode=plan", settings)
		s.awaitAgent()
	}
	s.submit(goal)
	s.WaitScreen("Yes, clear context")
	if w.agent.name == claude.name {
		w.awaitInFile(w.awaitEvent(protocol.SessionStarted, 1).Path, `"planFilePath":"/`)
	}
	return s
}

// answerPlan repeats the key, because a dialog ignores keys at first.
func (s screen) answerPlan(key string) {
	s.w.eventually("the dialog to close", func() bool {
		isOpen := strings.Contains(s.Screen(), "Yes, clear context")
		if isOpen {
			s.Send(key)
		}
		return !isOpen
	})
}

func TestAPlanAcceptedWithClearContextKeepsTheObjective(t *testing.T) {
	needsRealAgent(t, "TestAnAcceptedPlanOutlastsItsClear", "TestCarriedPlan")
	onClaudeAndCodex(t, func(w *workspace) {
		s := w.proposePlan(sh("git commit --allow-empty -m planned"), compaction(), say("Implemented."))
		s.answerPlan(map[string]string{claude.name: "\r", codex.name: "2"}[w.agent.name])
		s.WaitScreen("Implemented.")
		w.briefWith("You are a fresh session").has(goal, proposedPlan).lacks("was cleared")
		w.brief(last(w.requests(fakemodel.Main))).has("compacted", goal, proposedPlan)
		w.wantEvents(protocol.Held, 0)
	})
}

func TestAClearAfterADeclinedPlanEndsTheObjective(t *testing.T) {
	needsRealAgent(t, "TestAnAcceptedPlanOutlastsItsClear", "TestCarriedPlan")
	onClaudeAndCodex(t, func(w *workspace) {
		s := w.proposePlan(say("Something else."))
		s.answerPlan(map[string]string{claude.name: "\x1b[27u", codex.name: "3"}[w.agent.name])
		s.awaitIdle()
		s.submit("/clear")
		s.WaitScreenFunc("an empty screen", func(screen string) bool { return !strings.Contains(screen, goal) })
		s.submit("Paint the shed.")
		s.WaitScreen("Something else.")
		w.briefWith("Paint the shed.").has("was cleared").lacks(goal, proposedPlan)
	})
}
