package gemini

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

// launcher adds the hooks repeatedly without Close, as happens when every launch is killed.
type launcher struct {
	*testing.T
	setup agent.Setup
	real  string
}

func newLauncher(t *testing.T) launcher {
	home := t.TempDir()
	setup := agent.Setup{Env: []string{"HOME=" + home}, Dir: t.TempDir(), Cache: t.TempDir(), Hook: []string{"reanchor", "hook", "gemini"}}
	return launcher{t, setup, filepath.Join(home, ".gemini")}
}

// addHooks returns the .gemini directory that the agent would see.
func (l launcher) addHooks() string {
	l.Helper()
	hooked, err := Adapter{}.AddHooks(l.Context(), l.setup)
	fixture.Must(l.T, err)
	return filepath.Join(agent.Getenv(hooked.Env, homeVariable), ".gemini")
}

func (l launcher) wantContent(path, want string) {
	l.Helper()
	if got, _ := os.ReadFile(path); string(got) != want {
		l.Errorf("%s: got %q, want %q", path, got, want)
	}
}

// replace puts a file of the given age at path, even over a link.
func (l launcher) replace(path, content string, age time.Duration) {
	l.Helper()
	fixture.Write(l.T, path+".new", content)
	fixture.Must(l.T, os.Chtimes(path+".new", time.Time{}, time.Now().Add(-age)))
	fixture.Must(l.T, os.Rename(path+".new", path))
}

func TestWrittenFilesMoveToTheRealHome(t *testing.T) {
	l := newLauncher(t)
	dotfile := filepath.Join(t.TempDir(), "settings.json")
	l.replace(dotfile, "{}", time.Hour)
	l.replace(filepath.Join(l.real, "state.json"), "first", time.Hour)
	fixture.Must(t, os.Symlink(dotfile, filepath.Join(l.real, "settings.json")))
	overlaid := l.addHooks()

	fixture.Write(t, filepath.Join(overlaid, "oauth_creds.json"), "login")
	l.wantContent(filepath.Join(l.real, "oauth_creds.json"), "login")

	l.replace(filepath.Join(overlaid, "oauth_creds.json"), "refreshed", -time.Minute)
	l.replace(filepath.Join(overlaid, "settings.json"), "{ }", 0)
	l.replace(filepath.Join(overlaid, "state.json"), "older", time.Minute)
	l.replace(filepath.Join(l.real, "state.json"), "newer", 0)
	fixture.Write(t, filepath.Join(overlaid, "policies/a.toml"), "a")
	fixture.Write(t, filepath.Join(l.real, "policies/b.toml"), "b")
	fixture.Write(t, filepath.Join(overlaid, "extensions/new/file"), "new")
	l.addHooks()

	for name, want := range map[string]string{
		"oauth_creds.json": "refreshed", "state.json": "newer", "policies/a.toml": "a", "policies/b.toml": "b", "extensions/new/file": "new",
	} {
		l.wantContent(filepath.Join(l.real, name), want)
		l.wantContent(filepath.Join(overlaid, name), want)
	}
	l.wantContent(dotfile, "{ }")
	l.wantContent(filepath.Join(l.real, "extensions", ownName, "gemini-extension.json"), "")
	aside, _ := filepath.Glob(filepath.Join(l.real, "state.json.reanchor-*"))
	if len(aside) != 1 {
		t.Fatalf("got dated copies %q, want one", aside)
	}
	l.wantContent(aside[0], "older")
}

func TestADeletedLinkIsALogoutButADeletedOverlayIsNot(t *testing.T) {
	l := newLauncher(t)
	login := filepath.Join(l.real, "oauth_creds.json")
	l.replace(login, "login", time.Hour)
	fixture.Must(t, os.RemoveAll(l.addHooks()))
	overlaid := l.addHooks()
	l.wantContent(login, "login")

	fixture.Must(t, os.Remove(filepath.Join(overlaid, "oauth_creds.json")))
	l.addHooks()
	l.wantContent(login, "")
}

func TestANestedLaunchFindsTheRealHome(t *testing.T) {
	l := newLauncher(t)
	l.setup.Env = append(l.setup.Env, homeVariable+"="+filepath.Dir(l.addHooks()))
	l.setup.Cache = t.TempDir()
	if got, _ := os.Readlink(filepath.Join(l.addHooks(), "tmp")); got != filepath.Join(l.real, "tmp") {
		t.Errorf("got tmp linked to %s, want the real home", got)
	}
}
