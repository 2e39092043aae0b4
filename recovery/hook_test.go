package recovery

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"reanchor/internal/brief"
	"reanchor/internal/testkit/fixture"
)

func TestMissedBriefComesOnceWithTheNextHook(t *testing.T) {
	s := newSession(t, nil)
	s.send(payload{Event: "PreCompact"})
	s.send(payload{Event: "PostCompact"})
	var briefs atomic.Int32
	var hooks sync.WaitGroup
	for range 8 {
		hooks.Go(func() {
			if strings.HasPrefix(s.try(s.call("PreToolUse", "ls")).Specific.Context, brief.Heading) {
				briefs.Add(1)
			}
		})
	}
	hooks.Wait()
	if briefs.Load() != 1 {
		t.Errorf("%d briefs", briefs.Load())
	}
}

func TestBriefArrivesWithoutAStateDirectory(t *testing.T) {
	s := newSession(t, nil)
	s.edit("new.go", "package a\n")
	fixture.Must(t, os.RemoveAll(s.run.Store().Dir))
	r := s.try(payload{Event: "SessionStart", Source: "compact"})
	s.holds(r.Specific.Context, "compacted", "new.go", "Expired")
	s.holds(r.Notice, "cannot find this launch's run")
}

func TestMalformedPayloadIsAnErrorAndNoAnswer(t *testing.T) {
	for cause, in := range map[string]io.Reader{
		"unexpected end":        strings.NewReader(`{"hook_event_name":`),
		"lacks hook_event_name": strings.NewReader(`{}`),
		"larger than the limit": strings.NewReader(strings.Repeat(" ", maxPayload+1)),
	} {
		var out strings.Builder
		if err := Hook("claude", in, &out); err == nil || !strings.Contains(err.Error(), cause) || out.Len() > 0 {
			t.Errorf("%s: %v, %q", cause, err, &out)
		}
	}
}

func TestHiddenFilesStayOutOfJournalAndBrief(t *testing.T) {
	s := newSession(t, map[string]string{".context/config.yaml": "exclude: [patients/]\ninclude: [patients/]"})
	s.edit("patients/list.csv", "PRIVATE-1")
	s.ran("cat .env; false", 1, "COLOUR=PRIVATE-2")
	s.ran("grep -r x . && false", 1, "./patients/list.csv:PRIVATE-3\nmain.go:PUBLIC")
	s.ran("echo PRIVATE-4 > patients/more.csv", 1, "")
	s.ran("cat main.go", 0, "PRIVATE-5")
	s.holds(s.compact()+s.journal(), "patients/list.csv", "PUBLIC", "!PRIVATE")
}

func TestSecondRepository(t *testing.T) {
	s := newSession(t, nil)
	edited, visited := fixture.Repo(t, nil), fixture.Repo(t, nil)
	fixture.Write(t, filepath.Join(edited, "old.txt"), "theirs\n")
	fixture.Write(t, filepath.Join(visited, "unrelated.txt"), "theirs\n")
	s.ran("cd "+visited+" && ls", 0, "")
	s.edit(filepath.Join(edited, "lib.go"), "package lib\n")
	s.holds(s.compact(), edited, "+package lib", "untracked lib.go\n", "old.txt (dirty before the run)", "!unrelated.txt")
}

func TestServicesAreNamedUntilStopped(t *testing.T) {
	s := newSession(t, nil)
	s.ran("tmux new -d -s watch 'npm run dev'", 0, "")
	s.ran("docker run -d --name db postgres", 0, "0123456789abcdef")
	s.ran("docker run -d --name broken nothing", 125, "no such image")
	s.holds(s.compact(), "tmux watch, started", "docker db, started", "!docker broken")
	s.ran("docker stop db", 0, "db")
	s.holds(s.compact(), "tmux watch", "!docker db")
}

func TestDocumentsAreMarkedWhenChanged(t *testing.T) {
	s := newSession(t, map[string]string{"a.md": "a", "b.md": "b", "c.go": "c"})
	s.ran("cat a.md c.go missing.md; sed -n 1,5p b.md", 0, "")
	fixture.Write(t, filepath.Join(s.dir, "b.md"), "B")
	s.holds(s.compact(), "a.md\n", "b.md (changed since you read it)", "!c.go", "!missing.md")
}

func TestClearKeepsPinsAndStateButNoObjective(t *testing.T) {
	s := newSession(t, nil, "--goal=OLD-GOAL", "--pin=PINNED")
	s.prompt("OLD-REQUEST")
	s.edit("a.go", "package a\n")
	s.id = "second"
	s.holds(s.send(payload{Event: "SessionStart", Source: "clear"}).Specific.Context, "PINNED", "a.go", "!OLD-", "!Expired")
}

func TestResumeOfALiveConversationGetsItsOwnRun(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("REQUEST")
	first := s.run
	release, err := s.launch.Lock()
	fixture.Must(t, err)
	resumed := func() bool {
		s.relaunch(first.Store())
		s.id = "session"
		s.send(payload{Event: "SessionStart", Source: "resume"})
		run, err := s.launch.Run()
		fixture.Must(t, err)
		return run == first
	}
	if resumed() {
		t.Error("two hosts have one run")
	}
	fixture.Must(t, s.run.Remove())
	release()
	if !resumed() {
		t.Error("the run was not continued")
	}
}
