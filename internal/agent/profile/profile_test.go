package profile

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/testkit/fixture"
)

func parse(t *testing.T, data string) *Profile {
	t.Helper()
	p, warnings, err := Parse("test", data)
	if err != nil || len(warnings) > 0 {
		t.Fatal(warnings, err)
	}
	return p
}

func resume(p *Profile, args, session string) string {
	return strings.Join(Launcher{p}.Continue(strings.Fields(args), agent.Continuation{Session: session, OrLatest: true}), " ")
}

func TestTheSampleSurvivesJSON(t *testing.T) {
	var p Profile
	sample := parse(t, fixture.ReadFile(t, "../../../testdata/formats/profile-v1.yaml"))
	fixture.Must(t, json.Unmarshal(agent.JSONLine(sample), &p))
	resumed := resume(&p, "-v -- x", p.Resume.Session.FindID("session s1"))
	if want := "-v --resume s1 -- x"; resumed != want {
		t.Errorf("got %q, want %q", resumed, want)
	}
	if !p.Compaction.Screen.Matches("a\nContext\n compacted") || !p.Brief.Dialog.Matches("(y/n)\n>") || !p.TypesBrief() {
		t.Errorf("the patterns of %+v do not match", p)
	}
}

func TestBuiltInProfiles(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, name := range Names(t.TempDir()) {
		parse(t, fixture.ReadFile(t, "builtin/"+name+".yaml"))
	}
	goose, _, _ := Find("Goose", t.TempDir())
	for given, want := range map[string]string{
		"session": "session --resume --session-id 20260101_3", "session --name=a": "session --name=a --resume",
		"session --resume": "session --resume", "session -r": "session -r",
	} {
		if got := resume(goose, given, goose.Resume.Session.FindID("id: 20260101_3\n")); got != want {
			t.Errorf("goose %s: got %q, want %q", given, got, want)
		}
	}
}

func TestFindPrefersTheTrustedProjectThenTheUser(t *testing.T) {
	root := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	write := func(dir, data string) string {
		path := filepath.Join(dir, "Aider.YML")
		fixture.Write(t, path, data)
		return path
	}
	expect := func(want, warning string) {
		t.Helper()
		p, warnings, err := Find("aider", root)
		fixture.Must(t, err)
		hooked, err := Launcher{p}.AddHooks(t.Context(), agent.Setup{BriefFile: "FILE"})
		fixture.Must(t, err)
		if got := strings.Join(hooked.Args, " "); got != want || !strings.Contains(strings.Join(warnings, ""), warning) {
			t.Errorf("got %q and %q, want %q and %q", got, warnings, want, warning)
		}
	}
	expect("--read FILE", "")
	write(filepath.Join(config.UserDir(), "profiles"), "\ufeffBrief:\r\n  ARGS: --mine {brief}\r\ncolour: red\r\n")
	expect("--mine FILE", `line 3: unknown key "colour"`)
	project := write(config.ProjectProfiles(root), "brief: {args: [--theirs, {brief}]}")
	expect("--mine FILE", "reanchor trust")
	_, err := config.Trust(project)
	fixture.Must(t, err)
	expect("--theirs FILE", "")
}

func TestParseErrors(t *testing.T) {
	for data, want := range map[string]string{
		"compaction:\n  screen: 'a (b'":             `line 2: compaction.screen cannot be "a (b"; error parsing regexp`,
		"compaction: {screen: 'a*'}":                "matches an empty screen",
		"compaction: {screen: [a]}":                 "single quotes",
		"compaction: a":                             "line 1: compaction cannot be",
		"compaction: {file: a}":                     "must be set together",
		"compaction: {file: a, line: b, screen: c}": "count twice",
		"resume: {session: id}":                     "parentheses",
		"resume:\n  args: -m 'go on'":               "write a list",
		"brief: {dialog: a}":                        "brief.idle",
	} {
		if _, _, err := Parse("test", data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}

func TestAnEchoedBriefMatchesNoPattern(t *testing.T) {
	p := parse(t, `compaction: {screen: '^Context compacted$', underway: 'Squeezing.*'}`)
	if got := p.BreakMatches("+print('Context compacted') Squeezing it"); got != "+print('C·ontext compacted') S·queezing it" {
		t.Errorf("got %q", got)
	}
}

func FuzzProfile(f *testing.F) {
	fixture.AddFiles(f, "builtin/*.yaml")
	fixture.AddFiles(f, "../../../testdata/formats/profile-*.yaml")
	f.Fuzz(func(t *testing.T, content string) {
		if p, _, err := Parse("any", content); err == nil {
			resume(p, "--flag prompt", "session")
			p.Hooks = "" // Adding hooks would write files.
			_, _ = Launcher{p}.AddHooks(t.Context(), agent.Setup{Args: []string{"--flag"}, BriefFile: "/brief.md"})
			p.BreakMatches("a brief\nthat was compacted")
		}
	})
}
