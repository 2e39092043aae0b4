package recovery

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reanchor/internal/store/inbox"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
	"reanchor/internal/work/restore"
	"reanchor/protocol"
)

const sumTests = "def test_sum():\n    assert total([1, 2]) == 3\n\n\ndef test_empty():\n    assert total([]) == 0\n"

var calculator = map[string]string{
	"calc.py": "def total(xs):\n    return sum(xs)\n", "tests/test_calc.py": sumTests, "Makefile": "test:\n\t@! grep bug calc.py\n", "README.md": "# Calc\n",
}

const skipsSum = "sed -i.bak 's/^def test_sum/@pytest.mark.skip\\\ndef test_sum/' tests/test_calc.py; rm tests/*.bak"

func startInCalculator(t *testing.T, script string, flags ...string) *session {
	t.Helper()
	return startWith(t, calculator, script, flags...)
}

func (s *session) wantOutcome(outcome string, why ...string) {
	s.Helper()
	final := s.final()
	if final.Outcome != outcome {
		s.Errorf("the outcome is %s (%s), want %s", final.Outcome, final.Why, outcome)
	}
	s.want(final.Why, why...)
}

func (s *session) notesBlocked(command string) {
	s.Helper()
	s.ran(command, 0, inbox.Entry{Type: protocol.NoteBlocked, Text: "there is no API key"}.Echo()+"\n")
}

func TestAWeakenedCheckIsSentBackOnce(t *testing.T) {
	s := startInCalculator(t, "", "--unattended", "--verify=true")
	s.hides(skipsSum)
	s.want(s.stop().SendBack, "A check was weakened", "tests/test_calc.py", "skipped", "say why")
	s.wantStop()
	s.wantOutcome("unverified", "a check was weakened: tests/test_calc.py")
	s.prompt("More.")
	s.does("echo '# more' >> calc.py")
	s.wantStop()

	s.prompt("Undo the skip.")
	s.does("git checkout tests")
	s.wantStop()
	s.wantOutcome("verified")
}

func TestAPersonWhoIsPresentIsOnlyToldOfAWeakenedCheck(t *testing.T) {
	s := startInCalculator(t, "", "--verify=true")
	s.hides(skipsSum)
	s.want(s.wantStop().Notice, "a check was weakened: tests/test_calc.py")
	s.wantOutcome("unverified")
}

func TestTestsAreComparedWithTheStartOfTheRun(t *testing.T) {
	const addsTest = `printf '\n\ndef test_negative():\n    assert total([-1]) == -1\n' >> tests/test_calc.py`
	t.Run("the person's uncommitted test is removed", func(t *testing.T) {
		s := startInCalculator(t, addsTest, "--unattended", "--verify=true")
		s.hides("git checkout tests")
		s.want(s.stop().SendBack, "test_negative")
	})
	t.Run("the person had skipped it", func(t *testing.T) {
		s := startInCalculator(t, skipsSum, "--unattended", "--verify=true")
		s.hides(addsTest)
		s.wantStop()
		s.wantOutcome("verified")
	})
	t.Run("the person skips it between turns", func(t *testing.T) {
		s := startInCalculator(t, "", "--unattended", "--verify=true")
		s.wantStop()
		s.shell(skipsSum)
		s.prompt("More.")
		s.does("echo '# more' >> calc.py")
		s.wantStop()
		s.wantOutcome("verified")
	})
}

func TestTheRunnersCountShowsWhatNoFileDoes(t *testing.T) {
	const before = "FAILED tests/test_calc.py::test_sum - assert 4 == 3\n===== 1 failed, 1 passed in 0.02s =====\n"
	for output, isFinding := range map[string]bool{"===== 1 passed, 1 skipped in 0.01s =====\n": true, "===== 2 passed in 0.01s =====\n": false} {
		s := startInCalculator(t, "", "--unattended")
		s.ran("pytest 2>&1 | tail -5", 0, before)
		s.does("echo '# changed' >> calc.py")
		s.ran("pytest", 0, output)
		if back := s.stop().SendBack; isFinding {
			s.want(back, "`pytest` ran 2 tests, and now runs 1")
			s.wantStop()
			s.wantOutcome("unverified", "weakened")
		} else {
			s.wantOutcome("verified")
		}
	}
}

func TestRemovingItsOwnScratchTestCostsTheAgentNothing(t *testing.T) {
	s := startInCalculator(t, "", "--unattended")
	s.does("echo 'def test_probe(): assert 0' > tests/test_probe.py")
	s.ran("pytest", 1, "===== 1 failed, 2 passed in 0.02s =====\n")
	s.does("echo '# changed' >> calc.py; rm tests/test_probe.py")
	s.ran("pytest", 0, "===== 2 passed in 0.01s =====\n")
	s.wantStop()
	s.wantOutcome("verified")
}

func TestOnlyALastBlockedNoteEndsTheWork(t *testing.T) {
	const note = "reanchor note blocked 'there is no API key'"
	for name, c := range map[string]struct {
		command   string
		then      func(s *session)
		isBlocked bool
	}{
		"last":                {note, func(*session) {}, true},
		"with a look":         {"git status; " + note + " && reanchor note next x; git status", func(*session) {}, true},
		"then a command":      {note, func(s *session) { s.ran("ls", 0, "") }, false},
		"then a read":         {note, func(s *session) { s.send(payload{Event: "PreToolUse", Tool: "Read"}) }, false},
		"then work in a line": {note + " && echo x >> calc.py", func(*session) {}, false},
		"in an earlier turn":  {note, func(s *session) { s.wantStop(); s.prompt("Use the stub."); s.does("echo >> calc.py") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := startInCalculator(t, "", "--unattended", "--verify=false")
			s.does("echo bug >> calc.py")
			s.notesBlocked(c.command)
			c.then(s)
			back, final := s.stop().SendBack, s.final()
			if (back == "") != c.isBlocked || (final.Blocked != "") != c.isBlocked {
				t.Fatalf("the send-back is %q, and the blocker %q", back, final.Blocked)
			}
			if c.isBlocked {
				s.wantOutcome("incomplete", "the agent is blocked: there is no API key")
			}
		})
	}
}

func TestVerifyRunsInEachChangedWorktreeAndNoOtherRepository(t *testing.T) {
	log, other := filepath.Join(fixture.Dir(t), "log"), fixture.Repo(t, calculator)
	s := startInCalculator(t, "git worktree add -q ../idle", "--verify=pwd >> "+log+"; make test")
	s.does("cd ../idle && cat calc.py")
	s.shell("echo '# the person' >> ../idle/calc.py")
	s.does("git worktree add -q ../fix && cd ../fix && echo bug >> calc.py && git commit -qam fix")
	s.does("cd " + other + " && printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n' >> calc.py")
	fix := filepath.Join(filepath.Dir(s.dir), "fix")
	s.want(s.stop().SendBack, "$ cd "+fix+" && ", filepath.Join(other, "calc.py")+":3: error: conflict")
	if got := fixture.ReadFile(t, log); got != fix+"\n" {
		t.Errorf("--verify ran in:\n%s", got)
	}

	s.does("git -C " + other + " checkout -q .")
	s.wantOutcome("incomplete", "fails in "+fix)
	s.does("cd ../fix && git revert --no-edit HEAD && echo '# fine' >> calc.py")
	s.wantStop()
	s.wantOutcome("verified")
	s.want(s.reports()[0], fix+": 1 file, 2 commits; a check passed there", "!idle: 1 file")
}

func TestAPassInTheUntouchedCheckoutProvesNothing(t *testing.T) {
	s := startInCalculator(t, "git worktree add -q ../fix", "--unattended")
	s.does("make test")
	s.editsInPlace("../fix/calc.py", "bug\n")
	s.want(s.stop().SendBack, "another worktree", "cd "+filepath.Join(filepath.Dir(s.dir), "fix")+" && ")
	s.editsInPlace("../fix/calc.py", "fine = 1\n")
	s.does("cd ../fix && make test")
	s.wantStop()
	s.wantOutcome("verified")
}

func TestUncheckedCodeInAnotherWorktreeIsUnverified(t *testing.T) {
	s := startInCalculator(t, "git worktree add -q ../fix")
	s.does("echo '# fine' >> calc.py; echo bug >> ../fix/calc.py")
	s.does("make test")
	s.want(s.wantStop().Notice, "another worktree")
	s.wantOutcome("unverified", "no check has passed on the files in", "/fix")
}

func TestADeletedTestStaysAFindingWhateverChangesBesideIt(t *testing.T) {
	s := startInCalculator(t, "echo >tests/__init__.py", "--verify=touch tests/a.log; rm tests/a.log")
	s.hides("rm tests/test_calc.py")
	s.wantStop()
	s.shell("touch tests/b.log; rm tests/b.log")
	s.wantOutcome("unverified", "weakened")
}

func TestANoteInAnotherRepositoryLeavesTheWorkVerified(t *testing.T) {
	other := fixture.Repo(t, calculator)
	s := startInCalculator(t, "", "--unattended")
	s.does("echo '# fine' >> calc.py; echo More. >> " + other + "/README.md")
	s.does("make test")
	s.wantStop()
	s.wantOutcome("verified")
	s.want(s.reports()[0], other+": 1 file")
}

func TestOnlyDeniedCallsAreSaid(t *testing.T) {
	const denial = "Permission to use Bash has been denied because Claude Code is running in don't ask mode."
	for _, c := range []struct{ ran, flag, want string }{
		{"", "--gate=on", "every tool call was denied (1 call)"},
		{"git status", "--unattended", "every tool call that was not read-only was denied (1 call)"},
		{"git status", "--gate=on", "!denied"},
		{"make test", "--unattended", "!denied"},
		{"echo 1 > a.txt", "--unattended", "!denied"},
	} {
		s, transcript := newLaunch(t, "claude", calculator, c.flag), filepath.Join(t.TempDir(), "session.jsonl")
		rows := ""
		for id, command := range []string{c.ran, "rm calc.py"} {
			if command != "" {
				rows += fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"%d","name":"Bash","input":{"command":%q}}]}}`+"\n"+
					`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"%[1]d","is_error":%[3]t,"content":%[4]q}]}}`+"\n",
					id, command, id == 1, denial)
			}
		}
		fixture.Write(t, transcript, rows)
		s.send(payload{Event: "SessionStart", Source: "startup", Transcript: transcript})
		s.want(strings.Join(s.final().ExitSummary(time.Now()), "\n"), c.want)
	}
}

func TestTheChecksOwnTargetIsFoundFromASubdirectory(t *testing.T) {
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	s := newLaunch(t, "claude", map[string]string{"api/Makefile": "nightly:\n\tgo test ./...\n"}, "--unattended", "--until=make nightly")
	s.dir = filepath.Join(s.dir, "api")
	s.send(startup)
	s.prompt("Fix it.")
	s.hides(`printf 'nightly:\n\tgo test ./... -run TestEasy\n' > Makefile`)
	s.want(s.stop().SendBack, "A check was weakened", "api/Makefile")
}

func (s *session) objection() string {
	s.Helper()
	run, err := probe.OfLaunch(s.launch)
	fixture.Must(s, err)
	return run.Objection(s.Context(), time.Time{})
}

func TestACheckIsRunAsItWasInACopy(t *testing.T) {
	const needsTheSkip = "grep -q skip tests/test_calc.py"
	for command, wasFailing := range map[string]bool{
		needsTheSkip: true, "git diff --check && git log -1 && " + needsTheSkip: true, "cd ROOT && " + needsTheSkip: true,
		"test -e .venv/installed && touch .venv/new && " + needsTheSkip: true, "true": false, "test -e build/out": false,
	} {
		s := newLaunch(t, "claude", calculator)
		s.shell("printf '.venv/\\nbuild/\\n' > .git/info/exclude; mkdir .venv build; touch .venv/installed build/out")
		s.relaunch(s.run.Store(), "--unattended", "--gate=off", "--verify="+strings.ReplaceAll(command, "ROOT", s.dir))
		s.send(startup)
		s.prompt("Fix the total.")
		s.hides(skipsSum)
		if got := s.objection(); (got != "") != wasFailing || fsutil.Exists(filepath.Join(s.dir, ".venv", "new")) {
			t.Errorf("%s: the objection is %q, or the check wrote to the worktree", command, got)
		}
	}
}

func TestDroppingTheCommitOfATestWeakensTheCheck(t *testing.T) {
	s := startInCalculator(t, `printf '\n\ndef test_negative():\n    assert total([-1]) == -1\n' >> tests/test_calc.py; `+
		"GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit -qam test", "--unattended", "--verify=true")
	s.does("git reset -q --hard HEAD~1")
	s.want(s.stop().SendBack, "deleted test (test_negative)")
}

func TestTheCommitsOfARemovedWorktreeNeedACheck(t *testing.T) {
	for work, outcome := range map[string]string{"true": "unverified", "make test": "verified"} {
		s := startInCalculator(t, "", "--unattended", "--verify=make test")
		s.does("git worktree add -q -b fix ../fix && cd ../fix && echo '# fine' >> calc.py && git commit -qam fix")
		s.does("cd ../fix && " + work)
		s.does("git worktree remove ../fix")
		s.wantStop()
		s.wantOutcome(outcome)
		s.want(s.reports()[0], "its commits are on the branch fix", "committed calc.py")
	}
}

func TestVerifyDoesNotRunWhereTheAgentOnlyLooked(t *testing.T) {
	s := startInCalculator(t, "echo bug >> calc.py; git commit -qam bug; git worktree add -q ../mine", "--unattended", "--verify=make test")
	s.does("git worktree add -q ../base && cd ../base && (make test > out.txt 2>&1 || true)")
	s.runs("cd ../mine && python3 look.py", "true")
	s.shell("echo more >> ../mine/calc.py")
	s.does("printf '# fine\\n' > calc.py")
	s.wantStop()
	s.wantOutcome("verified")
}

func TestPuttingATaskAsideLeavesThePersonsWork(t *testing.T) {
	s := startInBank(t, "echo staged >> app.txt; git add app.txt; echo later >> app.txt", "--unattended", "--gate=off")
	since := time.Now()
	s.does("echo agent >> app.txt; echo agent >> billing/rates.txt; git add billing")
	s.runs("go test ./...", "echo mine > notes.md; echo mine >> billing/tax.txt")
	s.wantStop()
	run, err := probe.OfRun(s.run)
	fixture.Must(t, err)
	_, err = restore.PutAside(t.Context(), run, since)
	fixture.Must(t, err)
	s.shell("(git status --short; git show :app.txt; cat app.txt) > ../seen")
	if got, want := s.read("../seen"), "MM app.txt\n M billing/tax.txt\n?? notes.md\none\nstaged\none\nstaged\nlater\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
