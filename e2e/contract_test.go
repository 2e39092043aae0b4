package e2e

import (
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
	w.setRepoAuthor()
	w.model.Play(
		origin.push("before"),
		// The send-back comes first, because some agents compact only after a second message.
		addConflict(), claimDone(), fixSource(),
		sh("cat docs/rules.md"),
		sh("git commit --allow-empty -m 'Prepare the rounding'"),
		sh("echo 'an unfinished line' >> app.txt; echo draft > fresh.txt"),
		sh(server.detached),
		sh("sh build.sh"),
		note("decision 'Keep cents in an integer.'"),
		compaction(),
		origin.push("after"),
		sh("echo 'late edit' > app.txt"),
		compaction(),
		sh("sh build.sh"), makeTest(), sh("git diff --no-ext-diff"), say("Mended."),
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
	w.brief(last(w.mainRequests())).has("+late edit") // later calls neither lost it nor added another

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
			sh("git checkout -q -b own && echo 'an unfinished line' >> app.txt"),
			sh(server.detached),
			w.slowCommand(),
			serverError(),
			sh("git diff --no-ext-diff"),
			say("The last word."),
		)
		notify, notified := w.notifications()
		wait := w.start(reanchorPath(), append([]string{notify, "--reap"}, w.agent.jsonOutput(goal)...)...)
		w.awaitFile("../migrating")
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
		wantEqual(w, "copies of the prompt outside the brief", strings.Count(request.Text(), goal)-strings.Count(brief.body, goal), 1)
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
		stdout := w.expect("stdout", r.stdout).has("The last word.")
		if adapter.Inspect(w.agent.jsonOutput(goal)[1:]).OneResult {
			stdout.isJSON()
		}
		notified().has(`"event":"finished"`)
		wantSlice(w, "processes left by --reap", processesIn(w.repo))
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
		w.model.Play(sh("echo 'early edit' > app.txt"), say("Edited.").Tokens(50_000))
		s.turn(goal)
		w.write("app.txt", "late edit\n")
		s.compact()

		w.model.Play(origin.push("expired"))
		s.turn("Carry on.")
		w.briefWith("Carry on.").has(goal, "+late edit")
		w.lastMessages().has(heldNotice)
		s.WaitOutput("restored")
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
		return len(main) > 0 && strings.Contains(last(main).Text(), text)
	})
}

func TestContractClaudeIsWokenHoweverItsTurnEnded(t *testing.T) {
	needsRealAgent(t, "TestPromptIsDeliveredAtMostOnce")
	w := agentWorkspace(t, claude)
	w.model.Play(say("Done."), fakemodel.Hang(), sh("touch granted"))
	w.write("~/.claude/settings.json", `{"permissions": {"defaultMode": "default"}}`)
	s := w.interactive()

	wakeWith(w, "[reanchor] after the start")
	wantEqual(w, "background tasks while the hook waits", w.awaitEvent(protocol.TurnEnded, 1).Count, 0)

	wakeWith(w, "[reanchor] after a stop")
	s.Send("\x1b")
	s.WaitScreen("Interrupted")

	wakeWith(w, "[reanchor] after an interruption")
	if dialog := w.awaitEvent(protocol.DialogOpened, 1); dialog.Name != "Bash" || dialog.Text != "touch granted" {
		t.Errorf("dialog = %+v, want one for the Bash command", dialog)
	}
	s.Send("\x1b")
	s.WaitScreen("Did not run")

	wakeWith(w, "[reanchor] after a dialog")
	w.awaitEvent(protocol.TurnEnded, 2)
	for _, prompt := range w.events(protocol.Prompted) {
		wantEqual(w, "the author of "+prompt.Text, prompt.Reason, protocol.Machine)
	}
	w.expect("the worktree", w.git("status", "--short")).lacks("granted")
	w.output("ps").lacks("hook wake")

	s.submit("/exit")
	s.Wait()
	w.eventually("the waiting hook to end", func() bool { return len(processesIn(w.dir)) == 0 })
}
