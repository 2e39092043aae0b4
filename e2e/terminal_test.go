package e2e

import (
	"slices"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
)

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
	onClaudeAndCodex(t, func(w *workspace) {
		s := w.interactiveShell()
		before := s.Termios()
		s.Send(reanchorPath() + " " + w.agent.name + "\r")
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
	})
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
