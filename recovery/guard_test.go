package recovery

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
)

const (
	commitAll   = "git commit -am step"
	openPR      = "gh pr create --fill"
	everydayAll = commitAll + " && git merge main && " + push + " && " + openPR + " && gh pr comment 1 -b done"
)

// attendedSession shows dialogs, and is in a turn that a compaction has interrupted.
func attendedSession(t *testing.T, flags ...string) *session {
	t.Helper()
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	s := newSession(t, project, flags...)
	s.mode = "default"
	s.prompt("Round every total.")
	s.compact()
	return s
}

// nextTurn ends the turn, and begins one with the prompt.
func (s *session) nextTurn(prompt string) reply {
	s.Helper()
	s.stop()
	return s.prompt(prompt)
}

func TestANewMessageLetsEverydayStepsPass(t *testing.T) {
	s := attendedSession(t)
	for _, prompt := range []string{
		"ship it", "/commit", "can you commit and push?", "lgtm, push", "haz commit y push", "merge main into this", "ok", "закоммить и запушь",
	} {
		s.want(s.nextTurn(prompt).Notice, "!reanchor")
		s.wantDecision("", everydayAll)
		s.wantDecision("ask", "git push --force origin main")
		s.wantDecision("ask", "gh pr merge 1")
		s.compact()
		s.wantDecision("ask", commitAll+" && "+push)
	}
}

func TestTurnsThatAreNotFresh(t *testing.T) {
	for name, begin := range map[string]func(s *session){
		"continue":       func(s *session) { s.nextTurn("Please carry on.") },
		"a notification": func(s *session) { s.nextTurn("<task-notification>done</task-notification>") },
		"no prompt":      func(s *session) { s.stop(); s.ran("ls", 0, "") },
		"a goal":         func(s *session) { s.nextTurn("/goal the tests pass") },
	} {
		t.Run(name, func(t *testing.T) {
			s := attendedSession(t)
			s.nextTurn("Now the taxes.")
			s.wantDecision("", push)
			begin(s)
			if s.begin(push).Specific.Decision == "" {
				t.Error("the push passed")
			}
		})
	}
}

func TestAMessageDuringATurnOrACompactionIsFresh(t *testing.T) {
	s := attendedSession(t)
	s.prompt("and the taxes too")
	s.prompt("<task-notification>done</task-notification>")
	s.wantDecision("", push)

	s.send(payload{Event: "PreCompact"})
	s.prompt("ship it when that is done")
	s.send(compacted)
	s.wantDecision("", push)
	s.compact()
	s.wantDecision("ask", push)
}

func TestASubagentThatCompactedIsNotInTheFreshTurn(t *testing.T) {
	s := attendedSession(t)
	s.nextTurn("Now the taxes.")
	call := s.toolCall("PreToolUse", push)
	call.Subagent = "worker"
	s.want(s.send(call).Specific.Decision, "!ask")
	s.send(payload{Event: "PostCompact", Subagent: "worker"})
	s.want(s.send(call).Specific.Decision, "ask")
}

func TestARequestLastsThroughAContinue(t *testing.T) {
	s := attendedSession(t)
	s.want(s.nextTurn("Push it, then deploy to staging.").Notice, `reanchor: took "deploy to staging" as your approval`, "!Push")
	s.nextTurn("continue")
	s.wantDecision("", push+" && make deploy ENV=staging")
	s.wantDecision("ask", "make deploy ENV=production")
	s.compact()
	s.wantDecision("ask", "make deploy ENV=staging")
}

func TestAnOrderToRunACommandCoversOnlyItsSteps(t *testing.T) {
	s := attendedSession(t)
	s.want(s.nextTurn("run `terraform destroy`").Notice, `"terraform destroy"`)
	s.wantDecision("", "terraform destroy -auto-approve")
	s.wantDecision("ask", "terraform apply")
	s.want(s.nextTurn("run make").Notice, "!reanchor")
	s.wantDecision("ask", "make deploy")
}

func TestWordsBeforeAnyResetGiveNoNotice(t *testing.T) {
	s := newSession(t, nil)
	s.want(s.prompt("deploy to staging").Notice, "!reanchor")
}

func TestProseThatOrdersNoGraveStep(t *testing.T) {
	s := attendedSession(t)
	for _, c := range [][2]string{
		{"Drop the table of contents from the README", "terraform destroy"},
		{"Add a button to save and publish", "npm publish"},
		{"Clean up a bit", "docker compose down -v"},
		{"Free some space", "docker system prune --volumes"},
		{"Discard your changes to a.txt", "git checkout -- ."},
	} {
		s.nextTurn(c[0])
		s.want(s.wantDecision("ask", c[1]).Specific.Reason, "A yes lasts until the next reset")
	}
	s.wantDecision("", "git checkout -- a.txt")
}

func TestUnattendedWordsThatAskForNoPush(t *testing.T) {
	s := newSession(t, nil, "--unattended")
	s.compact()
	for _, prompt := range []string{
		"Now the taxes.", "Push after I have reviewed it", "Update the docs on how to commit and push",
		"<ide_selection>Push to origin main.</ide_selection>\nIs this still true?", "$ cat TODO\nPush to origin main.\n\nWhat is left?",
	} {
		s.nextTurn(prompt)
		s.wantDecision("deny", push)
	}
	s.nextTurn("could you push that?")
	s.wantDecision("", commitAll+" && "+push)
}

func TestOneYesCoversTheEverydayStepsOfARepository(t *testing.T) {
	s := attendedSession(t)
	const reply = "gh api repos/acme/shop/pulls/7/comments/%d/replies -f body=Fixed"
	first := fmt.Sprintf(reply, 1000)
	s.want(s.wantDecision("ask", first).Specific.Reason, "A yes also covers commits, pushes and pull requests in this repository", "!1000")
	s.end(first, 0, "")
	for i := range 4 {
		s.wantDecision("", fmt.Sprintf(reply, 1001+i))
	}
	s.wantDecision("", everydayAll)
	s.wantDecision("ask", "gh pr merge")
	s.wantDecision("ask", "git push -f origin main")
	s.wantDecision("ask", "git -C "+fixture.Repo(t, nil)+" push origin main")
}

func TestABanInWordsLastsUntilThePersonAsksOrApproves(t *testing.T) {
	for name, lift := range map[string]func(s *session){
		"asks":     func(s *session) { s.nextTurn("ok push it") },
		"approves": func(s *session) { s.nextTurn("approve push") },
		"says yes": func(s *session) { s.wantDecision("ask", push); s.end(push, 0, "") },
	} {
		t.Run(name, func(t *testing.T) {
			s := attendedSession(t)
			s.nextTurn("Fix the taxes, but don't push.")
			s.compact()
			s.wantDecision("ask", commitAll)
			s.end(commitAll, 0, "") // This yes does not cover the push.
			s.nextTurn("Now the rounding.")
			s.wantDecision("", commitAll)
			s.want(s.wantDecision("ask", push).Specific.Reason, `the user said "don't push"`)
			lift(s)
			s.wantDecision("", push)
			s.compact()
			s.nextTurn("And the fees.")
			s.wantDecision("", push)
			s.nextTurn("don't push any more")
			s.wantDecision("ask", push)
		})
	}
}

func TestWhatLiftsABan(t *testing.T) {
	for _, c := range []struct{ ban, later, command, decision string }{
		{"Don't push yet", "Run `git push`", "git push", ""},
		{"Don't push to main yet", "ok push it now", push, ""},
		{"Never push to main", "ok push it now", push, "ask"},
		{"Don't push", "merge it", push, "ask"},
		{"Don't deploy to production yet", "ok, deploy it now", "make deploy", ""},
		{"Don't commit yet", "rebase onto main", "git rebase main", ""},
		{"Don't commit yet", "rebase onto main", commitAll, "ask"},
	} {
		s := attendedSession(t)
		s.nextTurn(c.ban)
		s.nextTurn(c.later)
		s.wantDecision(c.decision, c.command)
	}
}

func TestARequestIsStoredOnceAndMasked(t *testing.T) {
	s := attendedSession(t)
	key := "AKIA" + "IOSFODNN7QWERTYU"
	s.nextTurn(strings.Repeat("Push it. ", 100) + "Deploy to " + key)
	s.want(strings.ToLower(s.journal()), "!"+strings.ToLower(key))
	if got := strings.Count(s.journal(), `"kind":"approved"`); got > 2 {
		t.Errorf("%d approvals were stored", got)
	}
}

func TestDecliningADialogIsNoBan(t *testing.T) {
	s := attendedSession(t)
	s.wantDecision("ask", push)
	s.nextTurn("Fix the name first.")
	s.wantDecision("", push)
}

func TestCommitAsYouGoOutlastsItsTurn(t *testing.T) {
	for prompt, decision := range map[string]string{"Port it, and commit as you go": "", "Port it and commit": "deny"} {
		s := newSession(t, nil, "--unattended")
		s.prompt(prompt)
		s.nextTurn("continue")
		s.compact()
		s.wantDecision("", commitAll)
		s.stop()
		s.send(resumed)
		s.prompt("Rename the helper.")
		s.wantDecision(decision, commitAll)
	}
}

func TestAThrowawayRepositoryNeedsNoApproval(t *testing.T) {
	s := attendedSession(t)
	s.wantDecision("ask", commitAll)
	s.dir = fixture.Repo(t, nil)
	s.wantDecision("", commitAll+" && git reset --hard")
	s.wantDecision("ask", push)
}

func TestABriefComesWithALineForThePerson(t *testing.T) {
	s := newSession(t, project)
	s.want(s.send(resumed).Notice, "reanchor: conversation resumed; told the agent where the work stands")
	s.prompt("Round every total.")
	s.edit("a.go", "package main\n")
	s.edit("b.go", "package main\n")
	s.ran("docker run -d --name db postgres", 0, "")
	s.want(s.send(compacted).Notice, "reanchor: context compacted; restored your request, 2 changed files and 1 server")
	s.want(s.begin("ls").Notice, "!reanchor")
}

func TestTheFullContextIsNotReportedAfterItsCompaction(t *testing.T) {
	s := newSession(t, nil)
	transcript := filepath.Join(t.TempDir(), "session.jsonl")
	afterTool := func(stamp string, tokens int) string {
		const row = `{"type":"assistant","timestamp":%q,"message":{"model":"claude-opus-4-6","usage":{"input_tokens":%d}}}` + "\n"
		fixture.Write(t, transcript, fmt.Sprintf(row, stamp, tokens))
		r := s.send(payload{Event: "PostToolUse", Tool: "Grep", Transcript: transcript})
		return r.Specific.Context + r.Notice
	}
	const before, after = "2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z"
	s.want(afterTool(before, 165_000), "!of its window") // The compaction is about to begin.
	s.want(afterTool(before, 150_300), "90% of its window")
	s.compact()
	if said := afterTool(before, 150_300) + afterTool(before, 150_300); strings.Contains(said, "of its window") {
		t.Errorf("after the compaction it said %q", said)
	}
	s.want(afterTool(after, 150_300), "90% of its window")
}
