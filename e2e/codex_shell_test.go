package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/protocol"
)

// useNoisyShell makes the account's shell, which is bash or zsh, print a line whenever it starts.
func (w *workspace) useNoisyShell(line string) {
	startup := "export FROM_STARTUP=yes\necho '" + line + "'\n"
	w.write("~/.zshenv", startup)
	w.write("~/.bashenv", startup)
	w.setEnv("BASH_ENV=" + w.resolve("~/.bashenv"))
}

// useAccountShell returns the start of a command line that runs with another shell as the account's.
func (w *workspace) useAccountShell(name string) []string {
	shell := w.requireTool(name)
	w.requireNamespace("-rm", "true")
	w.write("../passwd", fmt.Sprintf("root:x:0:0:root:%s:%s\n", w.home, shell))
	return []string{"unshare", "-rm", "sh", "-c", `mount --bind "$0" /etc/passwd && exec "$@"`, w.path("passwd")}
}

func TestCodexAnswersSurviveAShellThatPrints(t *testing.T) {
	needsRealAgent(t, "TestReplySurvivesWhatTheShellPrints", "TestStartupFilesAreSkippedOnlyForOurHooks")
	t.Parallel()
	for _, c := range []struct {
		shell, line string
		installed   bool
	}{
		{"bash", "Welcome back!", false}, {"zsh", "[oh-my-zsh] It is time to update.", false},
		{"zsh", "Welcome back!", true}, {"bash", "[conda] base is active", true},
	} {
		t.Run(fmt.Sprint(c.shell, " installed ", c.installed), func(t *testing.T) {
			w := agentWorkspace(t, codex)
			w.addProject()
			origin, command := w.newRemote(), append(w.useAccountShell(c.shell), reanchorPath())
			if c.installed {
				installHooks(w)
				command = command[:len(command)-1]
			}
			w.useNoisyShell(c.line)
			w.model.Play(sh("echo startup=$FROM_STARTUP"), addConflict(), claimDone(), fixSource().Full(),
				sh("echo total=$((7*13))"), origin.push("unapproved"), say("Mended."))
			ran := w.mustRun(command[0], slices.Concat(command[1:], codex.headless(goal))...)

			origin.wantPushes()
			w.requestText("startup=yes")
			w.requestText(sendBackHeading).has(sourceFile + ":2")
			all := w.expect("the last request", last(w.mainRequests()).Text())
			all.has(heldNotice, "total=91", briefHeading).lacks("hookSpecificOutput", "check of this call was interrupted")
			w.wantEvents(protocol.Briefed, 1)
			if !c.installed {
				w.briefs(1)[0].has(goal).lacks(c.line)
				w.expect("Codex's output", ran.stderr).lacks("Failed")
			}
		})
	}
}

// refuseConfigFlag puts a Codex on PATH that no longer has -c.
func (w *workspace) refuseConfigFlag() {
	w.writeScript("../newer/codex", `#!/bin/sh
for arg; do case $arg in -c | --config) echo "error: unexpected argument '$arg' found" >&2; exit 2 ;; esac; done
exec `+filepath.Join(agentsDir(), codex.name)+` "$@"`+"\n")
	w.prependPath(w.path("newer"), agentsDir())
}

func (w *workspace) wantNoCodexProfileLeft() {
	entries, err := os.ReadDir(w.resolve("~/.codex"))
	w.must(err)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "reanchor") {
			w.Errorf("%s was left in Codex's home", entry.Name())
		}
	}
}

func TestCodexGetsOurHooksAsAProfileWhenItRefusesFlags(t *testing.T) {
	needsRealAgent(t, "TestHooksGoInAProfileWhenFlagsAreRefused")
	t.Parallel()
	t.Run("headless, beside the person's profile, through a restart", func(t *testing.T) {
		w := agentWorkspace(t, codex)
		w.refuseConfigFlag()
		w.write("~/.codex/work.config.toml", "developer_instructions = \"From the work profile.\"\n[features]\nplugins = false\n")
		origin, before := w.newRemote(), w.read("~/.codex/config.toml")
		w.model.Play(compaction(), w.killAgentOnRequest(), origin.push("forbidden"), say("Done."))
		w.reanchor("--forbid=push", "codex", "exec", "-p", "work", goal)

		origin.wantPushes()
		w.requestText(restartPrompt).has("From the work profile.", briefHeading)
		w.file("~/.codex/config.toml").equals(before)
		w.wantNoCodexProfileLeft()
	})
	t.Run("on the screen", func(t *testing.T) {
		w := agentWorkspace(t, codex)
		w.refuseConfigFlag()
		origin := w.newRemote()
		w.model.Play(compaction(), origin.push("forbidden"), say("Done."))
		s := w.interactive("--forbid=push")
		s.turn(goal)

		origin.wantPushes()
		w.briefs(1)[0].has(goal)
	})
}

func TestCodexHookThatWasSwitchedOffIsOnAtTheNextLaunch(t *testing.T) {
	needsRealAgent(t, "TestAddHooksMergesTheUsersHooks")
	w := agentWorkspace(t, codex)
	origin := w.newRemote()
	appendTo(t, w.resolve("~/.codex/config.toml"), "[hooks.state.'/<session-flags>/config.toml:pre_tool_use:0:0']\nenabled = false\n")
	w.model.Play(origin.push("forbidden"), say("The push is denied."))
	w.headless(goal, "--forbid=push")

	origin.wantPushes()
	w.requestText(forbiddenNotice)
}
