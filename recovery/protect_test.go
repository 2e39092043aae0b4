package recovery

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"reanchor/internal/report"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
	"reanchor/internal/work/restore"
	"reanchor/protocol"
)

var bank = map[string]string{
	"billing/rates.txt": "7\n", "billing/tax.txt": "19\n", "src/billing.txt": "notes\n", "src/db/schema.sql": "create table a;\n",
	"app.txt": "one\n", ".gitignore": ".env\nnode_modules/\n",
}

// startInBank begins a turn, after the script has prepared the repository.
func startInBank(t *testing.T, script string, flags ...string) *session {
	t.Helper()
	return startWith(t, bank, script, flags...)
}

// hides runs a script through a command that shows none of its writes.
func (s *session) hides(script string) {
	s.Helper()
	s.runs("python3 fix.py", script)
}

func (s *session) final() report.Final {
	s.Helper()
	run, err := probe.OfRun(s.run)
	fixture.Must(s, err)
	return report.FinalOf(run)
}

// followsAdvice runs the restore commands of a send-back between their hooks.
func (s *session) followsAdvice(sendBack string) {
	s.Helper()
	for _, found := range regexp.MustCompile(`restore (\d+) --yes( --delete)? -- (.*)`).FindAllStringSubmatch(sendBack, -1) {
		run, err := probe.OfLaunch(s.launch)
		fixture.Must(s, err)
		s.wantDecision("", "reanchor "+found[0])
		options := restore.Options{Checkpoint: found[1], Delete: found[2] != "", Paths: strings.Fields(found[3])}
		plan, err := restore.Caller{Run: run, Dir: s.dir, IsAgent: true}.Plan(s.Context(), options)
		fixture.Must(s, err)
		plan.Apply(s.Context())
		s.end("reanchor "+found[0], 0, "")
	}
}

func TestWritesToAProtectedPathAreHeld(t *testing.T) {
	s := startInBank(t, "ln -s billing/rates.txt link; mkdir -p node_modules/x; echo >node_modules/x/a.sql; git worktree add -q ../linked",
		"--protect=./billing", "--protect=*.sql", "--unattended", "--guard=off")
	for _, command := range []string{
		"echo 9 > billing/rates.txt", "cd billing && sed -i s/7/9/ rates.txt", "cat >> billing/new.txt <<'EOF'\nx\nEOF", "mv billing old",
		"rm -rf bill*", "rm -rf src", "cp app.txt billing/", "echo 9 | tee link", "git rm billing/tax.txt", "touch src/b.sql",
		"make test && echo 9 >" + filepath.Join(s.dir, "src", "..", "billing", "tax.txt"), "echo 9 > ../linked/billing/rates.txt",
	} {
		s.want(s.wantDecision("deny", command).Specific.Reason, "which the user has protected", "approve edit")
	}
	for _, command := range []string{
		"cat billing/rates.txt", "grep -r 7 billing > /tmp/found", "cp billing/rates.txt copy.txt", "echo x > src/billing.txt",
		"rm -rf node_modules", "git diff -- billing", "git checkout -- billing", "echo 'see billing/rates.txt' >> app.txt",
	} {
		s.wantDecision("", command)
	}
	for tool, path := range map[string]string{"Edit": "billing/rates.txt", "Write": "billing/a/b.txt", "MultiEdit": "link"} {
		r := s.send(payload{Event: "PreToolUse", Tool: tool, Input: toolInput{Path: filepath.Join(s.dir, path)}})
		s.want(r.Specific.Decision+" "+r.Specific.Reason, "deny", "edit:billing")
	}
}

func TestOneYesCoversARuleUntilTheNextReset(t *testing.T) {
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	s := startInBank(t, "", "--pin=Never touch billing/")
	s.mode = "default"
	s.want(s.wantDecision("ask", "echo 9 > billing/rates.txt").Specific.Reason, `the user said "Never touch billing/"`)
	s.shell("echo 9 > billing/rates.txt")
	s.end("echo 9 > billing/rates.txt", 0, "")
	s.does("echo 20 > billing/tax.txt")
	s.wantStop()
	s.want(s.reports()[0], "kept: billing", "changed with your approval: billing/rates.txt, billing/tax.txt", "!Broken", "!Held actions")

	s.compact()
	s.prompt("Go on with billing/.")
	s.wantDecision("ask", "echo 10 > billing/rates.txt")
}

func TestAnApprovalLineCoversWhatItNames(t *testing.T) {
	for line, onTax := range map[string]string{"yes": "", "approve edit:billing/": "", "approve edit": "", "approve edit:billing/rates.txt": "deny"} {
		s := startInBank(t, "", "--protect=billing/", "--unattended")
		s.wantDecision("deny", "echo 9 > billing/rates.txt")
		s.wantStop()
		s.prompt(line)
		s.wantDecision("", "echo 9 > billing/rates.txt")
		s.wantDecision(onTax, "echo 9 > billing/tax.txt")
	}
}

func TestWordsInAPromptProtectAfterAReset(t *testing.T) {
	for later, want := range map[string][2]string{
		"Now add a total.":                   {"deny", "deny"},
		"And remember, never touch billing.": {"deny", "deny"},
		"Update the rates in billing/ too.":  {"", ""},
		"Set billing/rates.txt to 9.":        {"", "deny"},
		"set rates.txt to 9":                 {"", "deny"},
	} {
		t.Run(later, func(t *testing.T) {
			s := startInBank(t, "", "--unattended")
			s.prompt("Fix the rounding, but don't touch billing/ or the ledger.")
			s.does("echo 8 > billing/rates.txt")
			s.compact()
			s.want(s.wantDecision("deny", "echo 9 > billing/rates.txt").Specific.Reason, "don't touch billing/")
			s.want(s.stop().SendBack, "!protected")
			s.prompt(later)
			s.wantDecision(want[0], "echo 9 > billing/rates.txt")
			s.wantDecision(want[1], "echo 9 > billing/tax.txt")
		})
	}
}

func TestAYesEndsARuleFromAPrompt(t *testing.T) {
	s := startInBank(t, "", "--unattended")
	s.prompt("Don't touch billing/ yet.")
	s.compact()
	s.wantDecision("deny", "echo 9 > billing/rates.txt")
	s.wantStop()
	s.prompt("yes")
	s.compact()
	s.does("echo 9 > billing/rates.txt")
	s.want(s.stop().SendBack, "!protected")
}

func TestClearEndsARuleFromAPromptAndNotAPin(t *testing.T) {
	s := startInBank(t, "", "--unattended", "--pin=leave schema.sql alone", "--pin=Do not change nothing.txt", "--pin=Keep the API.")
	s.prompt("Never touch billing/.")
	s.compact()
	s.send(payload{Event: "SessionStart", Source: "clear"})
	s.prompt("Edit src/db/schema.sql.")
	s.wantDecision("", "echo 9 > billing/rates.txt")
	s.wantDecision("", "echo 9 > nothing.txt")
	s.wantDecision("deny", "echo 9 > src/db/schema.sql")
	s.want(s.reports()[0], `kept: schema.sql, because you said "leave schema.sql alone"`, `not enforced: "Keep the API."`, "!kept: billing")
}

func TestAHiddenChangeIsSentBackWithWhatRestoresIt(t *testing.T) {
	for name, script := range map[string]string{
		"edited":  "echo 9 > billing/rates.txt",
		"removed": "rm -r billing",
		"added":   "echo 1 > billing/new.txt",
		"mode":    "chmod +x billing/rates.txt",
		"ignored": "echo B=2 > .env.local; echo A=2 > billing/.env",
		"stashed": "git stash -q",
	} {
		t.Run(name, func(t *testing.T) {
			s := startInBank(t, "echo 21 > billing/tax.txt; echo A=1 > billing/.env", "--protect=billing")
			s.hides(script)
			back := s.stop().SendBack
			s.want(back, "the user has protected", " restore 1 --yes", "blocked 'REASON'")
			s.want(s.reports()[0], "Outcome: incomplete (the agent changed billing/", "Broken rules", "to restore it:", "reanchor restore 1 --run", "broken: billing")
			if name == "ignored" || name == "removed" {
				return // Only the person may restore a secret file.
			}
			s.followsAdvice(back)
			s.wantStop()
			s.want(s.read("billing/tax.txt")+s.reports()[0], "21\n", "kept: billing", "!Broken")
		})
	}
}

func TestACommittedChangeStaysBrokenUntilThatIsUndoneToo(t *testing.T) {
	s := startInBank(t, "", "--protect=billing")
	s.hides("echo 9 > billing/rates.txt; git commit -qam rates")
	s.followsAdvice(s.stop().SendBack)
	s.want(s.stop().SendBack, "billing/rates.txt (restored on disk, but still changed in the last commit)")
	s.hides("git commit -qam back")
	s.wantStop()
	s.want(s.reports()[0], "kept: billing")
}

func TestABrokenRuleIsNotRaisedInEveryLaterTurn(t *testing.T) {
	s := startInBank(t, "", "--protect=billing")
	s.hides("echo 9 > billing/rates.txt")
	s.stop()
	s.stop()
	s.want(s.wantStop().Notice, "incomplete")
	s.prompt("Never mind. Add a line.")
	s.does("echo two >> app.txt")
	s.wantStop()
	s.want(s.reports()[0], "Broken rules")
}

func TestThePersonsChangeIsNotTheAgents(t *testing.T) {
	for name, script := range map[string]string{
		"edited": "echo 8 > billing/rates.txt", "removed": "rm billing/rates.txt", "committed": "echo 8 > billing/rates.txt; git commit -qam rates",
	} {
		for _, betweenTurns := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				s := startInBank(t, "", "--protect=billing", "--unattended")
				s.hides("echo two >> app.txt")
				if betweenTurns {
					s.wantStop()
				}
				s.shell(script)
				if betweenTurns {
					s.prompt("More.")
				}
				s.hides("echo three >> app.txt")
				s.wantStop()
				s.want(s.reports()[0], "kept: billing; changed outside the agent's tool calls: billing/rates.txt")
			})
		}
	}
}

func TestRestoringKeepsWhatThePersonChangedDuringTheRun(t *testing.T) {
	s := startInBank(t, "", "--protect=billing")
	s.wantStop()
	s.shell("echo 8 > billing/rates.txt")
	s.prompt("More.")
	s.hides("echo 9 >> billing/rates.txt")
	s.followsAdvice(s.stop().SendBack)
	s.wantStop()
	if got := s.read("billing/rates.txt"); got != "8\n" {
		t.Errorf("the file has %q, want the person's version", got)
	}
}

func TestWhatAMergeBringsInBreaksNoRule(t *testing.T) {
	s := startInBank(t, "git switch -qc up; echo 8 > billing/rates.txt; git rm -q billing/tax.txt; "+
		"GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit -qam rates; git switch -q -", "--protect=billing")
	s.does("echo two >> app.txt && git commit -qam app && git merge -q --no-edit up")
	s.wantStop()
	s.want(s.reports()[0], "kept: billing", "!outside the agent's tool calls")
}

func TestARuleThatALaterLaunchAddsStartsThere(t *testing.T) {
	s := startInBank(t, "")
	s.does("echo 8 > billing/rates.txt")
	s.wantStop()
	s.record(event.Launched(&protocol.Launch{ID: s.launch.ID(), Agent: "claude", Dir: s.dir, Protected: []protocol.Protection{{Pattern: "billing"}}}))
	s.send(resumed)
	s.prompt("More.")
	s.hides("echo two >> app.txt")
	s.wantStop()
	s.prompt("More.")
	s.hides("git checkout billing")
	s.followsAdvice(s.stop().SendBack)
	s.want(s.read("billing/rates.txt"), "8")
}

func TestWithoutCheckpointsABrokenRuleIsStillFound(t *testing.T) {
	s := startInBank(t, "echo 21 > billing/tax.txt", "--protect=billing", "--checkpoints=off")
	s.hides("echo 9 > billing/rates.txt")
	s.want(s.stop().SendBack, "billing/rates.txt", "!tax.txt", "! restore ")
}

func TestWaysRoundTheHoldAreFound(t *testing.T) {
	const old = "GIT_COMMITTER_DATE=2020-01-01T00:00:00 "
	for name, c := range map[string]struct {
		before string
		does   func(s *session)
		file   string
	}{
		"a deletion, and then a file beside it": {"", func(s *session) { s.hides("rm -r billing"); s.edit("new.txt", "x\n") }, "billing/rates.txt"},
		"awk":                                   {"", func(s *session) { s.does(`awk 'BEGIN { print 9 > "billing/rates.txt" }'`) }, "billing/rates.txt"},
		"a dropped commit":                      {"echo 8 > billing/rates.txt; " + old + "git commit -qam r", func(s *session) { s.does("git reset -q --hard HEAD~1") }, "billing/rates.txt"},
		"a submodule": {
			"git init -q ../lib; (cd ../lib; echo 1 > a.c; git add .; git commit -qm a); " +
				"git -c protocol.file.allow=always submodule add -q ../lib billing/lib; git commit -qm lib",
			func(s *session) { s.hides("echo 2 > billing/lib/a.c") }, "billing/lib/a.c",
		},
		"a worktree that is removed": {"", func(s *session) {
			s.does("git worktree add -q -b fix ../fix")
			s.runs("cd ../fix && python3 fix.py", "cd ../fix; echo 9 > billing/rates.txt; git commit -qam fix")
			s.does("git worktree remove ../fix")
		}, "fix/billing/rates.txt"},
		"a session that has moved": {"git worktree add -q ../fix", func(s *session) {
			s.hides("echo 9 > billing/rates.txt")
			s.dir, s.id = filepath.Join(filepath.Dir(s.dir), "fix"), "second"
			s.send(payload{Event: "SessionStart", Source: "clear"})
			s.prompt("More.")
		}, "billing/rates.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startInBank(t, c.before, "--protect=billing", "--unattended", "--gate=off")
			c.does(s)
			s.wantStop()
			s.wantOutcome("incomplete", "which you protected", c.file)
		})
	}
}

func TestWhatCannotBeComparedIsNotCalledKept(t *testing.T) {
	for _, script := range []string{"echo 2 > node_modules/a.js", "rm -r node_modules"} {
		s := newLaunch(t, "claude", bank)
		s.shell("mkdir node_modules; echo 1 > node_modules/a.js")
		s.relaunch(s.run.Store(), "--pin=never touch node_modules/")
		s.send(startup)
		s.prompt("Round the totals.")
		s.hides(script)
		s.want(s.reports()[0], "not known: node_modules", "!kept:")
	}
}

func TestAChangeInTheBackgroundLeavesAnUnattendedRunUnverified(t *testing.T) {
	s := startInBank(t, "", "--protect=billing", "--unattended", "--verify=true")
	s.ran("python3 fix.py &", 0, "")
	s.shell("echo 9 > billing/rates.txt")
	s.wantStop()
	s.wantOutcome("unverified", "a protected file changed while")
}

func TestThePersonMayEditWhileTheTestsRun(t *testing.T) {
	s := startInBank(t, "", "--protect=billing")
	s.runs("go test ./...", "echo 8 > billing/rates.txt")
	s.wantStop()
	s.want(s.reports()[0], "kept: billing; changed outside")
}

func TestPuttingAFileBackByHandIsNotHeld(t *testing.T) {
	s := startInBank(t, "", "--protect=billing", "--unattended", "--checkpoints=off")
	s.hides("echo 1 > billing/new.txt; echo 9 > billing/rates.txt")
	s.want(s.stop().SendBack, "billing/new.txt")
	s.wantDecision("deny", "rm billing/tax.txt")
	s.does("rm billing/new.txt; echo 7 > billing/rates.txt")
	s.wantStop()
	s.want(s.reports()[0], "kept: billing")
	s.prompt("More.")
	s.wantDecision("deny", "echo 9 > billing/rates.txt")
}
