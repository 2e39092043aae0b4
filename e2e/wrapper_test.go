package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

func TestJSONOutputStaysClean(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		// A leftover process makes reanchor print a warning.
		w.model.Play(sh(w.newServer().detached), compaction(), noOp(), say("All done."))
		out := w.reanchor(w.agent.jsonOutput(goal)...)
		w.briefs(1)
		w.expect("stdout", out.stdout).has("All done.").lacks("\r")
		for line := range strings.Lines(out.stdout) {
			w.expect("a line of stdout", line).isJSON()
		}
	})
}

func TestFailureKeepsItsExitStatus(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.alwaysReply(unauthorized("no such key"))
		w.wantExit(w.tryHeadless(goal), 1)
	})
}

func TestSubcommandsPassThrough(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		for _, args := range [][]string{{w.agent.name, "--version"}, {w.agent.name, "mcp", "list"}} {
			wantEqual(w, strings.Join(args, " "), w.tryReanchor(args...), w.startUnwrapped(args)())
		}
		w.wantRuns(0)
	})
}

func TestWarnsWhenHooksDoNotRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		agent    agentSpec
		args     []string
		settings string
	}{
		"claude --bare":        {agent: claude, args: []string{"--bare"}},
		"claude with settings": {agent: claude, settings: `{"disableAllHooks": true}`},
		"codex --disable":      {agent: codex, args: []string{"--disable", "hooks"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := agentWorkspace(t, c.agent)
			if c.settings != "" {
				w.write(".claude/settings.json", c.settings)
			}
			out := w.reanchor(append(w.agent.headless(goal), c.args...)...)
			w.expect("stdout", out.stdout).has("Finished.")
			w.expect("reanchor's messages", strings.Join(out.ownLines(), "\n")).has("hooks")
		})
	}
}

func TestOrdinaryRunPrintsNothing(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(noOp())
		wantSlice(w, "reanchor's messages", w.headless(goal).ownLines())
		w.wantEvents(protocol.Warned, 0)
	})
}

func TestUsersOwnHooksStillFire(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		settings := w.addUserHook("echo fired >> "+w.path("fired"), "PreToolUse")
		before := w.read(settings)
		w.model.Play(noOp(), compaction(), fakemodel.Hang())
		wait := w.startHeadless(goal, "--restart=never")
		w.awaitCompaction()
		w.killAgent()
		wait()

		w.briefs(1)[0].has(goal)
		w.file("../fired").equals("fired\nfired\n") // One line for each tool call.
		w.file(settings).equals(before)
	})
}

func TestConcurrentRunsShareNothing(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const firstGoal, secondGoal, plainGoal = "Speed up the parser.", "Translate the manual.", "Sort the imports."
		second, unsupervised := w.otherTerminal("second"), w.otherTerminal("unsupervised")
		server := w.newServer()

		// The first run has done its work, and is still going, while the others do theirs.
		othersDone := make(chan struct{})
		w.model.Play(sh(server.detached), sh("cat docs/rules.md"), compaction().Before(w.blockUntil(othersDone)))
		wait := w.startHeadless(firstGoal)
		w.awaitMainRequests(3)

		second.model.Play(sh("echo second-run-error; exit 3"), compaction())
		second.headless(secondGoal)
		unsupervised.model.Play(sh("echo plain-session-error; exit 3"), compaction())
		w.mustSucceed(unsupervised.startUnwrapped(w.agent.headless(plainGoal))())
		close(othersDone)
		w.mustSucceed(wait())

		w.briefs(1)[0].has(firstGoal, "server.js").lacks(secondGoal, plainGoal, "second-run-error", "plain-session-error")
		second.briefs(1)[0].has(secondGoal, "second-run-error").lacks(firstGoal, "server.js", "docs/rules.md")
		w.expect("the plain session", unsupervised.model.Requests().AfterCompaction()[0].Text()).lacks(briefHeading)
		w.wantRuns(2)
	})
}

func TestLinkAndShimOnPath(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		link, script := w.path("link/"+w.agent.name), w.path("script/"+w.agent.name)
		w.mkdir("../link")
		w.must(os.Symlink(reanchorPath(), link))
		w.writeScript(script, "#!/bin/sh\ntool='"+reanchorPath()+"'\n\"$tool\" \"${0##*/}\" \"$@\"\n")
		w.prependPath(w.path("link"), w.path("script"), agentsDir())
		w.model.Play(compaction(), noOp())

		w.mustRun(link, w.agent.headless(goal)[1:]...)

		w.briefs(1)[0].has(goal)
		w.wantRuns(1)
	})
}

func TestCrashRestoresTheTerminal(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.setEnv("TERM_PROGRAM=ghostty") // so that the agent changes the keyboard's mode too
		s := w.newScreen()
		before := s.Termios()
		s.Start(w.command(reanchorPath(), "--restart=never", w.agent.name))
		s.awaitAgent()
		s.turn(goal)
		if s.Termios() == before || len(modesLeftOn(s.Output())) == 0 {
			w.Fatal("the agent changed nothing that could be restored")
		}

		w.killAgent()
		w.wantStatus(s.Wait(), killedStatus)
		s.wantRestored(before)
	})
}

func TestSuspendAndForeground(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) { suspendAndForeground(w, reanchorPath()) })
}

// suspendAndForeground starts the agent by typing program into a shell, and takes it through Ctrl-Z and fg.
func suspendAndForeground(w *workspace, program string) {
	s := w.interactiveShell()
	before := s.Termios()
	s.Send(program + " " + w.agent.name + "\r")
	s.awaitAgent()
	s.turn(goal)

	s.Send("\x1a")
	s.WaitOutput("Stopped")
	s.WaitOutput("shell> ")
	s.wantRestored(before)

	s.Send("fg\r")
	s.awaitAgent()
	s.turn("Back again.")
	w.requestWith("Back again.")
}

func TestResizeAndPaste(t *testing.T) {
	needsRealAgent(t, "TestSettingsSizeAndResize", "TestEveryKeyAndALargePasteArriveIntact")
	onClaudeAndCodex(t, func(w *workspace) {
		s := w.interactive()
		// A line that fits only the wider window.
		wide := strings.Repeat("wide ", columns/5+4) + "end"
		w.model.Play(say(wide))
		s.turn(goal)
		s.WaitScreen("wide end")
		w.expect("the narrow screen", s.Screen()).lacks(wide)
		s.Resize(2*columns, rows)
		s.WaitScreen(wide)

		pasted := strings.Repeat("Größe 日本語 🙂 \"quoted\" $HOME \\ `x`\n", 500) + "last line"
		s.paste(pasted)
		s.WaitScreen("[Pasted")
		s.Send("\r")
		w.awaitRequests("the pasted text", func(rs fakemodel.Requests) bool {
			return slices.ContainsFunc(rs, func(r fakemodel.Request) bool { return strings.Contains(r.Text(), pasted) })
		})
	})
}
