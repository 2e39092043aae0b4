package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// installHooks runs `reanchor install`, with a link on PATH whose path needs quoting.
func installHooks(w *workspace, flags ...string) (link string) {
	w.Helper()
	link = w.path("it's a <bin>/reanchor")
	w.mkdir(filepath.Dir(link))
	_ = os.Symlink(reanchorPath(), link) // An earlier call may have made it.
	cmd := w.command(reanchorPath(), append([]string{"install", w.agent.name, "--yes"}, flags...)...)
	cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(link), "TMPDIR=/nowhere")
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%v\n%s", err, out)
	}
	return link
}

func runList(w *workspace) namedText { return w.expect("the list", w.tryReanchor("list").stdout) }

func TestInstalledHooksNeedNoHost(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.addProject()
		settings := w.userSettings()
		origin, link := w.newRemote(), installHooks(w)
		var running, approved result
		w.model.Play(
			sh(shell.Join([]string{link})+" note --print decision 'Keep cents in an integer.'"),
			addConflict(), claimDone(), // The gate sends it back.
			fixSource().Full(),
			origin.push("unapproved"),
			makeTest().Before(func() {
				running, approved = w.tryReanchor("status"), w.tryReanchor("approve", "push")
			}),
			origin.push("approved"),
			noOp().Before(func() { w.write(w.installDyingHook(link), beforePushPattern+"\n") }),
			origin.push("own-hook-killed"),
			say("Mended.").Before(func() { w.must(errors.Join(os.Remove(link), os.Symlink(reanchorPath(), link))) }),
		)
		w.mustSucceed(w.startUnwrapped(w.agent.headless(goal))())

		w.requestText(goal).has(" note --print")
		w.requestText(sendBackHeading).has(sourceFile + ":2")
		w.briefs(1)[0].has(goal, "long total", "decision: Keep cents in an integer")
		w.mustSucceed(approved)
		origin.wantPushes("approved")
		w.expect("the status", running.stdout).has("running")
		runList(w).has("ended", "verified").lacks("lost", "exit")

		// Resumed, and killed in the middle of a turn.
		w.model.Play(fakemodel.Hang())
		wait := w.startUnwrapped(w.agent.resume(w.sessionID(), "RESUMED"))
		w.awaitRequests("the resumed turn", func(fakemodel.Requests) bool {
			return strings.Contains(last(w.mainRequests()).Text(), "RESUMED")
		})
		killAll(processesIn(w.repo))
		wait()
		resumed := w.requestWith("RESUMED").Text()
		w.expect("the last brief", resumed[strings.LastIndex(resumed, briefHeading):]).has("resumed", goal, "Keep cents in an integer")
		w.eventually("the run to end", func() bool { return !strings.Contains(runList(w).body, "running") })
		runList(w).has("ended").lacks("lost")
		w.wantRuns(1)

		w.reanchor("uninstall", w.agent.name, "--yes")
		for name, text := range w.userSettings() {
			if name != w.agent.selfEditedFile {
				w.expect(name, text).equals(settings[name])
			}
		}
	})
}

// The hooks are installed in the project, and the unwrapped session shows that they run.
func TestInstalledHooksDoNothingInAWrappedLaunch(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		installHooks(w, "--project")
		w.setEnv("npm_config_fetch_retries=0") // OpenCode asks a registry for a project's plugins.
		w.model.Play(say("Hello."))
		w.mustSucceed(w.startUnwrapped(w.agent.headless("PLAIN"))())
		w.requestText("PLAIN").has(" note --print")

		w.model.Play(addConflict(), claimDone(), fixSource().Full(), say("Mended."))
		w.headless(goal)
		w.briefs(1)[0].has(goal).lacks("PLAIN", "--print")
		w.wantEvents(protocol.CommandStarted, 2)
		w.wantEvents(protocol.Briefed, 1)
		w.wantRuns(2)
	})
}

// participant is one of several sessions in a repository. Its prompt and its note contain its name.
type participant struct {
	*workspace
	name string
}

func newParticipant(w *workspace, name string) participant {
	return participant{w.otherTerminal(name), name}
}

func (p participant) args() []string { return p.agent.headless("The objective of " + p.name + ".") }

func (p participant) note() fakemodel.Reply { return note("decision 'The note of " + p.name + ".'") }

// wantIsolated checks that p got one brief, with its own objective and note, and never saw another participant's.
func (p participant) wantIsolated(all ...participant) {
	p.Helper()
	p.briefs(1)[0].has("The objective of "+p.name, "decision: The note of "+p.name)
	for _, other := range all {
		for _, request := range p.mainRequests() {
			if other.name != p.name {
				p.expect("a request of "+p.name, request.Text()).lacks("objective of "+other.name, "note of "+other.name)
			}
		}
	}
}

func TestRunsAndAPlainSessionShareNothing(t *testing.T) {
	w := agentWorkspace(t, claude)
	origin := w.newRemote()
	first, second, plain := newParticipant(w, "first"), newParticipant(w, "second"), newParticipant(w, "plain")
	all, together := []participant{first, second, plain}, make(chan struct{})
	for _, p := range all {
		installHooks(p.workspace)
		p.model.Play(p.note().Before(w.blockUntil(together)), compaction(), sh("git push origin topic:"+p.name))
	}
	waits := []func() result{
		first.start(reanchorPath(), append([]string{"--allow=push"}, first.args()...)...),
		second.start(reanchorPath(), second.args()...),
		plain.startUnwrapped(plain.args()),
	}
	for _, p := range all {
		p.awaitRequests("a start", func(rs fakemodel.Requests) bool { return len(rs.Of(fakemodel.Main)) > 0 })
	}
	close(together)
	for _, wait := range waits {
		w.mustSucceed(wait())
	}
	for _, p := range all {
		p.wantIsolated(all...)
	}
	origin.branches().equals("first\n") // Only that run was allowed to push.
}

func TestAgentStartedByAnAgentSharesNothing(t *testing.T) {
	w := agentWorkspace(t, claude)
	origin := w.newRemote()
	parent, installed := newParticipant(w, "parent"), newParticipant(w, "installed")
	bare, wrapped := newParticipant(w, "bare"), newParticipant(w, "wrapped")
	all := []participant{parent, installed, bare, wrapped}
	steps := []fakemodel.Reply{parent.note()}
	for _, child := range all[1:] {
		args := child.args()
		if child.name != bare.name {
			installHooks(child.workspace)
		}
		if child.name == wrapped.name {
			args = append([]string{reanchorPath()}, args...)
		}
		// The child inherits the rest of the environment, including the parent's launch.
		script := w.path(child.name + ".sh")
		w.write(script, shell.Join(slices.Concat([]string{"env"}, child.env, args))+" </dev/null >/dev/null")
		steps = append(steps, sh("sh "+script))
		child.model.Play(child.note(), compaction(), sh("git push origin topic:"+child.name))
	}
	installHooks(parent.workspace)
	parent.write("~/.gitconfig", w.read("~/.gitconfig"))
	parent.model.Play(append(steps, sh("git commit --allow-empty -m Unheld"), compaction())...)
	parent.reanchor(append([]string{"--allow=push"}, parent.args()...)...)

	for _, p := range []participant{parent, installed, wrapped} {
		p.wantIsolated(all...)
	}
	w.expect("the bare agent's request", bare.model.Requests().AfterCompaction()[0].Text()).lacks(briefHeading, "of parent")
	w.expect("the log", w.git("log", "--format=%s")).has("Unheld") // No child's reset was the parent's.
	origin.branches().equals("bare\n")                             // Only that agent has no guard.
}
