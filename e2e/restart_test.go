package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

func TestRestartOfAScreen(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(w.slowCommand(), say("Back again."))
		s := w.interactive()
		s.submit(goal)
		w.awaitSlowCommand()
		w.killAgent()
		s.WaitScreen("Back again.")
		w.briefWith(restartPrompt).has("restarted", goal, "sh ../migrate.sh")
		s.WaitScreen("reanchor: agent restarted; restored your request")

		w.awaitEvent(protocol.TurnEnded, 1)
		s.awaitIdle()
		s.submit("/exit")
		w.wantStatus(s.Wait(), 0)
		w.wantEvents(protocol.AgentStarted, 2)
	})
}

func TestChangedBranchStopsARestart(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(w.slowCommand())
		notify, notified := w.notifications()
		wait := w.startHeadless(goal, notify, "--allow=push")
		w.awaitSlowCommand()
		w.wantExit(w.tryReanchor("resume"), 125).has("is still running")
		w.git("switch", "-c", "elsewhere")
		w.killAgent()
		const differs = "the branch was topic and is now elsewhere"
		w.wantExit(wait(), killedStatus).has(differs)
		notified().has(`"event":"gave_up"`, differs)
		w.wantEvents(protocol.AgentStarted, 1)

		w.wantExit(w.tryReanchor("resume"), 0).has(differs, "fresh session", "still allowed: push")
		request := w.requestWith(restartPrompt)
		w.brief(request).has("fresh session", goal, "elsewhere")
		w.expect("the request", request.Text()).has(differs)
		w.wantSessions(2)
		w.wantRuns(1)
	})
}

func TestResumeAfterTheHostIsKilled(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		server := w.newServer()
		w.model.Play(sh(server.detached), w.slowCommand())
		wait := w.startHeadless(goal)
		w.awaitSlowCommand()
		w.must(syscall.Kill(w.awaitEvent(protocol.HostStarted, 1).Process.PID, syscall.SIGKILL))
		wait()

		pid, port := server.address()
		w.wantExit(w.tryReanchor("resume"), 0).has("still running: pid " + pid)
		w.briefWith(restartPrompt).has(goal, port)
		w.wantSessions(1)
	})
}

func TestLimitsAndOutagesAreWaitedOut(t *testing.T) {
	needsRealAgent(t, "TestALimitAndAnOutageAreWaitedOut", "TestContractUsageLimit")
	onClaudeAndCodex(t, func(w *workspace) {
		limit, reset := w.shortUsageLimit()
		w.write("notes.txt", "You've hit your 5-hour limit · resets 11:55am (UTC)\nYou’ve hit your usage limit. Try again at 11:54 PM.\n")
		var early bool
		w.model.Play(
			sh("cat notes.txt"),
			limit,
			serverError().Before(func() { early = time.Now().Before(reset()) }),
			say("Through."),
		)
		notify, notified := w.notifications()
		w.expect("the output", w.headless(goal, notify, "--max-restarts=0").stdout).has("Through.")
		w.wantReasons(protocol.Waiting, protocol.Limit, protocol.Server)
		wantEqual(w, "asked again before the limit ended", early, false)
		notified().hasInOrder(`"event":"waiting_for_limit"`, `"event":"finished"`)
	})
}

func TestLimitPastMaxWaitEndsTheRun(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.setEnv(fakemodel.SubscriptionEnv()...)
		w.model.Play(fakemodel.UsageLimit(time.Now().Add(3 * time.Hour)))
		w.wantExit(w.tryHeadless(goal, "--max-wait=1h"), 1).has("--max-wait 1h")
	})
}

func TestBadCredentialsEndTheRun(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.setEnv("CLAUDE_CODE_MAX_RETRIES=0")
		w.alwaysReply(unauthorized("invalid x-api-key"))
		w.wantExit(w.tryHeadless(goal), 1).has("credentials were refused")
		w.wantEvents(protocol.AgentStarted, 1)
	})
}

func TestHungResponseIsNudgedThenRestarted(t *testing.T) {
	needsRealAgent(t, "TestAHungHeadlessAgentIsNudgedAndThenRestarted")
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(fakemodel.Hang(), say("Awake."))
		w.expect("the output", w.headless(goal, "--stall=5s").stdout).has("Awake.")
		w.output("log", "--json").hasInOrder(`"name":"nudge"`, `"name":"restart"`)
		w.briefWith(restartPrompt).has(goal)
	})
}

// One interactive session meets an outage, a hang and a failing check.
func TestUnattendedScreenIsKeptGoing(t *testing.T) {
	needsRealAgent(t, "TestAnUnattendedScreenIsKeptGoingThroughAllThatHoldsItUp")
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(
			serverError(),
			fakemodel.Hang(),
			say("That should do."),
			sh("echo > done.txt"),
		)
		w.reanchor("-d", "--stall=5s", "--gate=off", "--until=cat done.txt", w.agent.name, goal)
		w.wantExit(w.tryReanchor("wait"), 0)
		w.output("log", "--json").
			hasInOrder(`"kind":"waiting"`, `"name":"nudge"`, `"name":"interrupt"`, `"kind":"round_ended"`, `"kind":"round_ended"`)
		w.requestWith("a model provider error")
		w.requestWith("interrupted by reanchor")
		w.requestWith("done.txt: No such file")
	})
}

func TestUnmetGoalFailsTheRun(t *testing.T) {
	needsRealAgent(t, "TestAnUnmetGoalIsRestartedAndIsNoSuccess")
	w := agentWorkspace(t, claude)
	w.model.SetScripts(fakemodel.Scripts{Evaluator: fakemodel.Always(fakemodel.Verdict(false, "Not yet."))})
	w.setEnv("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP=1")
	w.wantExit(w.tryHeadless("/goal "+goal, "--max-restarts=1"), 123).has("meeting its /goal, after 1 restart")
	w.briefWith(restartPrompt).has(goal)
}

func TestMaxTurnsIsNotRestarted(t *testing.T) {
	needsRealAgent(t, "TestWhatIsNeverRestarted")
	w := agentWorkspace(t, claude)
	w.alwaysReply(noOp())
	w.wantExit(w.tryReanchor(append(claude.headless(goal), "--max-turns", "1")...), 1)
	w.wantEvents(protocol.AgentStarted, 1)
}

func TestResumeAfterACrash(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		server := w.newServer()
		w.model.Play(
			sh("echo 'an unfinished line' >> app.txt"),
			sh(server.detached),
			w.slowCommand(),
		)
		wait := w.startHeadless(goal, "--restart=never")
		w.awaitFile("../migrating")
		w.killAgent()
		w.wantExit(wait(), killedStatus)
		runs := w.runIDs()

		w.reanchor(w.agent.resume(w.sessionID(), "Pick it up.")...)
		brief := w.briefWith("Pick it up.")
		pid, port := server.address()
		brief.has(goal, "+an unfinished line", "Expired")
		brief.section("Live processes").has(pid, port, "sh ../migrate.sh", "unknown")
		wantSlice(w, "runs", w.runIDs(), runs...)
	})
}

func TestResumeContinuesTheRun(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const pin = "Keep the API as it is."
		w.headless(goal, "--pin", pin)
		runs := w.runIDs()
		w.write("app.txt", "edited in between\n")

		w.reanchor(w.agent.resume(w.sessionID(), "Pick it up.")...)
		w.briefWith("Pick it up.").has(goal, pin, "+edited in between")
		wantSlice(w, "runs", w.runIDs(), runs...)
		w.wantRuns(1)
		w.wantEvents(protocol.Launched, 2)
	})
}

func TestResumeTheLatestContinuesTheRun(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.headless(goal)
		// The id that -d prints stays valid after the launch has joined the earlier run.
		id := w.reanchor(append([]string{"-d"}, w.agent.resumeLatest("Pick it up.")...)...).stdout
		w.reanchor("wait", strings.TrimSpace(id))
		w.briefWith("Pick it up.").has(goal)
		w.wantRuns(1)
	})
}

func TestForkGetsABrief(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(sh("echo 'an unfinished line' >> app.txt"))
		w.headless(goal)
		w.reanchor(w.agent.fork(w.sessionID(), "Try another way.")...)
		w.briefWith("Try another way.").has(goal, "+an unfinished line", "Expired")
	})
}

// Codex starts a resumed session only with its first turn.
func TestCompactionBeforeTheFirstPromptOfAResumeStaysInItsRun(t *testing.T) {
	needsRealAgent(t, "TestCompactionBeforeASessionsStartJoinsItsRun")
	w := agentWorkspace(t, codex)
	w.model.Play(note("decision 'Use integers.'"), say("Noted."), say("Going on."))
	s := w.interactive("--pin=Keep the ledger.")
	s.turn(goal)
	s.HangUp()
	w.awaitEvent(protocol.Ended, 1)

	s = w.startOnScreen(reanchorPath(), "codex", "resume", "--last")
	s.awaitAgent()
	s.WaitScreen("Noted.")
	s.compact()
	s.turn("And the refunds?")
	w.requestText("And the refunds?").has("Keep the ledger.", "Use integers.")
	w.wantRuns(1)
}
