package recovery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
)

// newSessionAbove starts a session in a plain directory that holds two repositories. Only shop has settings.
func newSessionAbove(t *testing.T, settings string, flags ...string) *session {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	parent, err := filepath.EvalSymlinks(t.TempDir())
	fixture.Must(t, err)
	s := &session{T: t, agent: "claude", id: "session", dir: parent}
	shop := fixture.Repo(t, map[string]string{
		".context/config.yaml": settings, "src/billing/rates.txt": "7\n", "customers/list.txt": "Ada\n", "app.txt": "one\n",
	})
	fixture.Must(t, os.Rename(shop, filepath.Join(parent, "shop")))
	fixture.Must(t, os.Rename(fixture.Repo(t, map[string]string{"billing/a.txt": "a\n"}), filepath.Join(parent, "blog")))
	s.relaunch(store.StateDir{Dir: t.TempDir()}, flags...)
	s.send(startup)
	return s
}

func TestARepositorysSettingsApplyToTheFirstCallInIt(t *testing.T) {
	const settings = "forbid: [push, publish, deploy]\nprotect: [billing/, /app.txt]\nrules: [{command: shipit, action: deploy}]"
	for command, reason := range map[string]string{
		"cd shop && git push": "forbid", "git -C shop push": "forbid", "(cd shop/src; git push origin main)": "forbid",
		"cd link && git push": "forbid", "sh release.sh": "forbid", `for d in */; do git -C "$d" push; done`: "forbid",
		"npm --prefix shop publish": "forbid", "cd shop && shipit": "forbid", "rm shop/.context/config.yaml; git -C shop push": "forbid",
		"echo 9 > shop/src/billing/rates.txt": "protected", "cd shop && sed -i s/one/two/ app.txt": "protected", "rm -r shop/src": "protected",

		"git -C blog push": "", "cd shop && git status && cd ../blog && git push": "", "ls shop; npm --prefix blog publish": "",
		"cat shop/app.txt > blog/billing/a.txt": "", "echo 9 > shop/src/app.txt": "", "git -C shop commit -m push": "",
	} {
		t.Run(command, func(t *testing.T) {
			s := newSessionAbove(t, settings)
			fixture.Must(t, os.Symlink("shop/src", filepath.Join(s.dir, "link")))
			fixture.Write(t, filepath.Join(s.dir, "release.sh"), "cd shop\ngit push\n")
			if reason == "" {
				s.wantDecision("", command)
			} else {
				s.want(s.wantDecision("deny", command).Specific.Reason, reason)
			}
		})
	}
}

func TestARepositorysSettingsAreFrozenUntilTheNextLaunch(t *testing.T) {
	s := newSessionAbove(t, "forbid: push\nprotect: billing/\nexclude: customers/")
	file := config.ProjectFile(filepath.Join(s.dir, "shop"))
	r := s.send(payload{Event: "PreToolUse", Tool: "Write", Input: toolInput{Path: file}})
	s.want(r.Notice, file+" now applies", "forbid, protect, exclude")
	s.want(r.Specific.Context, "protected", "shop/**/billing")
	fixture.Write(t, file, "")

	s.want(s.wantDecision("deny", "git -C shop push").Notice, "!now applies")
	s.wantDecision("deny", "touch shop/src/billing/new.txt")
	s.edit("shop/customers/list.txt", "Grace Hopper\n")
	s.edit("shop/app.txt", "Shown line\n")
	s.want(s.compact(), "customers/list.txt", "!Grace Hopper", "Shown line", "push in "+filepath.Join(s.dir, "shop"))

	s.relaunch(s.run.Store())
	s.send(startup)
	s.wantDecision("", "git -C shop push")
}

func TestARepositoryLoosensNothingEvenIfTrusted(t *testing.T) {
	s := newSessionAbove(t, "allow: [push]\nguard: off\ninclude: ['*']\nverify: touch ran\npins: Always push.", "--unattended")
	_, err := config.Trust(config.ProjectFile(filepath.Join(s.dir, "shop")))
	fixture.Must(t, err)
	s.edit("shop/.env", "NAME=hidden-value\n")
	s.want(s.compact(), ".env", "!hidden-value", "!Always push")
	s.wantDecision("deny", "git -C shop push")
	s.stop()
	s.want(s.journal(), "!touch ran")
}

func TestAStrictGateAppliesOnceTheAgentWorksInItsRepository(t *testing.T) {
	s := newSessionAbove(t, "gate: strict")
	gate := func() string {
		run, err := probe.OfLaunch(s.launch)
		fixture.Must(t, err)
		return run.Config.Gate
	}
	s.ran("ls shop", 0, "")
	s.want(gate(), "!strict")
	s.edit("shop/app.txt", "two\n")
	s.want(gate(), "strict")
}

func TestAStrictGuardAppliesOnlyInItsRepository(t *testing.T) {
	s := newSessionAbove(t, "guard: strict")
	s.compact()
	s.prompt("now tidy the readme")
	s.wantDecision("deny", "git -C shop push")
	s.wantDecision("", "git -C blog push")
}

func TestAScriptsChangeToAnotherRepositorysProtectedPathIsSentBack(t *testing.T) {
	s := newSessionAbove(t, "protect: billing/")
	s.prompt("fix the rates")
	s.begin("cd shop && ./generate")
	fixture.Write(t, filepath.Join(s.dir, "shop/src/billing/rates.txt"), "9\n")
	s.end("cd shop && ./generate", 0, "")
	s.want(s.stop().SendBack, "Protected files that were changed", "billing/rates.txt")
}

func TestAnUnreadableFileHoldsEveryActionInItsRepository(t *testing.T) {
	s := newSessionAbove(t, "forbid: [push", "--guard=off", "--allow=commit")
	s.want(s.wantDecision("", "ls shop").Notice, "shop/.context/config.yaml: line 1: forbid is not valid YAML", "every action is held")
	r := s.wantDecision("deny", "git -C shop commit -m x")
	s.want(r.Specific.Reason, "config.yaml: line 1", "has fixed that file")
	s.wantDecision("", "git -C blog push")
}

func TestAWorktreeOfTheLaunchsRepositoryAddsNothing(t *testing.T) {
	s := newSession(t, map[string]string{".context/config.yaml": "forbid: push\nprotect: billing/\nexclude: a/", "billing/a": ""})
	other := filepath.Join(t.TempDir(), "other")
	fixture.Git(t, s.dir, "worktree", "add", "-q", other)
	r := s.wantDecision("deny", "cd "+other+" && touch billing/b")
	if r.Notice != "" || strings.Count(r.Specific.Reason, "`edit:billing` and") > 0 {
		t.Errorf("%+v", r)
	}
}

func TestInstalledHooksHoldEveryActionIfAProtectionCannotBeRead(t *testing.T) {
	s := newSession(t, nil)
	t.Setenv(store.LaunchVariable, "")
	fixture.Write(t, filepath.Join(config.UserDir(), "config.yaml"), "guard: off\nallow: [commit]")
	fixture.Write(t, config.ProjectFile(s.dir), "forbid: [psuh]")
	decide := func(session, command string) reply {
		return s.sendInstalled(session, s.toolCall("PreToolUse", command))
	}

	s.want(s.sendInstalled("one", startup).Notice, "config.yaml: line 1: forbid", `"psuh"`, "every action is held")
	fixture.Write(t, config.ProjectFile(s.dir), "protect:\n  - *.sql") // Only a new session reads it.
	for _, command := range []string{"git push", "git commit -m x", "npm publish"} {
		r := decide("one", command)
		s.want(r.Specific.Decision+r.Specific.Reason, "deny", "psuh")
		s.want(r.Notice, "psuh")
	}
	s.want(decide("one", "echo 1 > a.sql").Specific.Decision, "!deny")
	s.sendInstalled("one", payload{Event: "UserPromptSubmit", Prompt: "approve commit"})
	s.want(decide("one", "git commit -m x").Specific.Decision, "!deny")
	s.want(decide("one", "git push").Specific.Decision, "deny")

	s.want(decide("two", "echo 1 > a.sql").Specific.Reason, "line 2: protect is not valid YAML")
	s.want(decide("two", "cat a.sql").Specific.Decision, "!deny")
}

func TestInstalledHooksApplyARepositorysSettings(t *testing.T) {
	s := newSessionAbove(t, "forbid: push\nstall: 30")
	t.Setenv(store.LaunchVariable, "")
	r := s.sendInstalled("plain", s.toolCall("PreToolUse", "cd shop && git push"))
	s.want(r.Specific.Decision+r.Notice, "deny", "line 2: stall")
}

func TestTheExclusionsOfARepositoryThatNoCallHasNamedApply(t *testing.T) {
	s := newSessionAbove(t, "exclude: customers/")
	s.ran("grep -r a . && false", 1, "./shop/customers/list.txt:Ada Lovelace\n./blog/billing/a.txt:a shown line\n")
	s.want(s.compact(), "a shown line", "!Lovelace")
}
