package recovery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/store"
	"reanchor/internal/store/debuglog"
	"reanchor/internal/testkit/fixture"
)

// watchDebugLog switches the log on, and returns a function that reads its last line.
func watchDebugLog(t *testing.T) (path string, lastLine func() string) {
	path = filepath.Join(t.TempDir(), "debug.log")
	t.Setenv(debuglog.Variable, path)
	return path, func() string {
		lines := strings.Split(strings.TrimSpace(fixture.ReadFile(t, path)), "\n")
		return lines[len(lines)-1]
	}
}

func TestDebugLogSaysWhatWasDecidedAndWhy(t *testing.T) {
	_, last := watchDebugLog(t)
	s := newSession(t, shop, "--forbid", "deploy")
	s.want(last(), "run "+s.run.ID()+" claude SessionStart", "recorded session_started", "took ")
	s.prompt("Fix the total.")
	s.begin("ls")
	s.want(last(), `PreToolUse Bash "ls"`, "no action that needs approval", "!denied")
	s.begin("git push origin main")
	s.want(last(), "passes, because the context has not been reset")
	s.begin("vercel --prod")
	s.want(last(), "is forbidden, because the forbid setting covers it", "denied the call")

	s.send(payload{Event: "PostCompact"})
	s.want(last(), "recorded reset (compaction)", "brief: still pending, because this hook's answer does not reach the model")
	s.begin("git push origin main")
	s.want(last(), "is held, because the context was reset", "brief: still pending, because it is not sent along with a denial")
	s.begin("ls")
	s.want(last(), "gave the model ", "brief: sent, because of a reset (compaction)", "!still pending")
	s.stop()
	s.want(last(), "claude Stop", "gate: skipped, because the turn changed no file")

	s.prompt("Now change it.")
	s.edit("app.py", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n")
	s.begin("git push origin main")
	s.want(last(), "passes, because it is an everyday step, in a turn that the user began")
	s.stop()
	s.want(last(), "gate: `reanchor check` finds", "sent the agent back")
}

func TestDebugLogShowsHooksThatDoNothing(t *testing.T) {
	_, last := watchDebugLog(t)
	s := newSession(t, shop)
	s.sendTo(InstalledHook, s.id, startup)
	s.want(last(), "ignored, because this installed hook runs inside a launch")
	t.Setenv(store.LaunchVariable, "")
	s.send(compacted)
	s.want(last(), "ignored, because REANCHOR_LAUNCH is not set")
	if Hook("claude", strings.NewReader("{"), &strings.Builder{}) == nil {
		t.Error("a broken payload was accepted")
	}
	s.want(last(), "claude hook | error: cannot read claude's hook payload")
}

func TestDebugLogIsPrivateAndHasOneMaskedLineForEachHook(t *testing.T) {
	path, _ := watchDebugLog(t)
	s := newSession(t, shop)
	s.send(compacted)
	token := "ghp_" + strings.Repeat("aB3x", 9)
	commands := []string{
		"git push https://me:hunter2secret@example.com/shop.git main",
		"cat <<EOF\n\x1b[31mred\nDB_PASSWORD=\"hunter2secret\"\nEOF",
		"echo " + strings.Repeat("x", maxQuoted/2-30) + " " + token + " " + strings.Repeat("y", 1000),
	}
	for _, command := range commands {
		s.begin(command)
	}
	log := fixture.ReadFile(t, path)
	s.want(log, "example.com/shop.git", "DB_PASSWORD", "!hunter2", "!aB3x", "!\x1b")
	if got, want := strings.Count(log, "\n"), 2+len(commands); got != want {
		t.Errorf("got %d lines, want %d:\n%s", got, want, log)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the log is not private: %v, %v", info, err)
	}
}
