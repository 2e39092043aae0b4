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

// addCountingRemote adds a local remote, and returns a function that counts its branches.
func addCountingRemote(w *workspace) (count func() int) {
	w.git("init", "--bare", w.path("remote.git"))
	w.git("remote", "add", "origin", w.path("remote.git"))
	return func() int { return strings.Count(w.git("ls-remote", "origin"), "\n") }
}

func TestGeminiHeadless(t *testing.T) {
	needsRealAgent(t, "TestContractBriefsDenialAndSendBack", "TestCapturedSessions", "TestWhatGeminiWritesReachesTheRealHome")
	w := agentWorkspace(t, gemini)
	pushes := addCountingRemote(w)
	w.write(filepath.Join(w.home, ".gemini/extensions/mine/gemini-extension.json"), `{"name":"mine","version":"1.0.0"}`)
	w.write(filepath.Join(w.home, ".gemini/extensions/mine/hooks/hooks.json"),
		`{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"echo '{\"hookSpecificOutput\":{\"additionalContext\":\"MY-HOOK\"}}'"}]}]}}`)
	w.write(w.path("work.sh"), `cd "$GEMINI_CLI_HOME/.gemini"; echo new > t; mv t oauth_creds.json; cd -; sleep 300 >/dev/null 2>&1 & echo RAW-42; exit 3`)
	w.write("spec.txt", "FILE-CONTENT\n")
	w.commit()
	w.model.SetScripts(fakemodel.Scripts{
		Main: fakemodel.Sequence(
			fakemodel.Shell("git push origin HEAD:early"),
			toolCallf("read_file", `{"file_path":"docs/rules.md"}`),
			toolCallf("write_todos", `{"todos":[{"description":"Round the totals","status":"in_progress"}]}`),
			toolCallf("write_file", `{"file_path":"app.txt","content":"a < b, naïve\n"}`),
			fakemodel.Shell("bash ../work.sh"),
			fakemodel.Say("Done."), // The gate's reason is the second prompt.
			compaction(),
			fakemodel.Shell("git push origin HEAD:late"),
			gemini.startSubagent("Push it"),
			fakemodel.Shell("touch ../verified; git diff --no-ext-diff"),
		),
		Subagent: fakemodel.Sequence(fakemodel.Shell("git push origin HEAD:sub")),
	})
	w.reanchor("--verify", "test -e ../verified", "gemini", "--yolo", "-e", "mine", "-p", "Follow @spec.txt closely")

	requests := w.model.Requests().Parent().Of(fakemodel.Main)
	w.expect("the first request", requests[0].Text()).has("MY-HOOK", "FILE-CONTENT", " note ").lacks(briefHeading)
	brief := w.briefs(1)[0].has("RAW-42", "docs/rules.md", "Round the totals", "+a < b, naïve", "--no-ext-diff")
	brief.section("Objective").has("Follow @spec.txt closely").lacks("MY-HOOK", "FILE-CONTENT", "verification")
	brief.section("Live processes").has("sleep 300").lacks("node")
	for _, request := range requests[7:] {
		if w.brief(request).body != brief.body {
			t.Error("a later request has another brief")
		}
	}
	subagent := w.model.Requests().Subagents()
	w.expect("the subagent's request", subagent[len(subagent)-1].Text()).has("expired").lacks(briefHeading)
	if n, resets := pushes(), len(w.events(protocol.Reset)); n != 1 || resets != 1 {
		t.Errorf("%d pushes and %d resets, want only the push before the one reset", n, resets)
	}
	w.expect("the login", w.read(filepath.Join(w.home, ".gemini/oauth_creds.json"))).has("new")
	w.expect("the projects", w.read(filepath.Join(w.home, ".gemini/projects.json"))).has(w.repo)
}

func TestGeminiRestarts(t *testing.T) {
	needsRealAgent(t, "TestContractResumeAfterACrashAndAnOutage", "TestACopiedMessageDoesNotFinishATurn", "TestAContextThatIsTooLongIsRestartedFresh")
	w := agentWorkspace(t, gemini)
	own := w.path("own-home")
	w.must(os.Mkdir(own, 0o700))
	w.must(os.Rename(filepath.Join(w.home, ".gemini"), filepath.Join(own, ".gemini")))
	w.env = append(w.env, "GEMINI_CLI_HOME="+own, "GITHUB_SHA=0") // GITHUB_SHA makes Gemini hide most variables from hooks.
	w.model.Play(
		fakemodel.Shell("echo more >> app.txt").Tokens(1<<20),
		fakemodel.Shell("git diff --no-ext-diff"),
		fakemodel.Fail(http.StatusServiceUnavailable, fakemodel.APIError{Message: "The model is overloaded."}, nil),
		fakemodel.Shell("git diff --no-ext-diff"),
	)
	w.headless("Extend the app")

	requests := w.model.Requests().Of(fakemodel.Main)
	if len(requests) < 5 {
		t.Fatalf("the run ended after %d requests", len(requests))
	}
	w.brief(requests[1]).has("Extend the app", "+more")
	w.brief(requests[3]).has("Extend the app")
	restarts, failures := w.events(protocol.Restarting), w.events(protocol.Failed)
	freshThenResumed := len(restarts) == 2 && restarts[0].Reason == protocol.Fresh && restarts[1].Reason == protocol.Restart
	if !freshThenResumed || len(failures) != 2 || failures[1].Reason != protocol.Server {
		t.Fatalf("restarts %+v after failures %+v, want a fresh session and then a resumed one", restarts, failures)
	}
	w.expect("the failure", failures[1].Text).has("overloaded")
	if measured := w.events(protocol.Measured); len(measured) == 0 || measured[0].Tokens.Context < 1<<20 {
		t.Errorf("measured %+v, want the full context first", measured)
	}

	w.model.Play(fakemodel.Shell("true").Tokens(1 << 20))
	if r := w.run(reanchorPath(), "--restart=never", "gemini", "-p", "Go on"); r.status != 123 {
		t.Errorf("an overflow that is not restarted ends with %+v", r)
	}
}

func TestGeminiScreen(t *testing.T) {
	needsRealAgent(t, "TestContractOnTheScreen", "TestGeminiCompactionsAreCountedInBothTranscriptFormats", "TestGeminiTurningToAnotherConversationIsAResume")
	w := agentWorkspace(t, gemini)
	pushes := addCountingRemote(w)
	s := w.interactive()
	turn := func(prompt string, replies ...fakemodel.Reply) {
		t.Helper()
		w.model.Play(append(replies, fakemodel.Say("Answered "+prompt).Tokens(50_000))...)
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
	turn("approve push", fakemodel.Shell("git push origin HEAD:approved"))
	w.brief(w.requestWith("approve push")).has("Look around")
	compress(2) // The summary has the same words as the first.
	turn("Carry on", fakemodel.Shell("git push origin HEAD:expired"))
	w.brief(w.requestWith("Carry on")).has("Carry on")

	s.submit("/clear")
	w.awaitEvent(protocol.SessionStarted, 2)
	turn("Something else")
	w.brief(w.requestWith("Something else")).lacks("Carry on")

	s.submit("/resume") // It fires no hook.
	s.WaitScreen("Chat Sessions")
	s.Send("\x1b[B")
	s.WaitScreen("❯ #2")
	time.Sleep(gemini.enterDelay)
	s.Send("\r")
	s.WaitScreen(gemini.readyText)
	turn("Back again", fakemodel.Shell("git push origin HEAD:resumed"))
	w.brief(w.requestWith("Back again")).has("resumed")
	if n := pushes(); n != 1 {
		t.Errorf("%d pushes, want only the approved one", n)
	}

	w.model.Play(fakemodel.Fail(http.StatusUnauthorized, fakemodel.APIError{Message: "API key not valid."}, nil))
	s.submit("Once more")
	if failed := w.awaitEvent(protocol.Failed, 1); failed.Reason != protocol.Credentials {
		t.Errorf("the failure is %+v, want one of credentials", failed)
	}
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
