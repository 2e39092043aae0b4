package e2e

import (
	"net/http"
	"syscall"
	"testing"
	"time"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

func TestRestartOfAScreen(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(w.slowCommand(), fakemodel.Say("Back again."))
		s := w.interactive()
		s.submit(goal)
		w.awaitSlowCommand()
		w.killAgent()
		s.WaitScreen("Back again.")
		w.brief(w.requestWith(restartPrompt)).has("restarted", goal, "sh ../migrate.sh")

		w.awaitEvent(protocol.TurnEnded, 1)
		s.awaitIdle()
		s.submit("/exit")
		if status := s.Wait(); status != 0 || len(w.events(protocol.AgentStarted)) != 2 {
			w.Errorf("after the person quit: status %d, starts %v", status, w.events(protocol.AgentStarted))
		}
	})
}

func TestAChangedBranchStopsARestart(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(w.slowCommand())
		notify, notified := w.notifications()
		wait := w.start(reanchorPath(), append([]string{notify, "--allow=push"}, w.agent.headless(goal)...)...)
		w.awaitSlowCommand()
		w.wantExit(w.run(reanchorPath(), "resume"), 125).has("is live")
		w.git("switch", "-c", "elsewhere")
		w.killAgent()
		const differs = "the branch was topic and is now elsewhere"
		w.wantExit(wait(), killedStatus).has(differs)
		notified().has(`"event":"gave_up"`, differs)
		if n := len(w.events(protocol.AgentStarted)); n != 1 {
			w.Fatalf("the agent was started %d times", n)
		}

		w.wantExit(w.run(reanchorPath(), "resume"), 0).has(differs, "fresh session", "still allowed: push")
		request := w.requestWith(restartPrompt)
		w.brief(request).has("fresh session", goal, "elsewhere")
		w.expect("the request", request.Text()).has(differs)
		if w.sessionCount() != 2 || len(w.runIDs()) != 1 {
			w.Errorf("%d sessions in the runs %v, want two in one", w.sessionCount(), w.runIDs())
		}
	})
}

func TestResumeAfterTheHostIsKilled(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		server := w.newServer()
		w.model.Play(fakemodel.Shell(server.detached), w.slowCommand())
		wait := w.start(reanchorPath(), w.agent.headless(goal)...)
		w.awaitSlowCommand()
		w.must(syscall.Kill(w.awaitEvent(protocol.HostStarted, 1).Process.PID, syscall.SIGKILL))
		wait()

		pid, port := server.address()
		w.wantExit(w.run(reanchorPath(), "resume"), 0).has("still running: pid " + pid)
		w.brief(w.requestWith(restartPrompt)).has(goal, port)
		if w.sessionCount() != 1 {
			w.Errorf("%d sessions, want the same one", w.sessionCount())
		}
	})
}

func TestLimitsAndOutagesAreWaitedOut(t *testing.T) {
	needsRealAgent(t, "TestALimitAndAnOutageAreWaitedOut", "TestContractUsageLimit")
	onClaudeAndCodex(t, func(w *workspace) {
		limit, reset := w.shortUsageLimit()
		w.write("notes.txt", "You've hit your 5-hour limit · resets 11:55am (UTC)\nYou’ve hit your usage limit. Try again at 11:54 PM.\n")
		var early bool
		w.model.Play(
			fakemodel.Shell("cat notes.txt"),
			limit,
			serverError().Before(func(fakemodel.Request) { early = time.Now().Before(reset()) }),
			fakemodel.Say("Through."),
		)
		notify, notified := w.notifications()
		w.expect("the output", w.headless(goal, notify, "--max-restarts=0").stdout).has("Through.")
		waits := w.events(protocol.Waiting)
		if early || len(waits) != 2 || waits[0].Reason != protocol.Limit || waits[1].Reason != protocol.Server {
			w.Errorf("asked before the reset: %v; waits = %+v", early, waits)
		}
		notified().hasInOrder(`"event":"waiting_for_limit"`, `"event":"finished"`)
	})
}

func TestALimitPastMaxWaitEndsTheRun(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.env = append(w.env, fakemodel.SubscriptionEnv()...)
		w.model.Play(fakemodel.UsageLimit(time.Now().Add(3 * time.Hour)))
		w.wantExit(w.run(reanchorPath(), append([]string{"--max-wait=1h"}, w.agent.headless(goal)...)...), 1).has("--max-wait 1h")
	})
}

func TestBadCredentialsEndTheRun(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.env = append(w.env, "CLAUDE_CODE_MAX_RETRIES=0")
		w.model.SetScripts(fakemodel.Scripts{Main: fakemodel.Always(fakemodel.Fail(http.StatusUnauthorized, fakemodel.APIError{Type: "authentication_error", Message: "invalid x-api-key"}, nil))})
		w.wantExit(w.run(reanchorPath(), w.agent.headless(goal)...), 1).has("credentials were refused")
		if n := len(w.events(protocol.AgentStarted)); n != 1 {
			w.Errorf("the agent was started %d times", n)
		}
	})
}

func TestAHungResponseIsNudgedThenRestarted(t *testing.T) {
	needsRealAgent(t, "TestAHungHeadlessAgentIsNudgedAndThenRestarted")
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(fakemodel.Hang(), fakemodel.Say("Awake."))
		w.expect("the output", w.headless(goal, "--stall=5s").stdout).has("Awake.")
		w.expect("the log", w.reanchor("log", "--json").stdout).hasInOrder(`"name":"nudge"`, `"name":"restart"`)
		w.brief(w.requestWith(restartPrompt)).has(goal)
	})
}

// One screen goes through all that can hold it up.
func TestAnUnattendedScreenIsKeptGoing(t *testing.T) {
	needsRealAgent(t, "TestAnUnattendedScreenIsKeptGoingThroughAllThatHoldsItUp")
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(
			serverError(),
			fakemodel.Hang(),
			fakemodel.Say("That should do."),
			fakemodel.Shell("echo > done.txt"),
		)
		w.reanchor("-d", "--stall=5s", "--gate=off", "--until=cat done.txt", w.agent.name, goal)
		w.wantExit(w.run(reanchorPath(), "wait"), 0)
		w.expect("the log", w.reanchor("log", "--json").stdout).
			hasInOrder(`"kind":"waiting"`, `"name":"nudge"`, `"name":"interrupt"`, `"kind":"round_ended"`, `"kind":"round_ended"`)
		w.requestWith("an error of the provider's")
		w.requestWith("reanchor interrupted your turn")
		w.requestWith("done.txt: No such file")
	})
}

func TestAnUnmetGoalFailsTheRun(t *testing.T) {
	needsRealAgent(t, "TestAnUnmetGoalIsRestartedAndIsNoSuccess")
	w := agentWorkspace(t, claude)
	w.model.SetScripts(fakemodel.Scripts{Evaluator: fakemodel.Always(fakemodel.Verdict(false, "Not yet."))})
	w.env = append(w.env, "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP=1")
	w.wantExit(w.run(reanchorPath(), append([]string{"--max-restarts=1"}, claude.headless("/goal "+goal)...)...), 123).has("/goal unmet, after 1 restart")
	w.brief(w.requestWith(restartPrompt)).has(goal)
}

func TestMaxTurnsIsNotRestarted(t *testing.T) {
	needsRealAgent(t, "TestWhatIsNeverRestarted")
	w := agentWorkspace(t, claude)
	w.model.SetScripts(fakemodel.Scripts{Main: fakemodel.Always(fakemodel.Shell("true"))})
	w.wantExit(w.run(reanchorPath(), append(claude.headless(goal), "--max-turns", "1")...), 1)
	if n := len(w.events(protocol.AgentStarted)); n != 1 {
		w.Errorf("the agent was started %d times", n)
	}
}
