package recovery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
)

var project = map[string]string{"go.mod": "module shop\n", "main.go": "package main\n"}

const conflict = "package main\n" + "<<<<<<< ours\n" + "=======\n" + ">>>>>>> theirs\n"

func TestGateGivesUpAfterTwoSendBacks(t *testing.T) {
	s := newSession(t, project)
	s.prompt("merge it")
	s.edit("main.go", conflict)
	for range maxSendBacks {
		s.want(s.stop().SendBack, "main.go:2", "call sites", "whole final answer again")
	}
	s.want(s.wantStop().Notice, "incomplete")
	s.want(s.journal(), `"kind":"incomplete"`, "Files changed: main.go", "Next: reanchor check")

	// A /goal continuation that changes nothing more must not be sent back again.
	s.ran("ls", 0, "")
	s.wantStop()
}

func TestOnlyARealPassOnThisCodeCounts(t *testing.T) {
	for name, c := range map[string]struct {
		work    func(s *session)
		mayStop bool
	}{
		"passed":                   {func(s *session) { s.ran("go test ./...", 0, "") }, true},
		"then a document":          {func(s *session) { s.ran("go test ./...", 0, ""); s.edit("README.md", "Hi.\n") }, true},
		"then committed":           {func(s *session) { s.ran("go test ./...", 0, ""); fixture.Git(s, s.dir, "commit", "-qam", "x") }, true},
		"then code":                {func(s *session) { s.ran("go test ./...", 0, ""); s.edit("b.go", "package main\n") }, false},
		"piped":                    {func(s *session) { s.ran("go test ./... | tail", 0, goPass) }, true},
		"piped, fails":             {func(s *session) { s.ran("go test ./... | tail", 0, goFail) }, false},
		"piped, shows nothing":     {func(s *session) { s.ran("go test ./... | tail", 0, "") }, false},
		"or true":                  {func(s *session) { s.ran("go test ./... || true", 0, goFail) }, false},
		"then an edit on the line": {func(s *session) { s.ran("go test ./... && gofmt -w .", 0, goPass) }, false},
		"another fails":            {func(s *session) { s.ran("go test ./...", 1, "FAIL"); s.ran("go vet ./...", 0, "") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, project, "--unattended")
			s.prompt("change it")
			s.edit("main.go", "package main // changed\n")
			c.work(s)
			if r := s.stop(); (r.SendBack == "") != c.mayStop {
				t.Errorf("got send-back %q, want one: %t", r.SendBack, !c.mayStop)
			}
		})
	}
}

func TestUncheckedCodeIsOnlyANoticeWhenAttended(t *testing.T) {
	s := newSession(t, project)
	s.prompt("change it")
	s.edit("main.go", "package main // changed\n")
	s.want(s.wantStop().Notice, "no check has passed", "go test")
}

func TestResetNeedsALookAtTheDiff(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("write it")
	s.edit("a.md", "Text.\n")
	s.ran("git diff", 0, "")
	s.compact()
	s.ran("git diff --stat", 0, "")
	s.want(s.stop().SendBack, "diff has not been looked at")
	s.ran("git diff HEAD", 0, "")
	s.wantStop()
}

func TestVerifyRunsOnceOnEachTree(t *testing.T) {
	count := filepath.Join(t.TempDir(), "count")
	s := newSession(t, nil, "--verify", "echo >>"+count+"; grep good a.txt || { echo RAW-FAILURE; exit 3; }")
	s.prompt("a question")
	s.wantStop()
	s.prompt("write it")
	s.edit("a.txt", "bad\n")
	s.want(s.stop().SendBack, "RAW-FAILURE\n", "exit 3")
	s.edit("a.txt", "good\n")
	s.wantStop()
	if runs, _ := os.ReadFile(count); strings.Count(string(runs), "\n") != 2 {
		t.Errorf("it ran %d times, want 2", len(runs))
	}
}

func TestASendBackThatCannotBeRecordedEndsTheTurn(t *testing.T) {
	const journal = `"$REANCHOR_LAUNCH/run/journal.jsonl"`
	s := newSession(t, nil, "--verify", "rm "+journal+"; mkdir "+journal+"; false")
	s.prompt("write it")
	s.edit("a.txt", "bad\n")
	if r := s.try(payload{Event: "Stop"}); r.SendBack != "" || r.err == nil {
		t.Errorf("got send-back %q and error %v, want only an error", r.SendBack, r.err)
	}
}

func TestTurnIsToldWhatChangedOutsideIt(t *testing.T) {
	s := newSession(t, project)
	s.prompt("one")
	s.edit("own.md", "Mine.\n")
	s.wantStop()
	s.want(s.prompt("two").Specific.Context, "!reanchor")
	s.wantStop()

	fixture.Git(t, s.dir, "checkout", "-qb", "other")
	fixture.Write(t, filepath.Join(s.dir, "main.go"), conflict)
	s.want(s.prompt("three").Specific.Context, "branch is now other, not main", "changed: main.go", "!own.md")
	s.ran("ls", 0, "")
	s.wantStop()
}
