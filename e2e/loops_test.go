package e2e

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

const loopAdvice = "stuck in a loop"

// repeatUntilNudged makes a call 40 times, or until the model is told that it is in a loop.
func (w *workspace) repeatUntilNudged(call fakemodel.Reply) {
	var calls atomic.Int32
	w.model.SetScripts(fakemodel.Scripts{Main: func(request fakemodel.Request) fakemodel.Reply {
		switch n := calls.Add(1); {
		case strings.Contains(request.Text(), loopAdvice), n > 40:
			return say("I will stop.")
		case n == 30: // This model is faster than the host looks.
			return call.Before(func() { w.awaitEvent(protocol.Intervened, 1) })
		}
		return call
	}})
}

func TestTheSameSuccessfulCommandIsALoop(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write("../test.sh", `echo "ok  shop/cart  0.$$s"`)
		w.repeatUntilNudged(sh("sh ../test.sh"))
		w.headless(goal)
		w.requestText(loopAdvice).has("`sh ../test.sh` gave the same result")
	})
}

func TestTheSameReadIsALoop(t *testing.T) {
	needsRealAgent(t, "TestRepeatedCalls", "TestWhichResultsAreTheSame")
	w := agentWorkspace(t, claude)
	w.repeatUntilNudged(toolCall("Read", `{"file_path":%q}`, w.resolve("app.txt")))
	w.headless(goal)
	w.requestText(loopAdvice).has("`Read` ", "the same result")
}

// Gemini CLI and OpenCode stop a call that is repeated a few times in a row, so this looks at the digests.
func TestOnlyReadsOfTheSameContentAreRepeats(t *testing.T) {
	needsRealAgent(t, "TestWhichResultsAreTheSame")
	onAgents(t, []agentSpec{gemini, opencode}, func(w *workspace) {
		read := toolCall("read_file", `{"file_path":%q}`, w.resolve("app.txt"))
		if w.agent.name == opencode.name {
			read = toolCall("read", `{"filePath":%q}`, w.resolve("app.txt"))
		}
		w.model.Play(read, read, sh("echo more >> app.txt"), read)
		w.headless(goal)
		calls := w.events(protocol.CallReturned)
		if len(calls) != 4 || calls[0].Digest == "" || calls[0].Digest != calls[1].Digest || calls[3].Digest == calls[0].Digest {
			w.Errorf("the calls are %+v", calls)
		}
	})
}

func TestWaitingForABuildIsNoLoop(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		polls := slices.Repeat([]fakemodel.Reply{sh("sleep 0.05; ls ../built")}, 40)
		w.model.Play(polls...)
		w.headless(goal)
		w.wantEvents(protocol.CallReturned, 40)
		w.wantEvents(protocol.Intervened, 0)
	})
}

func TestPollingABackgroundBuildIsNoLoop(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write("../look.sh", "sleep 0.05; cat app.txt") // It is slow enough for the host to look several times.
		polls := slices.Repeat([]fakemodel.Reply{sh("sh ../look.sh")}, 40)
		w.model.Play(slices.Concat([]fakemodel.Reply{fakemodel.Background(w.waitCommand("built"))}, polls, []fakemodel.Reply{sh("echo > ../built")})...)
		w.headless(goal)
		w.wantEvents(protocol.Intervened, 0)
	})
}
