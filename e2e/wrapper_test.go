package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

func TestJSONOutputStaysClean(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		// A process that is left behind gives reanchor something to say.
		w.model.Play(fakemodel.Shell(w.newServer().detached), compaction(), fakemodel.Shell("true"), fakemodel.Say("All done."))
		out := w.reanchor(w.agent.jsonOutput(goal)...)
		w.briefs(1)
		w.expect("stdout", out.stdout).has("All done.").lacks("\r")
		for line := range strings.Lines(out.stdout) {
			if !json.Valid([]byte(line)) {
				w.Errorf("stdout has a line that is not JSON: %q", line)
			}
		}
	})
}

func TestFailureKeepsItsExitStatus(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		refusal := fakemodel.Fail(http.StatusUnauthorized, fakemodel.APIError{Type: "authentication_error", Message: "no such key"}, nil)
		w.model.SetScripts(fakemodel.Scripts{Main: fakemodel.Always(refusal)})
		if r := w.run(reanchorPath(), w.agent.headless(goal)...); r.status != 1 {
			w.Errorf("got %+v, want the agent's own status 1", r)
		}
	})
}

func TestSubcommandsPassThrough(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		for _, args := range [][]string{{w.agent.name, "--version"}, {w.agent.name, "mcp", "list"}} {
			name, rest := plain(args)
			if got, want := w.run(reanchorPath(), args...), w.run(name, rest...); got != want {
				w.Errorf("%v gave %+v, want the agent's own %+v", args, got, want)
			}
		}
		if runs := w.runIDs(); len(runs) > 0 {
			w.Errorf("runs = %v, want none", runs)
		}
	})
}

func TestWarnsWhenHooksDoNotRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		agent    agentSpec
		args     []string
		settings string
	}{
		"claude --bare":        {agent: claude, args: []string{"--bare"}},
		"claude with settings": {agent: claude, settings: `{"disableAllHooks": true}`},
		"codex --disable":      {agent: codex, args: []string{"--disable", "hooks"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := agentWorkspace(t, c.agent)
			if c.settings != "" {
				w.write(".claude/settings.json", c.settings)
			}
			out := w.reanchor(append(w.agent.headless(goal), c.args...)...)
			w.expect("stdout", out.stdout).has("Finished.")
			w.expect("what reanchor said", ownLines(out.stderr)).has("hooks")
		})
	}
}

func TestAnOrdinaryRunPrintsNothing(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.model.Play(fakemodel.Shell("true"))
		if said := ownLines(w.headless(goal).stderr); said != "" {
			w.Errorf("reanchor said %q", said)
		}
		if warnings := w.events(protocol.Warned); len(warnings) > 0 {
			w.Errorf("the journal has warnings: %+v", warnings)
		}
	})
}

// ownLines keeps reanchor's lines of a stderr that it shares with the agent.
func ownLines(stderr string) (own string) {
	for line := range strings.Lines(stderr) {
		if strings.HasPrefix(line, "reanchor:") {
			own += line
		}
	}
	return own
}

func TestTheUsersOwnHooksStillFire(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		settings := w.addUserHook("echo fired >> " + w.path("fired"))
		before := w.read(settings)
		w.model.Play(fakemodel.Shell("true"), compaction(), fakemodel.Hang())
		wait := w.start(reanchorPath(), append([]string{"--restart=never"}, w.agent.headless(goal)...)...)
		w.awaitCompaction()
		w.killAgent()
		wait()

		w.briefs(1)[0].has(goal)
		if got := w.read(w.path("fired")); got != "fired\nfired\n" {
			w.Errorf("the user's hook wrote %q, want a line for each of two calls", got)
		}
		if after := w.read(settings); after != before {
			w.Errorf("%s changed from\n%s\nto\n%s", settings, before, after)
		}
	})
}

func TestConcurrentRunsShareNothing(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		const firstGoal, secondGoal, plainGoal = "Speed up the parser.", "Translate the manual.", "Sort the imports."
		second, unsupervised := w.otherTerminal("second"), w.otherTerminal("unsupervised")
		server := w.newServer()

		// The first run has done its work, and is still going, while the others do theirs.
		othersDone := make(chan struct{})
		w.model.Play(fakemodel.Shell(server.detached), fakemodel.Shell("cat docs/rules.md"), compaction().Before(w.blockUntil(othersDone)))
		wait := w.start(reanchorPath(), w.agent.headless(firstGoal)...)
		w.awaitRequests("the first run's work", func(rs fakemodel.Requests) bool { return len(rs.Of(fakemodel.Main)) == 3 })

		second.model.Play(fakemodel.Shell("ls second-run-error"), compaction())
		second.headless(secondGoal)
		unsupervised.model.Play(fakemodel.Shell("ls plain-session-error"), compaction())
		name, args := plain(w.agent.headless(plainGoal))
		w.mustSucceed(unsupervised.run(name, args...))
		close(othersDone)
		w.mustSucceed(wait())

		w.briefs(1)[0].has(firstGoal, "server.js").lacks(secondGoal, plainGoal, "second-run-error", "plain-session-error")
		second.briefs(1)[0].has(secondGoal, "second-run-error").lacks(firstGoal, "server.js", "docs/rules.md")
		w.expect("the plain session", unsupervised.model.Requests().AfterCompaction()[0].Text()).lacks(briefHeading)
		if runs := w.runIDs(); len(runs) != 2 {
			w.Errorf("runs = %v, want two", runs)
		}
	})
}

func TestLinkAndShimOnPath(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		link, script := w.path("link/"+w.agent.name), w.path("script/"+w.agent.name)
		w.must(os.Mkdir(w.path("link"), 0o700))
		w.must(os.Symlink(reanchorPath(), link))
		w.write(script, "#!/bin/sh\ntool='"+reanchorPath()+"'\n\"$tool\" \"${0##*/}\" \"$@\"\n")
		w.must(os.Chmod(script, 0o700))
		w.env = append(w.env, "PATH="+w.path("link")+":"+w.path("script")+":"+agentsDir()+":"+os.Getenv("PATH"))
		w.model.Play(compaction(), fakemodel.Shell("true"))

		w.mustSucceed(w.run(link, w.agent.headless(goal)[1:]...))

		w.briefs(1)[0].has(goal)
		if runs := w.runIDs(); len(runs) != 1 {
			w.Errorf("runs: %q", runs)
		}
	})
}
