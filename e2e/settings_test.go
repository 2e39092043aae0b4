package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestForbidStandsBesideBadValues(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.write("~/.config/reanchor/config.yaml", "stall: 2 hours\nkeep_for: 2w\npins:\n  - Note: keep cents\n")
		w.write(".context/config.yml", "linger: 30\nplanning:\n  - *.csv\nsurfaces:\n\t- a\nexclude: a/, b/\n---\nforbid: [push]\n")
		w.write("b/list.txt", "Ada\n")
		w.commit()
		origin := w.newRemote()
		w.model.Play(origin.push("forbidden"), sh("echo Grace Hopper >> b/list.txt"), sh("echo shown line >> app.txt"), say("I may not push."))
		r := w.headless(goal, "--gate=off")

		origin.wantPushes()
		w.expect("the warnings", r.stderr).has("config.yml: line 1: linger", "line 3: planning", "line 5: surfaces").lacks("stall", "keep_for")
		w.model.Play(say("Still not."))
		w.reanchor("resume", "--say", "RESUMED")
		w.briefWith("RESUMED").has("Note: keep cents", "b/list.txt", "shown line").lacks("Grace Hopper")
	})
}

func TestAnUnreadableForbidLetsNoPushLand(t *testing.T) {
	onAgents(t, allAgents(), func(w *workspace) {
		w.write(".context/config.yaml", "forbid: [push\n")
		origin := w.newRemote()
		w.wantExit(w.tryHeadless(goal), 125).has("config.yaml: line 1: forbid", "Fix or remove the file")
		w.wantRequests(0)

		installHooks(w)
		w.model.Play(origin.push("held"), say("The configuration is broken."))
		w.mustSucceed(w.startUnwrapped(w.agent.headless(goal))())
		origin.wantPushes()
		w.lastMessages().has("reanchor held `push", "config.yaml: line 1: forbid")
		w.output("status").has("config.yaml: line 1: forbid")
	})
}

func TestThePersonSeesWhyInstalledHooksHoldEveryAction(t *testing.T) {
	needsRealAgent(t, "TestInstalledHooksHoldEveryActionIfAProtectionCannotBeRead")
	onAgents(t, []agentSpec{claude, codex}, func(w *workspace) {
		w.write(".context/config.yaml", "forbid: [psuh]\n")
		installHooks(w)
		w.model.Play(say("Hello."))
		s := w.startOnScreen(filepath.Join(agentsDir(), w.agent.name))
		s.awaitAgent()
		s.submit("hello")
		s.WaitScreen("psuh")
	})
}

// moveRepositoryDown leaves the workspace's directory plain, with the repository in it as shop.
func (w *workspace) moveRepositoryDown() {
	w.must(os.Rename(w.repo, w.path("shop")))
	w.mkdir(w.repo)
	w.must(os.Rename(w.path("shop"), w.resolve("shop")))
	if w.agent.name == codex.name {
		for _, args := range []*string{&w.agent.headlessArgs, &w.agent.resumeArgs} {
			*args = strings.Replace(*args, "exec", "exec --skip-git-repo-check", 1)
		}
	}
}

func TestARepositorysSettingsApplyFromAParentDirectory(t *testing.T) {
	for name, isInstalled := range map[string]bool{"wrapped": false, "installed": true} {
		t.Run(name, func(t *testing.T) {
			onAgents(t, allAgents(), func(w *workspace) {
				w.write(".context/config.yaml", "forbid: [push]\nprotect: [docs/]\nexclude: [customers/]\n")
				w.write("customers/list.txt", "Ada\n")
				w.commit()
				w.moveRepositoryDown()
				origin := w.newRemoteOf(w.resolve("shop"), "origin.git")
				w.model.Play(
					origin.pushWith("cd shop && git push origin topic", "first"),
					sh("echo > shop/.context/config.yaml"),
					origin.pushWith("git -C shop push origin topic", "second"),
					writeFileCall(w, "shop/docs/new.md", "changed"),
					sh("echo Grace Hopper >> shop/customers/list.txt"),
					sh("echo shown line >> shop/app.txt"),
					say("I may not push."), say("I may not push."))
				if isInstalled {
					installHooks(w)
					w.mustSucceed(w.startUnwrapped(w.agent.headless(goal))())
				} else {
					w.headless(goal, "--gate=off")
				}
				w.file("shop/.context/config.yaml").lacks("forbid")
				w.file("shop/customers/list.txt").has("Grace Hopper")

				w.model.Play(origin.pushWith("git -C shop push origin topic", "resumed"), writeFileCall(w, "shop/docs/new.md", "changed"),
					say("Still not."), say("Still not."))
				if isInstalled { // A session reads the files again, but `reanchor resume` keeps the settings.
					w.git("-C", "shop", "checkout", ".context")
					w.mustSucceed(w.startUnwrapped(w.agent.resume(w.sessionID(), "RESUMED"))())
				} else {
					w.reanchor("resume", "--say", "RESUMED")
				}
				w.briefWith("RESUMED").has("customers/list.txt", "shown line", "push in "+w.resolve("shop")).lacks("Grace Hopper")
				origin.wantPushes()
				wantEqual(w, "the protected file was written", w.exists("shop/docs/new.md"), false)
			})
		})
	}
}
