package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/testkit/fixture"
)

// fakeCodex sets up a codex that counts its starts and then runs script.
func fakeCodex(t *testing.T, script string) agent.Setup {
	t.Helper()
	dir := t.TempDir()
	program := filepath.Join(dir, "codex")
	fixture.Must(t, os.WriteFile(program, []byte("#!/bin/sh\nprintf x >>\"$0.starts\"\n"+script+"\n"), 0o700))
	return agent.Setup{Program: program, Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, Hook: []string{"/bin/ours"}, Scratch: dir, Cache: filepath.Join(dir, "cache")}
}

// listHooksScript is a script that lists our hooks between two that are not ours.
func listHooksScript(t *testing.T) string {
	t.Helper()
	hooks := []listedHook{{"repository", "r", shellAssignment + "'/bin/ours'", "project"}, {"flag", "f", "theirs", "sessionFlags"}}
	for _, name := range hookedEvents() {
		hooks = append(hooks, listedHook{name + ":0", "h", shellAssignment + "'/bin/ours'", "sessionFlags"})
	}
	list := strings.TrimSpace(string(agent.JSONLine(hooks)))
	return agent.ShellQuote("printf", `chatter\n%s\n`, `{"id":2,"result":{"data":[{"hooks":`+list+`}]}}`) + "; cat >/dev/null"
}

func TestAddHooksMergesTheUsersHooks(t *testing.T) {
	const ours = `{hooks=[{type="command",command="REANCHOR_HOOK_SHELL=\"$0\" '/bin/ours'",timeout=86400}]}`
	const theirs = `{hooks=[{type="command",command='a,]#'}]}`
	const trust = `"mine"={trusted_hash="m"}`
	setup := fakeCodex(t, listHooksScript(t))
	for _, flags := range [][]string{
		{"-c", "hooks.Stop=[" + theirs + "]", "--config=hooks.state={" + trust + `,"Stop:0"={trusted_hash="old"}}`},
		{"-c", "hooks.Stop=[]", "-chooks.Stop = [ # why]\n" + theirs + ",\n]", "-c", "hooks.state={" + trust + "}"},
		{"-c", "hooks={Stop=[" + theirs + "], state." + trust + "}"},
	} {
		rest := []string{"-c", "model=x", "--", "-c", "hooks.Stop=[]"}
		setup.Args = slices.Concat([]string{"exec"}, flags, rest)
		got, err := Adapter{}.AddHooks(t.Context(), setup)
		fixture.Must(t, err)
		table, left := takeHookFlags(got.Args)
		wantEqual(t, "other arguments", left, append([]string{"exec"}, rest...))
		wantEqual(t, "Stop", table["Stop"], []string{theirs, ours})
		want := []string{trust}
		for _, name := range hookedEvents() {
			want = append(want, `"`+name+`:0"={enabled=true,trusted_hash="h"}`)
		}
		wantEqual(t, "trust", table[stateKey], want)
	}
}

func TestHooksGoInAProfileWhenFlagsAreRefused(t *testing.T) {
	listed := strings.NewReplacer("sessionFlags", "user", `{"key":"`, `{"key":"/any/config.toml:`).Replace(listHooksScript(t))
	setup := fakeCodex(t, `[ "$1" = -c ] && exit 2; `+strings.Replace(listed, `"source":"project"`, `"source":"sessionFlags"`, 1))
	setup.Args, setup.Env = []string{"exec", "-p", "work", "Go."}, append(setup.Env, "REANCHOR_LAUNCH="+setup.Scratch)
	fixture.Write(t, profilePath(setup.Env, "work"), "model = 'mine'\n[features]\nplugins = false\n")
	hooked, err := Adapter{}.AddHooks(t.Context(), setup)
	fixture.Must(t, err)
	name := profilePrefix + filepath.Base(setup.Scratch)
	wantEqual(t, "arguments", hooked.Args, []string{"--profile", name, "exec", "Go."})

	link := profilePath(setup.Env, name)
	profile := fixture.ReadFile(t, link)
	fixture.WantText(t, profile, "hooks.PreToolUse=", "model = 'mine'")
	trusted, err := readTrust(profile)
	fixture.Must(t, err)
	wantEqual(t, "trust in the hook at a stop", trusted[link+":Stop:0"].Hash, "h")

	_, err = Adapter{}.Close(agent.Exit{Env: setup.Env})
	fixture.Must(t, err)
	left, _ := filepath.Glob(profilePath(setup.Env, "*"))
	wantEqual(t, "profiles left", left, []string{profilePath(setup.Env, "work")})

	fixture.Write(t, profilePath(setup.Env, "work"), "[[hooks.Stop]]\n")
	_, err = Adapter{}.AddHooks(t.Context(), setup)
	fixture.WantText(t, fmt.Sprint(err), "work.config.toml has hooks")
}

func TestCacheIsReusedUntilInvalid(t *testing.T) {
	setup := fakeCodex(t, listHooksScript(t))
	addHooks := func(what string, starts int) {
		t.Helper()
		_, err := Adapter{}.AddHooks(t.Context(), setup)
		fixture.Must(t, err)
		counted := fixture.ReadFile(t, setup.Program+".starts")
		wantEqual(t, "starts after "+what, len(counted), starts)
	}
	addHooks("a first launch", 1)
	addHooks("a second", 1)
	entries, err := filepath.Glob(filepath.Join(setup.Cache, "*"))
	fixture.Must(t, err)
	valid := fixture.ReadFile(t, entries[0])
	longAgo := time.Now().Add(-2 * cacheLifetime)

	fixture.Write(t, entries[0], valid[:20])
	addHooks("a truncated entry", 2)
	fixture.Write(t, entries[0], strings.Replace(valid, `"h"`, `"x"`, 1))
	addHooks("a changed hash", 3)
	fixture.Must(t, os.Chtimes(entries[0], longAgo, longAgo))
	addHooks("expiry", 4)
	fixture.Must(t, os.Chtimes(setup.Program, longAgo, longAgo))
	addHooks("an upgrade", 5)
	addHooks("the entry was rewritten", 5)
	setup.Cache = filepath.Join(setup.Program, "unwritable")
	addHooks("losing the cache", 6)
}

func TestAddHooksNamesTheCause(t *testing.T) {
	for script, want := range map[string]string{
		`echo "unrecognized subcommand" >&2; exit 2`:           "unrecognized subcommand",
		`echo '{"id":2,"error":{"message":"unknown method"}}'`: "unknown method",
		`echo '{"id":2,"result":{"data":[{"hooks":[]}]}}'`:     "too old",
	} {
		_, err := Adapter{}.AddHooks(t.Context(), fakeCodex(t, script))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "upgrade codex") {
			t.Errorf("%s: got %v, want %q and the advice to upgrade", script, err, want)
		}
	}
}

func TestAddHooksGivesUpOnASilentServer(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := (Adapter{}).AddHooks(ctx, fakeCodex(t, "sleep 600 & wait")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestShellQuote(t *testing.T) {
	const word = "it's a \"pa\\\\th\" $HOME `x` & é\n"
	out, err := exec.CommandContext(t.Context(), "sh", "-c", agent.ShellQuote("printf", "%s", word)).Output()
	fixture.Must(t, err)
	wantEqual(t, "word", string(out), word)
}

func TestElements(t *testing.T) {
	for value, want := range map[string][]string{
		`[]`:                     nil,
		`{a=[1,2], b={c=","}}`:   {`a=[1,2]`, `b={c=","}`},
		`["a\",b", 'c\', ""]`:    {`"a\",b"`, `'c\'`, `""`},
		`["""a",b"""", '''c''']`: {`"""a",b""""`, `'''c'''`},
	} {
		wantEqual(t, value, elements(value), want)
	}
}
