package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

// poison is in a command's output, and gets every request that has it refused.
const poison = "poison-42"

// refuseHistories plays the replies, but refuses each conversation that matches, with other ids and indexes each time.
func (w *workspace) refuseHistories(matches func(text string) bool, replies ...fakemodel.Reply) {
	refused, next := new(atomic.Int32), fakemodel.Sequence(replies...)
	w.model.SetScripts(fakemodel.Scripts{Main: func(request fakemodel.Request) fakemodel.Reply {
		if !matches(request.Text()) {
			return next(request)
		}
		id := fmt.Sprint("req_011CT", refused.Add(1), "x")
		message := fmt.Sprintf("messages.%d.content.0: unexpected block in toolu_0%s (request %s)", len(request.Messages), id[4:], id)
		problem := fakemodel.APIError{Type: "invalid_request_error", Message: message}
		return fakemodel.Fail(http.StatusBadRequest, problem, http.Header{"Request-Id": {id}, "X-Request-Id": {id}})
	}})

}

func isPoisoned(text string) bool { return strings.Contains(text, poison) }

func (w *workspace) poisonHistory() fakemodel.Reply {
	w.write("../output.txt", poison+"\n")
	return sh("cat ../output.txt")
}

// wantFreshSessionAfterTwoRefusals checks that the session was resumed once, and what the next one was sent.
func (w *workspace) wantFreshSessionAfterTwoRefusals() {
	w.Helper()
	request := last(w.mainRequests())
	w.expect("the last request", request.Text()).has(restartPrompt).lacks(poison)
	w.brief(request).has("fresh session", goal)
	w.wantSessions(2)
	w.wantEvents(protocol.AgentStarted, 3)
}

func TestRefusedHistoryMovesToAFreshSession(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.refuseHistories(isPoisoned, w.poisonHistory(), say("Through."))
		result := w.headless(goal)
		w.expect("the output", result.stdout).has("Through.")
		w.expect("standard error", result.stderr).has("rejected the session twice with the same error")
		w.wantFreshSessionAfterTwoRefusals()
	})
}

func refuseHistoryOnAScreen(w *workspace) {
	// Gemini's screen drops the failed turn, so the resumed session is recognized by its brief.
	w.refuseHistories(func(text string) bool {
		return isPoisoned(text) || strings.Contains(text, "Your process ended and was restarted")
	}, w.poisonHistory(), say("Through."))
	promptFlag := map[string]string{gemini.name: "-i", opencode.name: "--prompt"}[w.agent.name]
	w.detach(append(strings.Fields(w.agent.name+" "+promptFlag), goal)...)
	w.awaitInFile(w.journalPath(), "Through.")
	w.reanchor("stop")
	w.wantFreshSessionAfterTwoRefusals()
}

func TestRefusedHistoryOnAnUnattendedScreen(t *testing.T) {
	onClaudeAndCodex(t, refuseHistoryOnAScreen)
}

func TestRefusedHistoryOnTheScreensOfGeminiAndOpenCode(t *testing.T) {
	needsRealAgent(t, "TestRefusalsOnAScreen")
	onAgents(t, []agentSpec{gemini, opencode}, refuseHistoryOnAScreen)
}

func TestRefusedHistoryAfterAResume(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.refuseHistories(isPoisoned, w.poisonHistory(), say("Through."))
		w.expect("standard error", w.tryHeadless(goal, "--max-restarts=0").stderr).has("after 0 restarts")
		w.expect("the output", w.reanchor("resume", "--max-restarts=1").stdout).has("Through.")
		w.wantFreshSessionAfterTwoRefusals()
	})
}

func TestRefusedFreshSessionEndsTheRun(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.refuseHistories(func(text string) bool { return isPoisoned(text) || strings.Contains(text, briefHeading) }, w.poisonHistory())
		result := w.tryHeadless(goal)
		w.expect("standard error", result.stderr).has("rejected a fresh session too")
		wantEqual(w, "the run succeeded", result.status == 0, false)
		w.wantEvents(protocol.AgentStarted, 3)
	})
}
