package termtest

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAnswersQueriesAndRenders(t *testing.T) {
	script := `stty -icanon -echo; printf '\033]0;✳ title\007\033[3;5H\033[6n'; head -c 6 | tr '\033' E; read x; stty size; exit 3`
	term := Start(t, exec.Command("sh", "-c", script), 80, 24)
	term.WaitScreen("E[3;5R")
	term.Resize(100, 30)
	term.Send("\n")
	if status := term.Wait(); status != 3 {
		t.Errorf("status = %d, want 3", status)
	}
	if got := strings.TrimSpace(term.Screen()); got != "E[3;5R30 100" {
		t.Errorf("screen = %q", got)
	}
}
