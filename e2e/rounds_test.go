package e2e

import (
	"encoding/json"
	"os"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

func TestFreshRounds(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(fakemodel.Say("A private thought."), fakemodel.Shell("echo > done.txt"))
		w.headless(goal, "--until=cat done.txt", "--fresh", "--gate=off")
		request := w.requestWith("done.txt: No such file")
		w.brief(request).has("fresh session", goal)
		w.expect("the second round", request.Text()).lacks("A private thought.")
		w.wantEvents(protocol.RoundEnded, 2)
		w.wantSessions(2)
	})
}

func TestATokenBudgetEndsTheRun(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(fakemodel.Shell("echo half >> app.txt"), noOp().Tokens(30_000), fakemodel.Hang())
		w.wantExit(w.tryHeadless(goal, "--max-tokens=20k"), 123).has("--max-tokens")
		w.reportText().has("Files changed: app.txt")
	})
}

func TestASessionThatIsGoneRestartsFresh(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.headless(goal)
		w.must(os.Remove(w.awaitEvent(protocol.SessionStarted, 1).Path))
		w.wantExit(w.tryReanchor("resume"), 0).has("its session is gone")
		w.briefWith(restartPrompt).has("fresh session", goal)
	})
}

func TestAnAgentThatStopsAfterACompactionIsNudged(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(compaction(), fakemodel.Say("I have read the summary."), compaction(), fakemodel.Say("Shall I use Postgres?"))
		w.headless(goal)
		w.requestWith("You stopped right after a compaction")
		w.wantEvents(protocol.Intervened, 1) // No nudge follows the question.
	})
}

func TestALoopingAgentIsStopped(t *testing.T) {
	needsRealAgent(t, "TestARepeatedFailureIsNudgedThenStartedAfreshThenEnded")
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.SetScripts(fakemodel.Scripts{Main: fakemodel.Always(fakemodel.Shell("cat missing.txt"))})
		w.wantExit(w.run(reanchorPath(), w.agent.headless(goal)...), 123).has("`cat missing.txt` failed", "no change on disk")
		w.requestWith("going in circles")
		w.brief(w.requestWith(restartPrompt)).has("fresh session")
	})
}

func TestAServerDoesNotKeepAFinishedAgentAlive(t *testing.T) {
	needsRealAgent(t, "TestAServerDoesNotKeepAFinishedAgentRunning")
	w := agentWorkspace(t, claude)
	server := w.newServer()
	w.write(w.home+"/.config/reanchor/config.yaml", "linger: 2s\n")
	w.model.Play(fakemodel.Background(server.foreground), fakemodel.Shell(server.waitReady), fakemodel.Say("It is up."), fakemodel.Say("It is up."))
	r := w.reanchor(claude.jsonOutput(goal)...)
	w.requestWith("reanchor ended the server")
	w.expect("the result", r.stdout).has("It is up.")
	if !json.Valid([]byte(r.stdout)) {
		w.Errorf("standard output is not one result:\n%s", r.stdout)
	}
}

func TestADialogIsDeclined(t *testing.T) {
	needsRealAgent(t, "TestADialogThatNobodyAnswersIsDeclined")
	onClaudeAndCodex(t, func(w *workspace) {
		args := []string{"claude", "--permission-mode", "default", goal}
		ask := fakemodel.Tool("AskUserQuestion", json.RawMessage(`{"questions":[{"question":"Which database?","header":"Database","multiSelect":false,
			"options":[{"label":"Postgres","description":"a server"},{"label":"SQLite","description":"a file"}]}]}`))
		asked := "Which database?"
		if w.agent.name == codex.name {
			args = []string{"codex", "--ask-for-approval", "on-request", "--sandbox", "read-only", goal}
			ask = fakemodel.Tool("exec_command", json.RawMessage(`{"cmd":"touch granted.txt","sandbox_permissions":"require_escalated","justification":"May I?"}`))
			asked = "touch granted.txt"
		}
		w.model.Play(ask)
		notify, notified := w.notifications()
		w.reanchor(append([]string{"-d", notify, "--dialog-wait=1s"}, args...)...)
		w.awaitEvent(protocol.TurnEnded, 1)
		w.requestWith("reanchor declined the dialog")
		w.reanchor("stop")
		notified().has(`"event":"waiting_for_approval"`, asked)
		w.expect("the report", w.run(reanchorPath(), "report").stdout).has(asked)
		if _, err := os.Stat(w.resolve("granted.txt")); err == nil || len(w.events(protocol.Answered)) > 0 {
			w.Error("the dialog was answered")
		}
	})
}

func TestASecondRunInTheWorktreeIsWarned(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		first := w.reanchor("-d", "run", "--", "sh", "-c", w.waitCommand("never")).stdout[:8]
		w.wantExit(w.headless(goal), 0).has("run " + first + " is live in this worktree")
		w.requestText(goal).has("Another run (" + first + ")")
	})
}

func TestCtrlCEndsACheckAfterTheAgent(t *testing.T) {
	for _, flag := range []string{"--until", "--verify"} {
		t.Run(flag, func(t *testing.T) {
			w := newWorkspace(t)
			s := w.startOnScreen(reanchorPath(), flag, "echo > ../checking; "+w.waitCommand("never"), "run", "--", "true")
			w.awaitFile(w.path("checking"))
			s.Send("\x03")
			w.wantStatus(s.Wait(), 130)
		})
	}
}
