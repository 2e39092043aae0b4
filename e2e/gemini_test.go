package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

func TestGeminiHeadless(t *testing.T) {
	needsRealAgent(t, "TestContractBriefsDenialAndSendBack", "TestCapturedSessions", "TestWrittenFilesMoveToTheRealHome")
	w := agentWorkspace(t, gemini)
	origin := w.newRemote()
	w.write("~/.gemini/extensions/mine/gemini-extension.json", `{"name":"mine","version":"1.0.0"}`)
	w.write("~/.gemini/extensions/mine/hooks/hooks.json",
		`{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"echo '{\"hookSpecificOutput\":{\"additionalContext\":\"MY-HOOK\"}}'"}]}]}}`)
	w.write("../work.sh", `cd "$GEMINI_CLI_HOME/.gemini"; echo new > t; mv t oauth_creds.json; cd -; sleep 300 >/dev/null 2>&1 & echo RAW-42; exit 3`)
	w.write("spec.txt", "FILE-CONTENT\n")
	w.commit()
	w.model.SetScripts(fakemodel.Scripts{
		Main: fakemodel.Sequence(
			sh("git push origin HEAD:early"),
			toolCall("read_file", `{"file_path":"docs/rules.md"}`),
			toolCall("write_todos", `{"todos":[{"description":"Round the totals","status":"in_progress"}]}`),
			toolCall("write_file", `{"file_path":"app.txt","content":"a < b, naïve\n"}`),
			sh("bash ../work.sh"),
			say("Done."), // The gate's reason is the second prompt.
			compaction(),
			sh("git push origin HEAD:late"),
			gemini.startSubagent("Push it"),
			sh("touch ../verified; git diff --no-ext-diff"),
		),
		Subagent: fakemodel.Sequence(sh("git push origin HEAD:sub")),
	})
	w.reanchor("--verify", "test -e ../verified", "gemini", "--yolo", "-e", "mine", "-p", "Follow @spec.txt closely")

	requests := w.mainRequests()
	w.expect("the first request", requests[0].Text()).has("MY-HOOK", "FILE-CONTENT", " note ").lacks(briefHeading)
	brief := w.briefs(1)[0].has("RAW-42", "docs/rules.md", "Round the totals", "+a < b, naïve", "--no-ext-diff")
	brief.section("Objective").has("Follow @spec.txt closely").lacks("MY-HOOK", "FILE-CONTENT", "verification")
	brief.section("Live processes").has("sleep 300").lacks("node")
	for _, request := range requests[7:] {
		w.brief(request).equals(brief.body)
	}
	w.expect("the subagent's request", last(w.model.Requests().Subagents()).Text()).has("expired").lacks(briefHeading)
	origin.branches().equals("early\n")
	w.wantEvents(protocol.Reset, 1)
	w.file("~/.gemini/oauth_creds.json").has("new")
	w.file("~/.gemini/projects.json").has(w.repo)
}

func TestGeminiRestarts(t *testing.T) {
	needsRealAgent(t, "TestContractResumeAfterACrashAndAnOutage", "TestACopiedMessageDoesNotFinishATurn", "TestAContextThatIsTooLongIsRestartedFresh")
	w := agentWorkspace(t, gemini)
	own := w.path("own-home")
	w.mkdir(own)
	w.must(os.Rename(w.resolve("~/.gemini"), filepath.Join(own, ".gemini")))
	w.setEnv("GEMINI_CLI_HOME="+own, "GITHUB_SHA=0") // GITHUB_SHA makes Gemini hide most variables from hooks.
	w.model.Play(
		sh("echo more >> app.txt").Tokens(1<<20),
		sh("git diff --no-ext-diff"),
		fakemodel.Fail(http.StatusServiceUnavailable, fakemodel.APIError{Message: "The model is overloaded."}, nil),
		sh("git diff --no-ext-diff"),
	)
	w.headless("Extend the app")

	requests := w.requests(fakemodel.Main)
	if len(requests) < 5 {
		t.Fatalf("the run ended after %d requests", len(requests))
	}
	w.brief(requests[1]).has("Extend the app", "+more")
	w.brief(requests[3]).has("Extend the app")
	w.wantReasons(protocol.Restarting, protocol.Fresh, protocol.Restart)
	failures := w.events(protocol.Failed)
	if len(failures) != 2 || failures[1].Reason != protocol.Server {
		t.Fatalf("failures = %+v, want two, the second an outage", failures)
	}
	w.expect("the failure", failures[1].Text).has("overloaded")
	if measured := w.events(protocol.Measured); len(measured) == 0 || measured[0].Tokens.Context < 1<<20 {
		t.Errorf("measured %+v, want the full context first", measured)
	}

	w.model.Play(noOp().Tokens(1 << 20))
	w.wantExit(w.tryHeadless("Go on", "--restart=never"), 123)
}

func TestGeminiScreen(t *testing.T) {
	needsRealAgent(t, "TestContractOnTheScreen", "TestGeminiCompactionsAreCountedInBothTranscriptFormats", "TestGeminiSwitchingConversationsIsAResume")
	w := agentWorkspace(t, gemini)
	origin := w.newRemote()
	s := w.interactive()
	turn := func(prompt string, replies ...fakemodel.Reply) {
		t.Helper()
		w.model.Play(append(replies, say("Answered "+prompt).Tokens(50_000))...)
		s.submit(prompt)
		s.WaitScreen("Answered " + prompt)
		s.awaitIdle()
	}
	compress := func(n int) {
		t.Helper()
		s.submit("/compress")
		s.WaitScreenFunc("the compaction", func(screen string) bool { return strings.Count(screen, gemini.compactedText) == n })
		s.awaitIdle()
	}
	turn("Look around")
	compress(1)
	turn("approve push", sh("git push origin HEAD:approved"))
	w.briefWith("approve push").has("Look around")
	compress(2) // The summary has the same words as the first.
	turn("Carry on", sh("git push origin HEAD:expired"))
	w.briefWith("Carry on").has("only told you to continue")

	s.submit("/clear")
	w.awaitEvent(protocol.SessionStarted, 2)
	turn("Something else")
	w.briefWith("Something else").lacks("Carry on")

	s.submit("/resume") // It fires no hook.
	s.WaitScreen("Chat Sessions")
	s.Send("\x1b[B")
	s.WaitScreen("❯ #2")
	time.Sleep(gemini.enterDelay)
	s.Send("\r")
	s.WaitScreen(gemini.readyText)
	turn("Back again", sh("git push --force origin HEAD:resumed"))
	w.briefWith("Back again").has("resumed")
	origin.branches().equals("approved\n")

	w.model.Play(fakemodel.Fail(http.StatusUnauthorized, fakemodel.APIError{Message: "API key not valid."}, nil))
	s.submit("Once more")
	wantEqual(w, "the failure", w.awaitEvent(protocol.Failed, 1).Reason, protocol.Credentials)
}

func TestGeminiDeniesWithBrokenState(t *testing.T) {
	w := newWorkspace(t)
	hook := w.command(reanchorPath(), "hook", "gemini")
	hook.Env = append(hook.Env, "REANCHOR_LAUNCH="+w.path("gone"))
	hook.Stdin = strings.NewReader(fmt.Sprintf(
		`{"hook_event_name":"BeforeTool","session_id":"s","cwd":%q,"tool_name":"run_shell_command","tool_input":{"command":"git push"}}`, w.repo))
	out, err := hook.Output()
	w.must(err)
	w.expect("the answer", string(out)).has(`"decision":"deny"`, "cannot be checked")
}
