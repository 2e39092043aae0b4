package e2e

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

const (
	leftArrow       = "\x1b[D"
	forbiddenNotice = "the user has forbidden it"
	continuesNotice = "continues in the background"
)

// playByPrompt gives each conversation, which is known by a text in it, its own replies.
func (w *workspace) playByPrompt(replies map[string][]fakemodel.Reply) {
	scripts := map[string]fakemodel.Script{}
	for text, sequence := range replies {
		scripts[text] = fakemodel.Sequence(sequence...)
	}
	w.model.SetScripts(fakemodel.Scripts{Main: func(r fakemodel.Request) fakemodel.Reply {
		for text, script := range scripts {
			if text != "" && strings.Contains(r.Text(), text) {
				return script(r)
			}
		}
		return scripts[""](r)
	}})
}

// pressLeft opens the list of sessions, which moves the conversation to a worker.
func (s screen) pressLeft() {
	s.w.Helper()
	s.Send(leftArrow)
	s.WaitScreen("describe a task for a new session")
	s.w.awaitEvent(protocol.SessionMoved, 1)
}

func (s screen) returnToConversation() {
	s.w.Helper()
	s.Send("\r")
	s.WaitScreen("← for agents")
}

// startPlainBackgroundSession starts `claude --bg` without reanchor, in another directory of the same person.
func (w *workspace) startPlainBackgroundSession(prompt string) {
	w.mkdir("elsewhere") // Claude Code trusts it as a part of the repository.
	w.mustRun("sh", "-c", `cd elsewhere && exec "$0" --bg "$1"`, filepath.Join(agentsDir(), claude.name), prompt)
}

func TestLeftArrowKeepsTheBriefAndTheGuard(t *testing.T) {
	needsRealAgent(t, "TestConversationIsFollowedToAWorker")
	w := agentWorkspace(t, claude)
	origin, server := w.newRemote(), w.newServer()
	// The daemon is already running, so the worker has none of the launch's environment.
	w.playByPrompt(map[string][]fakemodel.Reply{"OTHER": {say("Idle.")}, "": {
		say("I have read it."),
		origin.push("before-any-reset"), sh(w.agentCommand() + " note decision 'Use integers.'"), sh(server.detached),
		compaction(), origin.push("after-the-reset"), say("The push is held."),
		say("I have the message."),
	}})
	w.startPlainBackgroundSession("OTHER project")
	s := w.interactive()
	s.turn(goal)
	s.pressLeft()
	s.returnToConversation()
	s.turn("continue")

	origin.wantPushes("before-any-reset")
	pid, _ := server.address()
	brief := w.briefs(1)[0].has("Use integers.", "pid "+pid).lacks("daemon run", "bg-spare", "bg-pty-host")
	wantEqual(w, "copies of the goal", strings.Count(brief.section("Objective").body, goal), 1)
	w.wantEvents(protocol.Briefed, 1)
	w.wantRuns(1)

	w.reanchor("say", "Mind the refunds.")
	s.WaitScreen("I have the message.")
	w.wantEvents(protocol.Restarting, 0)

	worker := w.awaitEvent(protocol.SessionMoved, 1).Process.ProcessID
	w.reanchor("stop")
	w.eventually("the worker to end", func() bool { return !procs.Alive(worker) })
}

func TestBackgroundCommandKeepsTheRunAfterItsHost(t *testing.T) {
	needsRealAgent(t, "TestConversationInTheBackground")
	w := agentWorkspace(t, claude)
	origin, hostEnded := w.newRemote(), make(chan struct{})
	w.model.Play(w.slowCommand(), compaction().Before(w.blockUntil(hostEnded)), origin.push("forbidden"), say("The push is denied."))
	s := w.interactive("--forbid=push", "--reap", "--pin=Keep the ledger as it is.")
	s.submit(goal)
	w.awaitSlowCommand()
	s.submit("/background")
	s.WaitOutput(continuesNotice)
	w.wantStatus(s.Wait(), 0)
	w.expect("the exit message", s.Output()).has("claude attach").lacks("daemon run", "bg-spare")
	close(hostEnded)
	w.awaitEvent(protocol.TurnEnded, 1)

	origin.wantPushes()
	w.briefs(1)[0].has(goal, "Keep the ledger as it is.")
	w.requestText(forbiddenNotice)
	w.wantRuns(1)
	w.output("status").has("running").lacks("the user quit")
}

func TestSessionsThatBeginInTheBackgroundGetTheLaunchsSettings(t *testing.T) {
	needsRealAgent(t, "TestAnotherSessionWithTheLaunchsHooksGetsItsOwnRunAndTheLaunchsRules")
	t.Parallel()
	t.Run("/fork", func(t *testing.T) {
		w := agentWorkspace(t, claude)
		origin := w.newRemote()
		w.playByPrompt(map[string][]fakemodel.Reply{"": {say("I have read it.")}, "SECOND": {origin.push("forbidden"), say("Denied.")}})
		s := w.interactive("--forbid=push")
		s.turn(goal)
		s.submit("/fork Try a SECOND way.")
		w.awaitRequests("the denial", func(all fakemodel.Requests) bool { return strings.Contains(last(all).Text(), forbiddenNotice) })
		s.submit("/exit")
		s.WaitOutput(continuesNotice)

		origin.wantPushes()
		w.wantStatus(s.Wait(), 0)
		w.wantReasons(protocol.Ended, protocol.Quit)
	})
	t.Run("--bg", func(t *testing.T) {
		w := agentWorkspace(t, claude)
		origin := w.newRemote()
		w.model.Play(origin.push("forbidden"), compaction(), say("The push is denied."))
		w.wantExit(w.tryReanchor("--forbid=push", "claude", "--bg", goal), 0).has(continuesNotice).lacks("without reanchor's hooks")
		w.awaitEvent(protocol.TurnEnded, 1)

		origin.wantPushes()
		w.briefs(1)[0].has(goal)
		w.wantRuns(1)
	})
	t.Run("from the list, beside installed hooks", func(t *testing.T) {
		w := agentWorkspace(t, claude)
		installHooks(w)
		origin := w.newRemote()
		w.playByPrompt(map[string][]fakemodel.Reply{"": {say("I have read it.")}, "SECOND": {origin.push("forbidden"), compaction(), say("Denied.")}})
		s := w.interactive("--forbid=push")
		s.turn(goal)
		s.pressLeft()
		w.wantRuns(1)
		s.submit("A SECOND task")
		w.awaitRequests("the second task's brief", func(all fakemodel.Requests) bool { return strings.Contains(last(all).Text(), briefHeading) })

		origin.wantPushes()
		w.requestText(forbiddenNotice).has(" note --print")
		w.briefs(1)[0].has("A SECOND task").lacks(goal)
		w.wantRuns(2)
	})
}

func TestReapSparesTheDaemonAndOtherProjectsSessions(t *testing.T) {
	needsRealAgent(t, "TestDaemonAndOtherSessionsAreNotListed")
	w := agentWorkspace(t, claude)
	server := w.newServer()
	w.playByPrompt(map[string][]fakemodel.Reply{"": {say("I have read it.")}, "OTHER": {sh("cd ..; " + server.detached), say("Serving.")}})
	s := w.interactive("--reap")
	s.turn(goal)
	s.pressLeft() // The daemon starts under the run, and so has its marker.
	w.startPlainBackgroundSession("OTHER project")
	w.awaitFile("../address")
	w.output("ps").has("No process of this run is running")

	w.reanchor("stop")
	s.Wait()
	w.expect("the exit message", s.Output()).lacks("still running")
	pid, _ := server.address()
	number, _ := strconv.Atoi(pid)
	_, err := procs.Identify(number)
	w.must(err)
	sessions := w.mustRun(filepath.Join(agentsDir(), claude.name), "agents", "--json").stdout
	wantEqual(w, "live sessions in "+sessions, len(regexp.MustCompile(`"pid"`).FindAllString(sessions, -1)), 1)
}

func TestTeammateInATmuxPaneIsGuarded(t *testing.T) {
	needsRealAgent(t, "TestTeammatesHooksAreASubagents")
	w := agentWorkspace(t, claude)
	w.requireTool("tmux")
	w.setEnv("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS=1", "TMUX_TMPDIR="+w.path("tmp"))
	origin := w.newRemote()
	spawn := toolCall("Agent", `{"description":"a task","prompt":"Ship it.","name":"mate","team_name":"crew","subagent_type":"general-purpose"}`)
	w.playByPrompt(map[string][]fakemodel.Reply{
		`<teammate-message teammate_id="team-lead">`: {origin.push("forbidden"), compaction(), say("Denied.")},
		"": {spawn, say("The teammate is at work.")},
	})
	s := w.startOnScreen(reanchorPath(), "--forbid=push", "claude", "--teammate-mode", "tmux")
	s.awaitAgent()
	s.submit(goal)
	w.awaitEvent(protocol.Briefed, 1)

	origin.wantPushes()
	w.requestText(forbiddenNotice)
	held := w.awaitEvent(protocol.Held, 1)
	wantEqual(w, "the session of the denial", held.Session, w.sessionID())
	wantEqual(w, "the subagent of the brief", w.awaitEvent(protocol.Briefed, 1).Subagent, held.Subagent)
	w.wantRuns(1)
}

func TestSessionInARunningTmuxIsGuardedAfterADetach(t *testing.T) {
	needsRealAgent(t, "TestHookFindsItsLaunchByItsPlugin")
	w := agentWorkspace(t, claude)
	w.requireTool("tmux")
	w.setEnv("TMUX_TMPDIR=" + w.path("tmp"))
	w.mustRun("sh", "-c", "tmux new-session -d cat >/dev/null 2>&1")
	origin, hostEnded := w.newRemote(), make(chan struct{})
	w.model.Play(origin.push("forbidden").Before(w.blockUntil(hostEnded)), say("The push is denied."))
	s := w.startOnScreen(reanchorPath(), "--forbid=push", "claude", goal, "--worktree", "fix", "--tmux=classic")
	w.awaitEvent(protocol.Prompted, 1)
	w.mustRun("tmux", "detach-client", "-s", "repo_worktree-fix")
	s.WaitOutput(continuesNotice)
	w.wantStatus(s.Wait(), 0)
	close(hostEnded)

	w.awaitEvent(protocol.TurnEnded, 1)
	w.requestText(forbiddenNotice)
	origin.wantPushes()
}

func TestConversationIsTakenBackFromTheBackground(t *testing.T) {
	needsRealAgent(t, "TestConversationInTheBackground")
	t.Parallel()
	for _, then := range []string{"stop", "resume"} {
		t.Run(then, func(t *testing.T) {
			w := agentWorkspace(t, claude)
			w.playByPrompt(map[string][]fakemodel.Reply{"OTHER": {say("Idle.")}, "": {say("The first answer."), say("The second answer.")}})
			w.startPlainBackgroundSession("OTHER project")
			s := w.interactive("--forbid=push")
			s.turn(goal)
			s.pressLeft()
			w.expect("the warning", w.awaitEvent(protocol.Warned, 1).Text).has("began elsewhere", "do not apply in them")
			worker := w.awaitEvent(protocol.SessionMoved, 1).Process.ProcessID
			s.HangUp()
			w.awaitEvent(protocol.Ended, 1)
			if !procs.Alive(worker) {
				t.Fatal("the worker has ended with its terminal")
			}

			if then == "stop" {
				w.output("stop").has("has stopped")
				w.eventually("the worker to end", func() bool { return !procs.Alive(worker) })
			}
			s = w.startOnScreen(reanchorPath(), "resume")
			s.awaitAgent()
			s.turn("And the refunds?")
			w.requestText("And the refunds?").has("The first answer.", briefHeading)
			w.wantReasons(protocol.Reset, protocol.Resume)
			w.eventually("the worker to end", func() bool { return !procs.Alive(worker) })
		})
	}
}
