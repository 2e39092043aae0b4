package recovery

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/brief"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
)

var project = map[string]string{"go.mod": "module shop\n", "main.go": "package main\n"}

const conflict = "package main\n" + "<<<<<<< ours\n" + "=======\n" + ">>>>>>> theirs\n"

func TestGateGivesUpAfterTwoSendBacks(t *testing.T) {
	s := newSession(t, project)
	s.prompt("merge it")
	s.edit("main.go", conflict)
	for range maxSendBacks {
		s.want(s.stop().SendBack, "main.go:2", "whole final answer again")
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
		"passed": {func(s *session) { s.ran("go test ./...", 0, "") }, true},
		"compared with a stash": {func(s *session) {
			s.ran("go test ./...", 0, "")
			s.ran("git stash && go test ./... | tail; git stash pop", 0, "FAIL")
		}, true},
		"after a wrong path": {func(s *session) {
			s.ran("go test ./shop", 1, "stat /shop: directory not found\nFAIL\t./shop [setup failed]\nFAIL")
			s.ran("go test ./...", 0, "")
		}, true},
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

func TestResetNeedsALookAtTheDiffOnlyIfTheBriefCutIt(t *testing.T) {
	long := strings.Repeat("int a_long_declaration;\n", 2000)
	for name, c := range map[string]struct {
		file, content, flag string
		mayStop             bool
	}{
		"cut":            {"a.c", long, "--unattended", false},
		"cut, strict":    {"a.c", long, "--gate=strict", false},
		"cut, attended":  {"a.c", long, "--gate=on", true},
		"cut, documents": {"a.md", long, "--unattended", true},
		"whole":          {"a.c", "int a;\n", "--unattended", true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, nil, c.flag)
			s.prompt("write it")
			s.edit(c.file, c.content)
			s.ran("git diff", 0, "")
			s.compact()
			s.ran("git diff --stat", 0, "")
			if !c.mayStop {
				s.want(s.stop().SendBack, "have not read the diff", "Next: read `git diff`")
				s.ran("git diff HEAD", 0, "")
			}
			s.wantStop()
		})
	}
}

func TestAnEditOfDocumentsAfterAResumeStopsFreely(t *testing.T) {
	for _, flag := range []string{"--gate=on", "--gate=strict", "--unattended"} {
		s := newSession(t, project, flag)
		s.send(resumed)
		s.prompt("fix the typo in the README")
		s.edit("README.md", "Shop.\n")
		s.want(s.wantStop().Notice, "!reanchor")
	}
}

func TestOnlyARiskyChangeGetsTheWholePass(t *testing.T) {
	s := newSession(t, project, "--unattended")
	s.prompt("change it")
	s.edit("main.go", "package main // changed\n")
	short := "[reanchor] Not done yet. The work is not verified: no check has passed on the code as it is now. " +
		"Next: get the check below to pass, then give your whole final answer again.\n" +
		brief.HowToGiveUp(probe.SelfCommand()+" note") + "\nThe check to run:\n```\ngo test .\n```\n"
	if got := s.stop().SendBack; got != short {
		t.Errorf("got %q, want %q", got, short)
	}
	s.edit("billing.go", "package main\n")
	s.edit("main_test.go", "package main\n")
	fixture.WantText(t, s.stop().SendBack, short[:60], "call sites", "money: untracked billing.go", "test: untracked main_test.go")
}

func TestGateNamesACheckThatCanRun(t *testing.T) {
	const unittest = "python3 -m unittest discover -s tests"
	git, err := exec.LookPath("git")
	fixture.Must(t, err)
	bin := t.TempDir()
	fixture.Must(t, os.Symlink(git, filepath.Join(bin, "git")))
	fixture.Must(t, os.Symlink(git, filepath.Join(bin, "python3"))) // It is looked up, but never run.
	t.Setenv("PATH", bin)
	for name, c := range map[string]struct {
		prompt, ran string
		exit        int
		output      string
		want        string
	}{
		"given in backticks": {prompt: "Fix it. The tests are `" + unittest + "`.", want: unittest},
		"given in words":     {prompt: "Fix it, then run " + unittest + ".", want: unittest},
		"given and ran":      {prompt: "Check it with " + unittest + " please", ran: "mise run lint", want: unittest},
		"ran":                {prompt: "Fix it", ran: "mise run test | tail -3", want: "mise run test"},
		"not to be run":      {prompt: "Fix it, but don't run `" + unittest + "`"},
		"given but missing":  {prompt: "Fix it and run `pytest -x`"},
		"ran but missing":    {prompt: "Fix it", ran: "pytest", exit: 127, output: "bash: pytest: command not found"},
		"only proposed":      {prompt: "Fix it"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, map[string]string{"pyproject.toml": "", "shop.py": "", "tests/test_shop.py": ""}, "--unattended")
			s.prompt(c.prompt)
			if c.ran != "" {
				s.ran(c.ran, c.exit, c.output)
			}
			s.edit("shop.py", "total = 1\n")
			if c.want == "" {
				s.want(s.wantStop().Notice, "!pytest")
				return
			}
			s.want(s.stop().SendBack, "```\n"+c.want+"\n```", "!pytest")
		})
	}
}

func TestThePersonsLargeFileIsNoFinding(t *testing.T) {
	dump := strings.Repeat("INSERT INTO totals VALUES (1);\n", 46_000)
	for name, c := range map[string]struct{ before, during []string }{
		"moved":          {during: []string{"status"}},
		"popped":         {[]string{"stash", "--include-untracked"}, []string{"stash", "pop"}},
		"popped, staged": {[]string{"stash"}, []string{"stash", "pop"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLaunch(t, "claude", project)
			fixture.Write(t, filepath.Join(s.dir, "dump.sql"), dump)
			if name == "popped, staged" {
				fixture.Git(t, s.dir, "add", "dump.sql")
			}
			if c.before != nil {
				fixture.Git(t, s.dir, c.before...)
			}
			s.send(startup)
			s.prompt("tidy up")
			fixture.Git(t, s.dir, c.during...)
			fixture.Must(t, os.Rename(filepath.Join(s.dir, "dump.sql"), filepath.Join(s.dir, "old.sql")))
			s.ran("ls", 0, "")
			s.wantStop()

			s.prompt("export the rest")
			s.edit("new.sql", dump+dump)
			s.want(s.stop().SendBack, "new.sql: error: large file", "!old.sql: error")
		})
	}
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
