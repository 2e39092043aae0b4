package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/store/wake"
	"reanchor/protocol"
)

// wakeWith sends text to the idle agent, and waits until the model has it.
func (w *workspace) wakeWith(text string) {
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

	w.wakeWith("[reanchor] after the start")
	if tasks := w.awaitEvent(protocol.TurnEnded, 1).Count; tasks != 0 {
		t.Errorf("the waiting hook counts as %d background tasks", tasks)
	}

	w.wakeWith("[reanchor] after a stop")
	s.Send("\x1b")
	s.WaitScreen("Interrupted")

	w.wakeWith("[reanchor] after an interruption")
	if dialog := w.awaitEvent(protocol.DialogOpened, 1); dialog.Name != "Bash" || dialog.Text != "touch granted" {
		t.Errorf("the dialog is %+v", dialog)
	}
	s.Send("\x1b")
	s.WaitScreen("Did not run")

	w.wakeWith("[reanchor] after a dialog")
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
