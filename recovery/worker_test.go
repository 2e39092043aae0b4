package recovery

import (
	"os"
	"path/filepath"
	"testing"

	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// onScreen starts a session whose process is not the one that runs the test's hooks.
func onScreen(t *testing.T, flags ...string) (s *session, transcript string) {
	s, transcript = newLaunch(t, "claude", nil, flags...), filepath.Join(t.TempDir(), "first.jsonl")
	fixture.Write(t, transcript, "{}\n")
	s.send(payload{Event: "SessionStart", Source: "startup", Transcript: transcript})
	s.send(payload{Event: "UserPromptSubmit", Prompt: "Round the TOTALS.", Transcript: transcript})
	screen, err := procs.Identify(os.Getpid())
	fixture.Must(t, err)
	s.setAgentProcess(screen)
	release, err := s.launch.Lock()
	fixture.Must(t, err)
	t.Cleanup(release)
	return s, transcript
}

// worker returns a session under a daemon that another launch has started. From now on all hooks come from workers.
func (s *session) worker(id string) *session {
	for name, value := range map[string]string{
		"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "0", "CLAUDE_JOB_DIR": s.TempDir(),
		"CLAUDE_PLUGIN_ROOT": filepath.Join(s.launch.Dir, "claude-plugin"), "CLAUDE_ENV_FILE": filepath.Join(s.TempDir(), "env"),
		store.LaunchVariable: filepath.Join(s.TempDir(), "launches", "another"),
	} {
		s.Setenv(name, value)
	}
	worker := *s
	worker.id = id
	return &worker
}

func TestConversationIsFollowedToAWorker(t *testing.T) {
	for name, hostEnded := range map[string]bool{"with its host": false, "after its host": true} {
		for when, seenAtStart := range map[string]bool{", at its start": true, ", at its first call": false} {
			t.Run(name+when, func(t *testing.T) {
				s, transcript := onScreen(t, "--forbid=deploy", "--pin=Keep the LEDGER.")
				fixture.Write(t, transcript, `{"type":"continued-in","continuedInSessionId":"moved"}`+"\n")
				if hostEnded {
					s.record(event.Ended(0, protocol.HandedOver, ""))
				}
				w := s.worker("moved")
				if seenAtStart {
					if r := w.send(payload{Event: "SessionStart", Source: "fork"}); r.Specific.Context != "" {
						t.Errorf("nothing was lost, yet the model is told %q", r.Specific.Context)
					}
					s.want(fixture.ReadFile(t, os.Getenv("CLAUDE_ENV_FILE")), s.launch.Marker())
				}
				w.wantDecision("", "git push")
				w.wantDecision("deny", "kubectl apply -f prod.yaml")
				s.want(w.compact(), "TOTALS", "LEDGER")
				w.wantDecision("deny", "git push")

				before := s.journal()
				t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
				t.Setenv(store.LaunchVariable, s.launch.Dir)
				s.send(payload{Event: "SessionEnd"})
				if s.journal() != before || s.runCount() != 1 {
					t.Errorf("there are %d runs, and the process that was left behind recorded %q", s.runCount(), s.journal()[len(before):])
				}
			})
		}
	}
}

func TestAnExpiredApprovalStaysExpiredInAWorker(t *testing.T) {
	s, transcript := onScreen(t)
	s.send(payload{Event: "SessionStart", Source: "compact", Transcript: transcript})
	fixture.Write(t, transcript, `{"continuedInSessionId":"moved"}`+"\n")
	w := s.worker("moved")
	w.send(payload{Event: "SessionStart", Source: "fork"})
	w.wantDecision("deny", "git push")
}

func TestAnotherSessionWithTheLaunchsHooksGetsItsOwnRunAndTheLaunchsRules(t *testing.T) {
	s, _ := onScreen(t, "--forbid=push", "--protect=billing", "--goal=FIRST")
	w := s.worker("dispatched")
	w.send(startup)
	if s.runCount() != 1 {
		t.Error("a session that was started in advance has a run")
	}
	s.want(w.prompt("A SECOND task.").Specific.Context, "note --print", "billing")
	s.record(event.Ended(0, "", ""))
	s.launch.Remove()
	_, err := s.run.Store().Prune(store.Retention{Nothing: true}, false)
	fixture.Must(t, err)

	w.wantDecision("deny", "git push")
	w.wantDecision("deny", "echo 1 > billing/rates.txt")
	s.want(w.compact(), "SECOND", "!FIRST", "!TOTALS")
	if r := w.sendInstalled(w.id, compacted); r.Specific.Context != "" {
		t.Error("an installed hook answers beside the launch's")
	}
}

func TestHookFindsItsLaunchByItsPlugin(t *testing.T) {
	s := newLaunch(t, "claude", nil, "--forbid=push")
	t.Setenv(store.LaunchVariable, "")
	t.Setenv("CLAUDE_PLUGIN_ROOT", filepath.Join(s.launch.Dir, "claude-plugin"))
	s.send(startup)
	s.wantDecision("deny", "git push")
}
