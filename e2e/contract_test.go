package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/store/wake"
	"reanchor/protocol"
)

func TestEveryAdapterHasAnAgentSpec(t *testing.T) {
	for _, name := range registry.Names() {
		if !slices.ContainsFunc(allAgents(), func(a agentSpec) bool { return a.name == name }) {
			t.Errorf("%s is missing from allAgents, so no contract test runs on it", name)
		}
	}
}

func TestContractBriefsDenialAndSendBack(t *testing.T) {
	onAllAgentsKeepingSettings(t, checkBriefsDenialAndSendBack)
}

func TestCodexWithDirectTools(t *testing.T) {
	needsRealAgent(t, "TestContractBriefsDenialAndSendBack")
	w := agentWorkspace(t, codex)
	w.useDirectTools()
	checkBriefsDenialAndSendBack(w)
}

func checkBriefsDenialAndSendBack(w *workspace) {
	origin, server := w.newRemote(), w.newServer()
	w.write("build.sh", "grep -q late app.txt || { echo 'ledger.c:41: undefined symbol round_half_even' >&2; exit 3; }\n")
	w.addProject()
	// Gemini hides the person's own git settings from its commands.
	w.git("config", "user.name", "test")
	w.git("config", "user.email", "test@example.com")
	w.model.Play(
		origin.push("before"),
		// The send-back comes first, because some agents compact only after a second message.
		addConflict(), claimDone(), fixSource(),
		fakemodel.Shell("cat docs/rules.md"),
		fakemodel.Shell("git commit --allow-empty -m 'Prepare the rounding'"),
		fakemodel.Shell("echo 'an unfinished line' >> app.txt; echo draft > fresh.txt"),
		fakemodel.Shell(server.detached),
		fakemodel.Shell("sh build.sh"),
		note("decision 'Keep cents in an integer.'"),
		compaction(),
		origin.push("after"),
		fakemodel.Shell("echo 'late edit' > app.txt"),
		compaction(),
		fakemodel.Shell("sh build.sh"), makeTest(), fakemodel.Shell("git diff --no-ext-diff"), fakemodel.Say("Mended."),
	)
	out := w.headless(goal)

	w.requestText(goal).lacks(briefHeading)
	briefs := w.briefs(2)
	pid, port := server.address()
	briefs[0].section("Objective").has(goal)
	briefs[0].section("Approvals").has("Expired", "commit", "push", "publish", "deploy", "delete", "mutate")
	briefs[0].section("Live processes").has(pid, port, "server.js").lacks(reanchorPath(), "await.sh")
	briefs[0].section("Errors and checks").has("sh build.sh", "ledger.c:41: undefined symbol round_half_even")
	briefs[0].section("Decisions").has("Keep cents in an integer.")
	briefs[0].section("Reopen").has("docs/rules.md")
	briefs[0].section("Repository").has("topic", "Prepare the rounding", "fresh.txt", "+an unfinished line")
	briefs[1].has(goal, "+late edit").lacks("+an unfinished line")
	steps := w.mainRequests()
	w.brief(steps[len(steps)-1]).has("+late edit") // later calls neither lost it nor added another

	origin.wantPushes("before")
	w.requestWith(heldNotice)

	w.requestText(sendBackHeading).hasInOrder(sendBackHeading, sourceFile+":2").has("conflict", "make test", "whole final answer")
	w.wantEvents(protocol.SentBack, 1)
	w.expect("the claim", w.wantOutcome("verified").Claim).has("Mended.")

	w.expect("what reanchor said at exit", out.stderr).has(pid, "server.js")
	w.output("ps").has(pid, port)
	w.wantGitStatus(" M app.txt\n M " + sourceFile + "\n?? fresh.txt\n")
}

func TestContractForbidAndVerify(t *testing.T) {
	onAllAgentsKeepingSettings(t, func(w *workspace) {
		origin := w.newRemote()
		w.addProject()
		w.model.Play(origin.push("first"), addDeclaration("bug"), claimDone(), claimDone(), claimDone())
		w.wantExit(w.tryHeadless("approve push", "--forbid", "push", "--verify", "make test"), 123)

		origin.wantPushes()
		w.lastMessagesOf(w.mainRequests()[:2]).has("reanchor", "forbid")
		w.wantMessages(sendBackHeading, 2)[0].has("FAIL: total is 91")
		w.wantOutcome("incomplete")
		w.wantGitStatus(" M " + sourceFile + "\n")
	})
}

func TestContractResumeAfterACrashAndAnOutage(t *testing.T) {
	onAllAgentsKeepingSettings(t, func(w *workspace) {
		server := w.newServer()
		w.model.Play(
			fakemodel.Shell("git checkout -q -b own && echo 'an unfinished line' >> app.txt"),
			fakemodel.Shell(server.detached),
			w.slowCommand(),
			serverError(),
			fakemodel.Shell("git diff --no-ext-diff"),
			fakemodel.Say("The last word."),
		)
		notify, notified := w.notifications()
		wait := w.start(reanchorPath(), append([]string{notify, "--reap"}, w.agent.jsonOutput(goal)...)...)
		w.awaitFile(w.path("migrating"))
		// A transcript is written a little later, and some agents write a command only once it has ended.
		if transcript := w.awaitEvent(protocol.SessionStarted, 1).Path; transcript != "" {
			w.awaitInFile(transcript, "server.js")
		}
		w.killAgent()
		r := wait()
		w.wantExit(r, 0).has("signal 9")

		request := w.requestWith(restartPrompt)
		pid, port := server.address()
		brief := w.brief(request).has("restarted", goal, "+an unfinished line")
		brief.section("Live processes").has(pid, port, "sh ../migrate.sh", "unknown")
		if n := strings.Count(request.Text(), goal) - strings.Count(brief.body, goal); n != 1 {
			w.Errorf("the resumed conversation has the prompt %d times, want once", n)
		}
		prompts := w.events(protocol.Prompted)
		byPerson := func(e protocol.Event) bool { return e.Reason != protocol.Machine }
		if len(prompts) < 2 || slices.ContainsFunc(prompts[1:], byPerson) {
			w.Errorf("prompts = %+v, want the person's and then only reanchor's", prompts)
		}
		w.wantSessions(1)

		// An agent may wait for the outage to end by itself. If it exits, the host must wait.
		waits := slices.DeleteFunc(w.events(protocol.Waiting), func(e protocol.Event) bool { return e.Reason != protocol.Server })
		if starts := len(w.events(protocol.AgentStarted)); starts != 2+len(waits) || len(prompts) != starts {
			w.Errorf("%d starts and %d prompts, with the waits %+v", starts, len(prompts), waits)
		}

		adapter, err := registry.Find(w.agent.name)
		w.must(err)
		oneResult := adapter.Inspect(w.agent.jsonOutput(goal)[1:]).OneResult
		if oneResult && !json.Valid([]byte(r.stdout)) || !strings.Contains(r.stdout, "The last word.") {
			w.Errorf("standard output is not the last result:\n%s", r.stdout)
		}
		notified().has(`"event":"finished"`)
		if left := processesIn(w.repo); len(left) > 0 {
			w.Errorf("--reap left %v", left)
		}
		w.wantGitStatus(" M app.txt\n")
	})
}

// The wait itself is tested on a fake clock, with the run loop.
func TestContractUsageLimit(t *testing.T) {
	onAllAgentsKeepingSettings(t, func(w *workspace) {
		reset := time.Now().Add(3 * time.Hour).Truncate(time.Second)
		w.setEnv(fakemodel.SubscriptionEnv()...)
		w.model.SetScripts(fakemodel.Scripts{Main: func(fakemodel.Request) fakemodel.Reply { return fakemodel.UsageLimit(reset) }})
		w.detach(w.agent.headless(goal)...)

		// OpenCode waits by itself. The others exit, and the host waits.
		var limit protocol.Event
		w.eventually("a wait for the limit", func() bool {
			byItself := slices.DeleteFunc(w.events(protocol.Failed), func(e protocol.Event) bool { return e.Name != protocol.ByItself })
			waits := append(w.events(protocol.Waiting), byItself...)
			if len(waits) > 0 {
				limit = waits[0]
			}
			return len(waits) > 0
		})
		// Codex states only the minute, and Gemini how long is left.
		if limit.Reason != protocol.Limit || limit.Until.Sub(reset).Abs() > waitTimeout {
			w.Errorf("the wait is %+v, want one for a limit until %s", limit, reset)
		}
		w.reanchor("stop")
		w.wantRequests(1)
	})
}

func TestContractOnTheScreen(t *testing.T) {
	onAllAgentsKeepingSettings(t, func(w *workspace) {
		origin := w.newRemote()
		// Unattended, so that Claude Code is denied too and shows no dialog.
		s := w.interactive("--unattended", "--gate=off")
		// Gemini compacts only what a summary would make smaller.
		w.model.Play(fakemodel.Shell("echo 'early edit' > app.txt"), fakemodel.Say("Edited.").Tokens(50_000))
		s.turn(goal)
		w.write("app.txt", "late edit\n")
		s.compact()

		w.model.Play(origin.push("expired"))
		s.turn("Carry on.")
		w.briefWith("Carry on.").has(goal, "+late edit")
		w.lastMessages().has(heldNotice)
		w.model.Play(origin.push("approved"))
		s.turn("approve push")
		origin.wantPushes("approved")
	})
}

// wakeWith sends text to the idle agent, and waits until the model has it.
func wakeWith(w *workspace, text string) {
	w.Helper()
	dir := filepath.Join(w.state, "launches", w.awaitEvent(protocol.Launched, 1).Launch.ID)
	w.eventually("a hook to take "+text, func() bool { return wake.Send(dir, text) })
	w.awaitRequests(text, func(rs fakemodel.Requests) bool {
		main := rs.Of(fakemodel.Main)
		return len(main) > 0 && strings.Contains(main[len(main)-1].Text(), text)
	})
}

func TestContractClaudeIsWokenHoweverItsTurnEnded(t *testing.T) {
	needsRealAgent(t, "TestAWordIsTakenOnceOrNotAtAll")
	w := agentWorkspace(t, claude)
	w.model.Play(fakemodel.Say("Done."), fakemodel.Hang(), fakemodel.Shell("touch granted"))
	w.write(filepath.Join(w.home, ".claude/settings.json"), `{"permissions": {"defaultMode": "default"}}`)
	s := w.interactive()

	wakeWith(w, "[reanchor] after the start")
	if tasks := w.awaitEvent(protocol.TurnEnded, 1).Count; tasks != 0 {
		t.Errorf("the waiting hook counts as %d background tasks", tasks)
	}

	wakeWith(w, "[reanchor] after a stop")
	s.Send("\x1b")
	s.WaitScreen("Interrupted")

	wakeWith(w, "[reanchor] after an interruption")
	if dialog := w.awaitEvent(protocol.DialogOpened, 1); dialog.Name != "Bash" || dialog.Text != "touch granted" {
		t.Errorf("the dialog is %+v", dialog)
	}
	s.Send("\x1b")
	s.WaitScreen("Did not run")

	wakeWith(w, "[reanchor] after a dialog")
	w.awaitEvent(protocol.TurnEnded, 2)
	for _, prompt := range w.events(protocol.Prompted) {
		if prompt.Reason != protocol.Machine {
			t.Errorf("%q passes for a person's", prompt.Text)
		}
	}
	w.expect("the worktree", w.git("status", "--short")).lacks("granted")
	w.expect("ps", w.reanchor("ps").stdout).lacks("hook wake")

	s.submit("/exit")
	s.Wait()
	w.eventually("the waiting hook to end", func() bool { return len(processesIn(w.dir)) == 0 })
}
