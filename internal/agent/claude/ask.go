package claude

import (
	"os"
	"slices"
)

// onScreen reports whether the claude that started this hook shows its interactive screen.
func onScreen() bool { return os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli" }

// IsInteractive implements agent.Screener.
func (Adapter) IsInteractive() bool { return onScreen() }

// asks reports whether an "ask" answer opens a dialog that only the person answers. On the screen
// it does in these modes, over any allow rule and in subagents, and offers only Yes and No.
func (p payload) asks() bool {
	modes := []string{"default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"}
	// Without the screen, a program may be the one to answer: the SDK's host, or a permission tool.
	return onScreen() && os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0" &&
		slices.Contains(modes, p.PermissionMode) && os.Getenv(answeredVariable) == ""
}
