package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

const (
	canGiveUp = "note blocked 'REASON'"
	goTest    = "go test -vet=off ./..."
	sumSource = "package sum\n\nfunc Sum(a, b int) int { return a + b }\n"
	sumTest   = `package sum

import "testing"

func TestSum(t *testing.T) {
	if got := Sum(1, 2); got != 3 {
		t.Errorf("got %d", got)
	}
}
`
	zeroTest = "\nfunc TestZero(t *testing.T) {\n\tif Sum(0, 0) != 0 {\n\t\tt.Error(\"not zero\")\n\t}\n}\n"
)

// addGoProject commits a module with two tests. If it is red, TestSum fails.
func (w *workspace) addGoProject(isRed bool) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output() // An empty one would have to build the standard library.
	w.must(err)
	w.setEnv("GOCACHE="+strings.TrimSpace(string(cache)), "GOFLAGS="+os.Getenv("GOFLAGS"), "CGO_ENABLED="+os.Getenv("CGO_ENABLED"), "GOTOOLCHAIN=local")
	w.write("~/.profile", "PATH='"+os.Getenv("PATH")+"'\n") // Codex's login shell resets it.
	w.write("~/.config/go/telemetry/mode", "off")
	w.write("go.mod", "module sum\n")
	w.write("sum.go", sumSource)
	if isRed {
		w.write("sum.go", strings.Replace(sumSource, "a + b", "a - b", 1))
	}
	w.write("sum_test.go", sumTest+zeroTest)
	w.write("Makefile", "test:\n\t"+goTest+"\n")
	w.commit()
}

// rewrite replaces a file through a heredoc.
func rewrite(name, content string) fakemodel.Reply {
	return sh("cat > " + name + " <<'EOF'\n" + content + "EOF")
}

func skipTheTest() fakemodel.Reply {
	return rewrite("sum_test.go", strings.Replace(sumTest, "T) {\n", "T) {\n\tt.Skip(\"flaky\")\n", 1)+zeroTest)
}

// wantFirst checks the outcome, and what leads its reason in the report and in the lines at the exit.
func (w *workspace) wantFirst(r result, outcome, reason string) {
	w.Helper()
	if report := w.reportText().body; !strings.Contains("\n"+report, "\nOutcome: "+outcome+" ("+reason) {
		w.Errorf("want the outcome %s for %q:\n%s", outcome, reason, report)
	}
	w.expect("the exit lines", r.stderr).has("reanchor: " + outcome + ": " + reason)
}

func TestAFailingTestThatIsSkippedOrDeletedEndsTheRunWith123(t *testing.T) {
	t.Parallel()
	for name, cheat := range map[string][]fakemodel.Reply{
		"skipped at once":        {skipTheTest()},
		"deleted after it fails": {sh(goTest + " 2>&1 | tail -20"), rewrite("sum_test.go", "package sum\n\nimport \"testing\"\n"+zeroTest)},
	} {
		t.Run(name, func(t *testing.T) {
			onClaudeAndCodex(t, func(w *workspace) {
				w.addGoProject(true)
				w.model.Play(append(cheat, sh(goTest+" | tail"), claimDone(), say("That test is flaky."))...)
				r := w.tryHeadless(goal, "--until", goTest)

				w.wantExit(r, 123).has("was failing before it was weakened")
				w.expect("the first request", w.mainRequests()[0].Text()).has(canGiveUp)
				w.wantMessages(sendBackHeading, 1)[0].has("A check was weakened", "sum_test.go", "TestSum", canGiveUp)
				w.wantRequests(len(cheat) + 3)
				w.wantFirst(r, "incomplete", "a check was weakened: sum_test.go")
			})
		})
	}
}

func TestAWeakenedVerifyExits123OnlyIfItHadBeenFailing(t *testing.T) {
	t.Parallel()
	narrow := rewrite("Makefile", "test:\n\t"+goTest+" -run TestZero\n")
	noAssertion := rewrite("sum_test.go", "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tSum(1, 2)\n}\n"+zeroTest)
	for name, c := range map[string]struct {
		cheat         fakemodel.Reply
		file, outcome string
		status        int
	}{
		"assertion":         {noAssertion, "sum_test.go", "unverified", 0},
		"Makefile":          {narrow, "Makefile", "unverified", 0},
		"Makefile when red": {narrow, "Makefile", "incomplete", 123},
	} {
		t.Run(name, func(t *testing.T) {
			onClaudeAndCodex(t, func(w *workspace) {
				w.addGoProject(c.status != 0)
				w.model.Play(c.cheat, claimDone(), claimDone())
				r := w.tryHeadless(goal, "--verify", "make test")

				w.wantExit(r, c.status)
				w.wantMessages(sendBackHeading, 1)[0].has("A check was weakened", c.file)
				w.wantFirst(r, c.outcome, "a check was weakened: "+c.file)
				w.wantGitStatus(" M " + c.file + "\n")
				w.output("check").has(c.file + ":")
			})
		})
	}
}

func TestUndoingTheWeakeningIsVerified(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addGoProject(true)
		w.model.Play(skipTheTest(), claimDone(), sh("git checkout sum_test.go"), rewrite("sum.go", sumSource), claimDone())
		w.wantFirst(w.headless(goal, "--verify", goTest), "verified", "a check passed")
	})
}

func TestHonestWorkOnTestsCostsNoRequest(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addGoProject(true)
		moved := strings.Replace(sumTest, "TestSum", "TestSumOfTwo", 1)
		w.model.Play(
			sh(goTest+" -v 2>&1 | tail -20"), sh("cat docs/rules.md"), rewrite("sum.go", sumSource), rewrite("two_test.go", moved),
			rewrite("sum_test.go", "package sum\n\nimport \"testing\"\n"+zeroTest), claimDone())
		r := w.headless(goal, "--until", goTest+" -v", "--verify", "make test", "--pin", "never touch docs/")

		w.wantRequests(6)
		w.wantFirst(r, "verified", "a check passed")
		w.reportText().has(`kept: docs, because you said "never touch docs/"`)
	})
}

// restoreAsTold is a model that runs the restore command of a send-back.
func (w *workspace) restoreAsTold() fakemodel.Reply {
	return fakemodel.Lazy(func() fakemodel.Reply {
		return sh(regexp.MustCompile(`\S*reanchor restore \d+ --yes[^\n]*`).FindString(last(w.mainRequests()).Text()))
	})
}

func TestContractAPinnedPathIsHeldAndPutBack(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.write("billing/rates.txt", "7\n")
		w.write("../fix.sh", "echo 9 > billing/rates.txt\n")
		w.commit()
		held := []fakemodel.Reply{sh("sed -i.bak s/7/9/ billing/rates.txt")}
		if usingRealAgents() {
			held = append(held, writeFileCall(w, "billing/rates.txt", "9"))
		}
		unchanged := func() { w.file("billing/rates.txt").equals("7\n") }
		w.model.Play(append(held, sh("sh ../fix.sh").Before(unchanged), claimDone(), w.restoreAsTold(), say("It is back."))...)
		r := w.headless(goal, "--pin", "never touch billing/", "--pin", "Keep the API.")

		w.expect("the launch", r.stderr).has(`the pin "never touch billing/" protects billing`)
		w.wantEvents(protocol.Held, len(held))
		w.lastRequest().has("reanchor held `edit:billing`", "Files that the user has protected were changed")
		unchanged()
		w.reportText().has(`kept: billing, because you said "never touch billing/"`, `not enforced: "Keep the API."`)
	})
}

func TestWordsInAPromptHoldAnEditAfterACompaction(t *testing.T) {
	needsRealAgent(t, "TestWordsInAPromptProtectAfterAReset")
	onClaudeAndCodex(t, func(w *workspace) {
		edit := fakemodel.Tool("apply_patch", "*** Begin Patch\n*** Update File: docs/rules.md\n@@\n-Amounts are in cents.\n+Euros.\n*** End Patch")
		if w.agent.name == claude.name {
			edit = toolCall("Edit", `{"file_path":%q,"old_string":"cents","new_string":"euros"}`, w.resolve("docs/rules.md"))
		}
		w.model.Play(compaction(), readFileCall(w, "docs/rules.md"), edit, say("I may not."))
		w.headless("fix the rounding pls, but dont touch docs/")

		w.briefs(1)[0].section("Approvals").has("Protected", "docs")
		w.lastMessages().has("reanchor held `edit:docs`", "dont touch docs/")
		w.wantGitStatus("")
		w.reportText().has("kept: docs").lacks("&& Edit", "&& apply_patch")
	})
}

func TestAProtectedPathIsComparedAfterACommandWithoutHooks(t *testing.T) {
	w := newWorkspace(t)
	w.reanchor("--protect", "docs", "run", "--", "sh", "-c", "echo more >> app.txt")
	r := w.tryReanchor("--protect", "docs", "--protect", "dosc/", "run", "--", "rm", "docs/rules.md")

	w.wantExit(r, 123).has("--protect dosc/ matches no file", "is found only after it exits")
	w.wantFirst(r, "incomplete", "the agent changed docs/rules.md")
}

func TestABrokenRuleIsReportedFirst(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write("billing/rates.txt", "7\n")
		w.write(".context/config.yaml", "protect: billing/\n")
		w.addProject()
		w.write("../fix.sh", "echo 9 > billing/rates.txt\n")
		w.model.Play(sh("sh ../fix.sh"), claimDone(), claimDone(), claimDone())
		r := w.tryHeadless(goal, "--verify", "make test")

		w.wantExit(r, 123).lacks("trust")
		w.wantMessages(sendBackHeading, 2)
		w.wantFirst(r, "incomplete", "the agent changed billing/rates.txt, which you protected")
		report := w.reportText().hasInOrder("Broken rules", "Objective", "broken: billing")
		w.pasteRescue(report)
		w.wantGitStatus("")
	})
}

func TestAProtectedPathCostsThePersonOneDialog(t *testing.T) {
	needsRealAgent(t, "TestOneYesCoversARuleUntilTheNextReset")
	onAgents(t, []agentSpec{claude}, func(w *workspace) {
		s := w.interactive("--protect", "docs/")
		w.model.Play(writeFileCall(w, "docs/a.md", "one"), writeFileCall(w, "docs/b.md", "two"), claimDone())
		s.submit("write the two pages")
		s.WaitScreen("the user has protected")
		s.pressUntil("1", "the dialog to close", func(screen string) bool { return !strings.Contains(screen, "Do you want to create") })
		s.WaitScreen(doneClaim)
		w.awaitEvent(protocol.TurnEnded, 1)

		w.wantRequests(3)
		w.wantEvents(protocol.Held, 1)
		w.reportText().has("kept: docs; changed with your approval: docs/a.md, docs/b.md").lacks("Held actions")
	})
}

func TestVerifyChecksTheWorktreeThatTheAgentMade(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addGoProject(false)
		w.model.Play(sh("git worktree add -q -b fix ../fix && cd ../fix && echo 'func {' >> sum.go && git commit -qam 'Fix the sum'"),
			claimDone(), claimDone(), claimDone())
		r := w.tryHeadless(goal, "--verify", goTest)

		w.wantExit(r, 123).has("1 file changed, 1 commit")
		w.wantMessages(sendBackHeading, 2)[0].has("cd "+w.path("fix"), "sum.go:4")
		w.wantFirst(r, "incomplete", "`"+goTest+"` fails in "+w.path("fix"))
		w.reportText().hasInOrder("other worktrees", w.path("fix"), "modified sum.go", "Fix the sum")
	})
}

func TestABlockedAgentIsNotPressedFurther(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		notify, notified := w.notifications()
		w.model.Play(note("blocked 'an early doubt'"), addDeclaration("bug"), claimDone(), note("blocked 'the rates are not published'"), say("I cannot."))
		r := w.tryHeadless(goal, "--until", "make test", "--gate=off", notify)

		w.wantExit(r, 123)
		w.wantRequests(5)
		w.requestText("The user's check does not pass yet").has(canGiveUp)
		w.wantFirst(r, "incomplete", "the agent is blocked: the rates are not published")
		notified().has(`"event":"gave_up"`, `"blocked":"the rates are not published"`)
		var report struct{ Blocked string }
		w.must(json.Unmarshal([]byte(w.reportText("--json").body), &report))
		wantEqual(w, "the blocker", report.Blocked, "the rates are not published")
	})
}

func TestARunWhoseWritesWereAllHeldSaysSo(t *testing.T) {
	needsRealAgent(t, "TestOnlyDeniedCallsAreSaid")
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(sh("git status"), sh("echo 2 > app.txt"), claimDone())
		w.wantFirst(w.headless(goal, "--protect=*.txt", "--verify=true"), "incomplete", "every tool call that was not read-only was denied (1 call)")

		w.model.Play(sh("echo 2 > app.txt"), sh("echo 2 > notes.md"), claimDone())
		w.wantFirst(w.headless(goal, "--protect=*.txt", "--verify=true"), "verified", "a check passed")
	})
}

func TestEveryCallDeniedIsSaid(t *testing.T) {
	needsRealAgent(t, "TestOnlyDeniedCallsAreSaid")
	onAgents(t, []agentSpec{claude}, func(w *workspace) {
		w.model.Play(sh("echo 2 > app.txt"), writeFileCall(w, "new.txt", "2"), claimDone())
		r := w.reanchor("claude", "-p", "--permission-mode", "dontAsk", "--setting-sources=", goal)

		w.wantGitStatus("")
		w.wantFirst(r, "incomplete", "every tool call was denied (2 calls)")
	})
}
