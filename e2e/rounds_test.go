package e2e

import (
	"os"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

func TestFreshRounds(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(sh("echo an output of round $((0 + 1))"), say("Half is done."), sh("echo > done.txt"))
		w.headless(goal, "--until=cat done.txt", "--fresh", "--gate=off")
		request := w.requestWith("done.txt: No such file")
		w.brief(request).has("fresh session", goal, "Half is done.")
		w.expect("the second round", request.Text()).lacks("an output of round 1")
		w.wantEvents(protocol.RoundEnded, 2)
		w.wantSessions(2)
	})
}

func TestTokenBudgetEndsTheRun(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(sh("echo half >> app.txt"), noOp().Tokens(30_000), fakemodel.Hang())
		w.wantExit(w.tryHeadless(goal, "--max-tokens=20k"), 123).has("--max-tokens")
		w.reportText().has("Files changed: app.txt")
	})
}

func TestSessionThatIsGoneRestartsFresh(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.headless(goal)
		w.must(os.Remove(w.awaitEvent(protocol.SessionStarted, 1).Path))
		w.wantExit(w.tryReanchor("resume"), 0).has("its session no longer exists")
		w.briefWith(restartPrompt).has("fresh session", goal)
	})
}

func TestAgentThatStopsAfterACompactionIsNudged(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(compaction(), say("I have read the summary."), compaction(), say("Shall I use Postgres?"))
		w.headless(goal)
		w.requestWith("You stopped right after a compaction")
		w.wantEvents(protocol.Intervened, 1) // No nudge follows the question.
	})
}

func TestLoopingAgentIsStopped(t *testing.T) {
	needsRealAgent(t, "TestARepeatedFailureIsNudgedThenStartedAfreshThenEnded")
	onClaudeAndCodex(t, func(w *workspace) {
		w.alwaysReply(sh("cat missing.txt"))
		w.wantExit(w.tryHeadless(goal), 123).has("`cat missing.txt` failed", "no change on disk")
		w.requestWith("stuck in a loop")
		w.briefWith(restartPrompt).has("fresh session")
	})
}

func TestServerDoesNotKeepAFinishedAgentAlive(t *testing.T) {
	needsRealAgent(t, "TestAServerDoesNotKeepAFinishedAgentRunning")
	w := agentWorkspace(t, claude)
	server := w.newServer()
	w.write("~/.config/reanchor/config.yaml", "linger: 2s\n")
	w.model.Play(fakemodel.Background(server.foreground), sh(server.waitReady), say("It is up."), say("It is up."))
	r := w.reanchor(claude.jsonOutput(goal)...)
	w.requestWith("reanchor stopped the server")
	w.expect("the result", r.stdout).has("It is up.")
	w.expect("stdout", r.stdout).isJSON()
}

func TestDialogIsDeclined(t *testing.T) {
	needsRealAgent(t, "TestADialogThatNobodyAnswersIsDeclined")
	onClaudeAndCodex(t, func(w *workspace) {
		args := []string{"claude", "--permission-mode", "default", goal}
		ask := toolCall("AskUserQuestion", `{"questions":[{"question":"Which database?","header":"Database","multiSelect":false,
			"options":[{"label":"Postgres","description":"a server"},{"label":"SQLite","description":"a file"}]}]}`)
		asked := "Which database?"
		if w.agent.name == codex.name {
			args = []string{"codex", "--ask-for-approval", "on-request", "--sandbox", "read-only", goal}
			ask = toolCall("exec_command", `{"cmd":"touch granted.txt","sandbox_permissions":"require_escalated","justification":"May I?"}`)
			asked = "touch granted.txt"
		}
		w.model.Play(ask)
		notify, notified := w.notifications()
		w.reanchor(append([]string{"-d", notify, "--dialog-wait=1s"}, args...)...)
		w.awaitEvent(protocol.TurnEnded, 1)
		w.requestWith("reanchor declined the dialog")
		w.reanchor("stop")
		notified().has(`"event":"waiting_for_approval"`, asked)
		w.reportText().has(asked)
		wantEqual(w, "the command ran", w.exists("granted.txt"), false)
		w.wantEvents(protocol.Answered, 0)
	})
}

func TestSecondRunInTheWorktreeIsWarned(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		first := w.reanchor("-d", "run", "--", "sh", "-c", w.waitCommand("never")).stdout[:8]
		w.wantExit(w.headless(goal), 0).has("run " + first + " is also active in this worktree")
		w.requestText(goal).has("Another run (" + first + ")")
	})
}

func TestCtrlCEndsACheckAfterTheAgent(t *testing.T) {
	for _, flag := range []string{"--until", "--verify"} {
		t.Run(flag, func(t *testing.T) {
			w := newWorkspace(t)
			s := w.startOnScreen(reanchorPath(), flag, "echo > ../checking; "+w.waitCommand("never"), "run", "--", "true")
			w.awaitFile("../checking")
			s.Send("\x03")
			w.wantStatus(s.Wait(), 130)
		})
	}
}
