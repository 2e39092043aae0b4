package profile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/config"
	"reanchor/internal/testkit/fixture"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(t *testing.T, data string) *Profile {
	t.Helper()
	p, warnings, err := Parse("test", data)
	if err != nil || len(warnings) > 0 {
		t.Fatal(warnings, err)
	}
	return p
}

func TestTheSampleReadsAndReachesTheHost(t *testing.T) {
	var p Profile
	sample := parse(t, string(must(os.ReadFile("../../../testdata/formats/profile-v1.yaml"))))
	if err := json.Unmarshal(must(json.Marshal(sample)), &p); err != nil {
		t.Fatal(err)
	}
	resumed := strings.Join(p.Resumed([]string{"-v", "--", "x"}, p.Resume.Session.FindID("session s1")), " ")
	if resumed != "-v --resume s1 -- x" || !p.Compaction.Screen.Matches("a\nContext\n compacted") || !p.Brief.Dialog.Matches("(y/n)\n>") || !p.TypesBrief() {
		t.Errorf("resumed with %q from %+v", resumed, p)
	}
}

func TestBuiltInProfiles(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, name := range Names(t.TempDir()) {
		parse(t, string(must(builtin.ReadFile("builtin/"+name+".yaml"))))
	}
	goose, _, _ := Find("Goose", t.TempDir())
	for given, want := range map[string]string{
		"session": "session --resume --session-id 20260101_3", "session --name=a": "session --name=a --resume",
		"session --resume": "session --resume", "session -r": "session -r",
	} {
		if got := strings.Join(goose.Resumed(strings.Fields(given), goose.Resume.Session.FindID("id: 20260101_3\n")), " "); got != want {
			t.Errorf("goose %s is resumed with %s", given, got)
		}
	}
}

func TestWhoseProfileCounts(t *testing.T) {
	root := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	write := func(dir, data string) string {
		path := filepath.Join(dir, "Aider.YML")
		must(0, os.MkdirAll(dir, 0o700))
		must(0, os.WriteFile(path, []byte(data), 0o600))
		return path
	}
	expect := func(want, warning string) {
		t.Helper()
		p, warnings, err := Find("aider", root)
		args, _ := must(p, err).Briefed(nil, "FILE")
		if got := strings.Join(args, " "); got != want || !strings.Contains(strings.Join(warnings, ""), warning) {
			t.Errorf("got %q and %q, want %q and %q", got, warnings, want, warning)
		}
	}
	expect("--read FILE", "")
	write(filepath.Join(config.UserDir(), "profiles"), "\ufeffBrief:\r\n  ARGS: --mine {brief}\r\ncolour: red\r\n")
	expect("--mine FILE", `line 3: unknown key "colour"`)
	project := write(config.ProjectProfiles(root), "brief: {args: [--theirs, {brief}]}")
	expect("--mine FILE", "reanchor trust")
	must(config.Trust(project))
	expect("--theirs FILE", "")
}

func TestFaultsAreNamed(t *testing.T) {
	for data, want := range map[string]string{
		"compaction:\n  screen: 'a (b'":             "line 2: error parsing regexp",
		"compaction: {screen: 'a*'}":                "matches an empty screen",
		"compaction: {screen: [a]}":                 "single quotes",
		"compaction: a":                             "line 1: expected",
		"compaction: {file: a}":                     "give both",
		"compaction: {file: a, line: b, screen: c}": "count twice",
		"resume: {session: id}":                     "parentheses",
		"resume:\n  args: -m 'go on'":               "write a list",
		"brief: {dialog: a}":                        "brief.idle",
	} {
		if _, _, err := Parse("test", data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", data, err, want)
		}
	}
}

func TestTheEchoOfABriefIsNoSign(t *testing.T) {
	p := parse(t, `compaction: {screen: '^Context compacted$', underway: 'Squeezing.*'}`)
	if got := p.BreakMatches("+print('Context compacted') Squeezing it"); got != "+print('C·ontext compacted') S·queezing it" {
		t.Errorf("got %q", got)
	}
}

func FuzzProfile(f *testing.F) {
	fixture.AddFiles(f, "builtin/*.yaml")
	fixture.AddFiles(f, "../../../testdata/formats/profile-*.yaml")
	f.Fuzz(func(_ *testing.T, content string) {
		if p, _, err := Parse("any", content); err == nil {
			p.Resumed([]string{"--flag", "prompt"}, "session")
			p.Briefed([]string{"--flag"}, "/brief.md")
			p.BreakMatches("a brief\nthat was compacted")
		}
	})
}
