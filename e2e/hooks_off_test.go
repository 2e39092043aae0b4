package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"reanchor/internal/setup/fakemodel"
	"reanchor/protocol"
)

const (
	faultStatus  = 125
	withoutHooks = "runs without reanchor's hooks, so it has no brief after a reset, no approval guard and no completion gate"
)

// withSystemFile returns the start of a command line that sees an administrator's file, such as codex/requirements.toml, in /etc.
func (w *workspace) withSystemFile(name, text string) []string {
	w.write("../etc/"+name, text)
	mount := []string{"-rm", "sh", "-c", `mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"`, w.path("etc")}
	w.requireNamespace(append(mount, "true")...)
	return append([]string{"unshare"}, mount...)
}

func TestSettingsThatTurnHooksOffAreReadAtLaunch(t *testing.T) {
	t.Parallel()
	inFile := func(name, text string) func(*workspace) []string {
		return func(w *workspace) []string { w.write(name, text); return nil }
	}
	inSystemFile := func(name, text string) func(*workspace) []string {
		return func(w *workspace) []string { return w.withSystemFile(name, text) }
	}
	for setting, c := range map[string]struct {
		agent agentSpec
		set   func(*workspace) (commandStart []string)
	}{
		"disableAllHooks":          {claude, inFile(".claude/settings.json", `{"disableAllHooks": true}`)},
		"allowManagedHooksOnly":    {claude, inSystemFile("claude-code/managed-settings.json", `{"allowManagedHooksOnly": true}`)},
		"disableSideloadFlags":     {claude, inSystemFile("claude-code/managed-settings.d/10-policy.json", `{"disableSideloadFlags": true}`)},
		"CLAUDE_CODE_SIMPLE":       {claude, func(*workspace) []string { return []string{"env", "CLAUDE_CODE_SIMPLE=1"} }},
		"features.hooks":           {codex, inFile(".codex/config.toml", "[features]\nhooks = false\n")},
		"allow_managed_hooks_only": {codex, inSystemFile("codex/requirements.toml", "allow_managed_hooks_only = true\n")},
		"hooksConfig.enabled":      {gemini, inFile(".gemini/settings.json", `{"hooksConfig": {"enabled": false}}`)},
		"OPENCODE_PURE":            {opencode, func(*workspace) []string { return []string{"env", "OPENCODE_PURE=1"} }},
	} {
		t.Run(setting, func(t *testing.T) {
			w := agentWorkspace(t, c.agent)
			start, origin := c.set(w), w.newRemote()
			notifyFlag, notified := w.notifications()
			launch := func(flags ...string) result {
				command := slices.Concat(start, []string{reanchorPath(), notifyFlag}, flags, w.agent.headless(goal))
				return w.run(command[0], command[1:]...)
			}
			w.model.Play(origin.push("unguarded"), say("Pushed."))
			for _, flags := range [][]string{{"--forbid=push"}, {"--protect=docs/", "-d"}} {
				w.wantExit(launch(flags...), faultStatus).has("was not started", setting, "no brief, approval guard or completion gate")
			}
			w.wantRequests(0)
			notified().has(`"event":"hooks_off"`, `"exit":125`, setting)

			w.write("../notified", "")
			w.wantExit(launch("--verify=false"), 123).has(withoutHooks, setting)
			origin.wantPushes("unguarded")
			notified().has(`"event":"hooks_off"`, withoutHooks)
			w.output("status").has(withoutHooks, setting)
		})
	}
}

// hideHooks puts a wrapper on PATH that turns the agent's hooks off, in a way that no setting shows.
func (w *workspace) hideHooks() {
	start := map[string]string{
		claude.name:   `CLAUDE_CODE_SAFE_MODE=1 exec "$real" "$@"`,
		codex.name:    `case "$*" in *app-server) exec "$real" "$@" ;; esac; exec "$real" --disable hooks "$@"`,
		gemini.name:   `GEMINI_CLI_HOME=$HOME exec "$real" "$@"`,
		opencode.name: `OPENCODE_PURE=1 exec "$real" "$@"`,
	}
	w.writeScript("../wrapped/"+w.agent.name, "#!/bin/sh\nreal="+filepath.Join(agentsDir(), w.agent.name)+"\n"+start[w.agent.name]+"\n")
	w.prependPath(w.path("wrapped"), agentsDir())
}

func TestRestrictedRunIsStoppedWhenItWorksWithoutHooks(t *testing.T) {
	needsRealAgent(t, "TestSilentHooks")
	onAgents(t, allAgents(), func(w *workspace) {
		w.hideHooks()
		w.model.Play(noOp(), fakemodel.Hang())
		w.wantExit(w.tryHeadless(goal, "--forbid=push"), faultStatus).has("the run was stopped", withoutHooks, "reanchor doctor")
		w.output("status").has(withoutHooks)
	})
}

func TestDoctorReadsThePersonsSettingsAndShell(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.write(".claude/settings.json", `{"disableAllHooks": true}`)
		w.write(".codex/config.toml", "features.hooks = false\n")
		command := []string{reanchorPath(), "doctor", w.agent.name}
		if w.agent.name == codex.name {
			command = append(w.useAccountShell("bash"), command...)
		}
		w.useNoisyShell("Welcome back!")
		before := w.mustRun("ls", "-AR", w.home, w.repo).stdout
		checked := w.run(command[0], command[1:]...)

		w.wantStatus(checked.status, 1)
		report := w.expect("the report", checked.stdout).has("FAILED   settings", "no brief, approval guard or completion gate", "turns hooks off", "1 check failed")
		if w.agent.name == codex.name {
			report.has("warning  shell", "| Welcome back!")
		}
		w.expect("the person's files", w.mustRun("ls", "-AR", w.home, w.repo).stdout).equals(before)
	})
}

func TestWrapperAroundAnAgentIsWarnedOf(t *testing.T) {
	w := agentWorkspace(t, claude)
	w.writeScript("../bin/devcontainer", "#!/bin/sh\nshift\nexec \"$@\"\n")
	w.prependPath(w.path("bin"), agentsDir())
	w.model.Play(say("Hello."))
	ran := w.tryReanchor(append([]string{"run", "--", "devcontainer", "exec"}, claude.headless(goal)...)...)
	w.wantExit(ran, 0).has("devcontainer "+withoutHooks, "Put `reanchor` and its flags directly before")
	w.wantRequests(1)
}

func TestScreenThatWorksWithoutHooksIsWarnedOfAtOnce(t *testing.T) {
	needsRealAgent(t, "TestSilentHooks")
	onClaudeAndCodex(t, func(w *workspace) {
		w.hideHooks()
		w.model.Play(say("Hello."))
		notifyFlag, notified := w.notifications()
		s := w.interactive(notifyFlag)
		s.submit(goal)
		w.awaitInFile("../notified", "hooks_off")
		notified().has("runs without reanchor's hooks", "no approval guard and no completion gate")
		w.output("status").has("running", "runs without reanchor's hooks")
	})
}

func TestHooksThatAreTurnedOffInMidSessionAreNoticed(t *testing.T) {
	needsRealAgent(t, "TestSettingThatChangesInMidSessionStopsARestrictedRun")
	w := agentWorkspace(t, claude)
	w.model.Play(say("Hello."))
	s := w.interactive("--forbid=push")
	s.turn(goal)
	w.write(".claude/settings.local.json", `{"disableAllHooks": true}`)

	w.wantStatus(s.Wait(), faultStatus)
	w.expect("the exit message", s.Output()).has("the run was stopped", "disableAllHooks")
}

// The agent's hook is replaced by one that does nothing, which no setting shows.
func TestCommandThatNoHookToldOfIsNoticed(t *testing.T) {
	needsRealAgent(t, "TestSilentHooks")
	onClaudeAndCodex(t, func(w *workspace) {
		hook := w.keptBinary()
		silenced := w.path("silenced")
		w.writeScript("../hook", "#!/bin/sh\n[ -e "+silenced+" ] && exec cat >/dev/null\nexec "+reanchorPath()+` "$@"`+"\n")
		w.model.Play(noOp().Before(func() { w.must(os.Rename(w.path("hook"), hook)) }),
			sh("exit 3").Before(func() { w.write(silenced, "") }), fakemodel.Hang())
		w.wantExit(w.tryHeadless(goal, "--forbid=push"), faultStatus).has("the run was stopped", "but no hook ran")
	})
}

func TestCodexReviewIsGuarded(t *testing.T) {
	needsRealAgent(t, "TestAChildAgentIsNoPartOfItsParentsRun")
	w := agentWorkspace(t, codex)
	origin := w.newRemote()
	w.write("app.txt", "changed\n")
	w.model.SetScripts(fakemodel.Scripts{Subagent: fakemodel.Sequence(sh("git diff"), origin.push("forbidden"), say("No findings."))})
	w.wantExit(w.tryReanchor("--forbid=push", "codex", "review", "--uncommitted"), 0).lacks("without reanchor's hooks")

	origin.wantPushes()
	w.wantEvents(protocol.Held, 1)
}
