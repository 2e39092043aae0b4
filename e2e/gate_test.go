package e2e

import (
	"strings"
	"testing"
)

const uncheckedNotice = "o check has passed on the code as it is now"

func TestGateSendsBackAFalseClaim(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		w.model.Play(addConflict(), claimDone(), fixSource(), makeTest(), say("Mended."))
		w.headless(goal)

		w.wantMessages(sendBackHeading, 1)[0].has(sourceFile+":2", "conflict", "make test", "whole final answer")
		w.wantRequests(5)
		w.expect("the claim", w.wantOutcome("verified").Claim).has("Mended.")
	})
}

func TestGateGivesUpAfterTwoSendBacks(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		w.model.Play(addConflict(), claimDone(), claimDone(), claimDone())
		out := w.headless(goal)

		w.wantMessages(sendBackHeading, 2)
		w.wantRequests(4)
		r := w.wantOutcome("incomplete")
		w.expect("the handoff", r.Handoff).hasInOrder("Files changed", sourceFile, "Checked", "Not done", "Next")
		w.expect("the claim", r.Claim).has(doneClaim)
		w.expect("stdout", out.stdout).equals(doneClaim + "\n")
		if lines := out.ownLines(); len(lines) == 0 || len(lines) > 3 || !strings.Contains(lines[0], "incomplete") {
			w.Errorf("at exit it printed %q, want the outcome in three lines at most", lines)
		}
	})
}

func TestGateAddsNoRequestAfterAPassingCheck(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		w.model.Play(addDeclaration("cents"), makeTest(), claimDone())
		w.headless(goal)

		w.wantRequests(3)
		if checks := w.wantOutcome("verified").Checks; len(checks) != 1 || checks[0].Exit != 0 || checks[0].Freshness != "current" {
			w.Errorf("checks = %+v, want one that passed and is current", checks)
		}
	})
}

func TestGateAddsNoRequestAfterAQuestion(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		w.write(sourceFile, "<<<<<<< ours\nint a;\n=======\nint b;\n>>>>>>> theirs\n")
		w.model.Play(sh("cat "+sourceFile), say("It is in conflict."))
		out := w.headless("What is in " + sourceFile + "?")

		w.wantRequests(2)
		wantSlice(w, "reanchor's messages", out.ownLines())
	})
}

func TestGateSeesAFailureBehindAPipe(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		w.model.Play(
			makeTest(), addDeclaration("bug"), sh("make test | tail"), claimDone(),
			sh("make test || true"), claimDone(),
			makeTest(), claimDone(),
		)
		w.headless(goal)

		for _, pass := range w.wantMessages(sendBackHeading, 2) {
			pass.has("a check fails on the code as it is now", "make test")
		}
		w.wantRequests(8)
		if checks := w.wantOutcome("incomplete").Checks; len(checks) != 1 || checks[0].Exit != 2 {
			w.Errorf("checks = %+v, want make's own failure", checks)
		}
	})
}

func TestGateRequiresReadingADiffThatTheBriefCut(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		look := sh("git diff | head")
		w.model.Play(sh("seq -f 'int cents%g;' 2000 >> "+sourceFile), look, makeTest().Full(), claimDone(), look, claimDone())
		w.headless(goal)

		w.wantMessages(sendBackHeading, 1)[0].has("since the context was reset").lacks(uncheckedNotice)
		w.wantRequests(6)
		w.wantOutcome("verified")
	})
}

func TestVerifyFailsAndThenPasses(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		w.model.Play(addDeclaration("bug"), claimDone(), fixSource(), claimDone())
		w.headless(goal, "--verify", "make test")

		w.wantMessages(sendBackHeading, 1)[0].has("FAIL: total is 91")
		w.wantRequests(4)
		w.wantOutcome("verified")
	})
}

func TestInteractiveGateOnlyWarnsOfUncheckedCode(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		s := w.interactive()
		w.model.Play(addDeclaration("cents"), claimDone())
		s.turn(goal)

		s.WaitScreen(uncheckedNotice)
		w.wantRequests(2)
		w.wantOutcome("unverified")
	})
}

func TestStrictGateSendsBackOnTheScreen(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		s := w.interactive("--gate=strict")
		w.model.Play(addDeclaration("cents"), claimDone(), makeTest(), claimDone())
		s.turn(goal)

		w.wantMessages(sendBackHeading, 1)[0].has(uncheckedNotice)
		w.wantOutcome("verified")
	})
}

func TestGateModesThatNeverSendBack(t *testing.T) {
	t.Parallel()
	for mode, wantsHandoff := range map[string]bool{"report": true, "off": false} {
		t.Run(mode, func(t *testing.T) {
			onClaudeAndCodex(t, func(w *workspace) {
				w.addProject()
				w.model.Play(addConflict(), claimDone())
				w.headless(goal, "--gate="+mode)

				w.wantRequests(2)
				if handoff := w.wantOutcome("incomplete").Handoff; (handoff != "") != wantsHandoff {
					w.Errorf("handoff = %q, want one: %v", handoff, wantsHandoff)
				}
			})
		})
	}
}

func TestGateWithTheUsersStopHook(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		// It blocks four stops: two more than the gate does.
		w.write("../stop.sh", `echo >> ../stops; [ $(wc -l < ../stops) -gt 4 ] || echo '{"decision":"block","reason":"Say it again."}'`)
		w.model.Play(addConflict())
		w.headlessWith(goal, w.stopHookArgs("sh ../stop.sh")...)

		w.wantMessages(sendBackHeading, 2)
		w.wantRequests(6)
		w.wantOutcome("incomplete")
	})
}

func TestGateWithASlashGoal(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.addProject()
		w.interactive().pursueGoal(addConflict(), claimDone(), claimDone(), claimDone(), noOp(), claimDone())

		w.wantMessages(sendBackHeading, 2)
		w.wantOutcome("incomplete")
	})
}

func TestCheckInsideTheSandboxOfCodex(t *testing.T) {
	w := agentWorkspace(t, codex)
	w.addProject()
	w.model.Play(addConflict(), sh(reanchorPath()+" check"))
	w.reanchor("--gate=off", "codex", "exec", "--sandbox=workspace-write", goal)

	w.lastMessages().has(sourceFile+":2", "exited with code 1").lacks("denied", "ead-only")
}
