package supervisor

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/host/attach"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// breakJournal makes the run's journal refuse every event until repair is called.
func (l *loopTest) breakJournal() (repair func()) {
	path := l.onlyRun().Journal().Path
	fixture.Must(l, os.Rename(path, path+".away"))
	fixture.Must(l, os.Mkdir(path, 0o700))
	return func() {
		fixture.Must(l, os.Remove(path))
		fixture.Must(l, os.Rename(path+".away", path))
	}
}

func (a *fakeProcess) inbox() inbox.Inbox {
	return inbox.Inbox(agent.Getenv(a.env, store.InboxVariable))
}

func (a *fakeProcess) takeNote(text string) {
	fixture.Must(a.l, a.inbox().Add(inbox.Entry{Type: protocol.NoteDecision, Text: text}))
}

func TestANoteIsKeptUntilTheJournalTakesIt(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			works(a)
			a.takeNote("Keep cents in an integer.")
			repair := l.breakJournal()
			l.beforeStep = func(name string) {
				if notes, _ := a.inbox().Waiting(); name == "clock" && len(notes) == 1 && repair != nil {
					repair() // The host has tried to record the note by now.
					repair = nil
				}
			}
		}}
		l.headless().want(0, "some events could not be recorded (agent_exited, noted)")
		fixture.WantText(t, l.journal(), "Keep cents in an integer.")
		if _, err := os.Stat(string(l.agents[0].inbox())); err == nil {
			t.Error("the empty inbox is still there")
		}
	})
}

func TestAJournalThatStaysBrokenCostsNoNoteAndIsReported(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			works(a)
			a.takeNote("Keep cents in an integer.")
			l.breakJournal()
		}}
		end := l.headless()
		kept := l.agents[0].inbox()
		end.want(0, "could not be recorded (agent_exited, noted, ended)", "1 note", string(kept))
		if notes, _ := kept.Waiting(); len(notes) != 1 {
			t.Errorf("the inbox has %+v", notes)
		}
	})
}

func TestAResetThatTheJournalMissedIsRecordedLater(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		fixture.Write(t, filepath.Join(l.home, "reanchor/profiles/tool.yaml"), "compaction: {file: chat.log, line: ^squeezed$}")
		l.scripts = []script{func(a *fakeProcess) {
			repair := l.breakJournal()
			appendTo(l, "chat.log", "squeezed\n")
			a.sleep(3 * host.PollInterval)
			repair()
			a.sleep(2 * host.PollInterval)
			fixture.WantText(t, fixture.ReadFile(t, a.launch.BriefFile()), "compacted")
		}}
		l.run(nil, "tool").want(0, "could not be recorded (reset)")
		if resets := l.recorded(protocol.Reset); len(resets) != 1 {
			t.Errorf("the resets are %+v", resets)
		}
	})
}

func TestAnOrphanThatEndsDuringTheCleanUpIsRecordedBeforeTheEnd(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(*fakeProcess) {}}
		l.beforeStep = func(name string) {
			if name != "reap" {
				return
			}
			l.reapOrphans = func() []protocol.Event {
				time.Sleep(time.Second) // The worker finishes meanwhile.
				return event.List(event.ProcessEnded(protocol.Process{Command: "server"}))
			}
			l.children <- syscall.SIGCHLD
			synctest.Wait()
		}
		l.run([]string{"--reap"}, "tool").want(0)
		_, afterOrphan, _ := strings.Cut(l.journal(), `"kind":"process_ended"`)
		fixture.WantText(t, afterOrphan, `"kind":"ended"`)
	})
}

func TestAWarningAboutAProfilesHooksFollowsItsRestart(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(a *fakeProcess) {
			fixture.Write(t, "defaults.json", "{broken")
			crashes(a)
		}, works}
		t.Setenv("QWEN_CODE_SYSTEM_DEFAULTS_PATH", filepath.Join(l.dir, "defaults.json"))
		l.run(nil, "qwen").want(0, "qwen runs without reanchor's hooks")
		_, afterRestart, _ := strings.Cut(l.journal(), `"kind":"restarting"`)
		fixture.WantText(t, afterRestart, "qwen runs without reanchor's hooks")
	})
}

func TestACommandIsToldOfItsBriefFileEvenIfNoHookCanBeSetUp(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		l.scripts = []script{func(*fakeProcess) {}}
		unbindAndStart := func(p host.Plan, options attach.Options) (int, error) {
			fixture.Must(t, os.Remove(filepath.Join(p.Launch, "run")))
			return l.start(p, options)
		}
		end := l.launch(func() (int, error) { return run(Options{Command: []string{"qwen"}}, unbindAndStart) })
		end.want(0, "qwen runs without reanchor's hooks", "cannot find this launch's run")
		fixture.WantText(t, strings.Join(l.latest().env, " "), store.BriefVariable+"=")
	})
}

func TestARunWithoutItsStateDirectoryGetsATemporaryOne(t *testing.T) {
	inLoop(t, func(l *loopTest) {
		t.Setenv("REANCHOR_STATE_DIR", filepath.Join(os.DevNull, "state"))
		l.scripts = []script{crashes, works}
		l.headless().want(0, "This run is stored in "+l.home, "starting it again")
	})
}
