package recovery

import (
	"os"
	"testing"

	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

func TestInstalledHooksLeaveAWrappedSessionAlone(t *testing.T) {
	s := newSession(t, nil)
	before := s.journal()
	for _, id := range []string{s.id, "after a clear"} {
		if r := s.sendInstalled(id, compacted); r.Specific.Context != "" || s.journal() != before || s.runCount() != 1 {
			t.Errorf("%s: an installed hook answered or recorded: %+v", id, r)
		}
	}
}

// The child has the parent's per-launch hooks too, as Gemini CLI and OpenCode inherit them.
func TestAChildAgentIsNoPartOfItsParentsRun(t *testing.T) {
	s := newSession(t, nil, "--goal=PARENT", "--allow=push")
	living, err := procs.Identify(os.Getpid())
	fixture.Must(t, err)
	child := *s
	child.id = "child"
	both := func(p payload) reply {
		before := s.journal()
		if r := child.send(p); r.Specific.Context != "" || s.journal() != before {
			t.Errorf("the inherited %s hook answered or recorded: %+v", p.Event, r)
		}
		return s.sendInstalled(child.id, p)
	}
	s.setAgentProcess(living)
	both(startup)
	both(payload{Event: "UserPromptSubmit", Prompt: "CHILD"})
	s.setAgentProcess(protocol.ProcessID{PID: 1 << 30}) // The parent has died, and the child works on.
	s.want(both(compacted).Specific.Context, "CHILD", "!PARENT")
	s.want(both(s.toolCall("PreToolUse", "git push")).Specific.Decision, "deny")
	s.want(s.compact(), "PARENT", "!CHILD")
}

func TestInstalledHooksWorkAfterTheLaunchHasEnded(t *testing.T) {
	s := newSession(t, nil, "--goal=OLD")
	s.record(event.Ended(0, "", ""))
	s.want(s.sendInstalled("one", startup).Specific.Context, "note --print")
	fixture.Must(t, os.RemoveAll(s.launch.Dir))
	s.want(s.sendInstalled("two", compacted).Specific.Context, "compacted", "!OLD")
}

func TestSessionsOfOneProcessEachHaveARun(t *testing.T) {
	s := newSession(t, nil)
	t.Setenv(store.LaunchVariable, "")
	for _, id := range []string{"ONE", "TWO"} {
		s.sendInstalled(id, startup)
		s.sendInstalled(id, payload{Event: "UserPromptSubmit", Prompt: "Do " + id})
	}
	s.want(s.sendInstalled("ONE", compacted).Specific.Context, "Do ONE", "!Do TWO")
	s.want(s.sendInstalled("TWO", s.toolCall("PreToolUse", "git push")).Specific.Decision, "!deny")

	s.sendInstalled("TWO", payload{Event: "SessionEnd"})
	s.sendInstalled("TWO", payload{Event: "SessionEnd"})
	s.want(s.sendInstalled("TWO", resumed).Specific.Context, "Do TWO", "!Do ONE")
	if n := s.runCount(); n != 3 {
		t.Errorf("%d runs, want the wrapped one and two more", n)
	}
}

func TestALateEndLeavesTheNextLaunchAlone(t *testing.T) {
	s := newSession(t, nil)
	t.Setenv(store.LaunchVariable, "")
	s.sendInstalled("plain", startup)
	run, err := s.run.Store().SessionLaunch("claude", "plain").Run()
	fixture.Must(t, err)
	fixture.Must(t, run.Record(event.Launched(&protocol.Launch{ID: "wrapped"})))
	s.sendInstalled("plain", payload{Event: "SessionEnd"})
	if now, err := run.Current(); err != nil || now.Exit != nil {
		t.Errorf("the run was ended: %v", err)
	}
}

func TestAnUnsupervisedSessionAsksOnlyIfThePersonAnswers(t *testing.T) {
	s := newSession(t, nil)
	t.Setenv(store.LaunchVariable, "")
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	s.sendInstalled("plain", compacted)
	push := s.toolCall("PreToolUse", "git push")
	push.Mode = "default"
	s.want(s.sendInstalled("plain", push).Specific.Decision, "ask")
	fixture.Write(t, s.dir+"/.claude/settings.json", `{"hooks": {"PermissionRequest": []}}`)
	s.want(s.sendInstalled("plain", push).Specific.Decision, "deny")
}
