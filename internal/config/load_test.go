package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reanchor/internal/testkit/fixture"
)

func TestABadValueSpoilsOnlyItsOwnKey(t *testing.T) {
	for bad, message := range map[string]string{
		"stall: 30":                          `line 2: stall cannot be "30"; give a duration with a unit, such as 30s, 30m or 30h`,
		"stall: [1h]":                        "line 2: stall cannot be read; give one value",
		"stall 2h":                           "line 2: stall needs a colon and a space",
		"\tstall: 2h":                        "line 2: stall is not valid YAML",
		"pty: sometimes":                     `line 2: pty cannot be "sometimes"; use one of auto, always, never`,
		"fresh: perhaps":                     `line 2: fresh cannot be "perhaps"; use true or false`,
		"context:\n  window: wide":           `line 3: context.window cannot be "wide"`,
		"context: 5":                         "line 2: context cannot be \"5\"; expected `key: value` lines",
		"pins: Note: never edit it":          "line 2: pins is not valid YAML",
		"pins:\n  - One\n  - Two: a: b":      "line 4: pins is not valid YAML",
		"planning:\n  - a.md\n  - *.csv":     "line 4: planning is not valid YAML",
		"planning:\n\t- a.md":                "line 3: planning is not valid YAML",
		"planning: [a.md\n\n# forbid more":   "line 2: planning is not valid YAML",
		"verify: \"make":                     "line 2: verify is not valid YAML",
		"verify: caf\xe9":                    "line 2: verify is not valid YAML",
		"rules:\n  - {command: x}":           "line 3: rules cannot be read; unknown action",
		"check:\n  patterns:\n  - match: a(": `line 4: check.patterns.match cannot be "a("`,
	} {
		root := project(t, "forbid: [push]\n"+bad+"\nprotect: billing/\nguard: strict\n", "")
		c, warnings := Load(root)
		if len(warnings) != 1 || !strings.Contains(warnings[0], filepath.Join(UserDir(), "config.yaml")+": "+message) {
			t.Errorf("%q: warnings %q, want %q", bad, warnings, message)
		}
		isApplied := slices.Equal(c.Forbid, Scopes{"push"}) && slices.Equal(c.Protect, List{"billing/"}) && c.Guard == GuardStrict
		if !isApplied || c.Refusal() != nil || c.Stall != nil || c.Paths(root).Hidden("main.go") {
			t.Errorf("%q: %+v", bad, c)
		}
	}
}

func TestABadItemSpoilsOnlyItself(t *testing.T) {
	c, warnings := Load(project(t, "check:\n  disable: [todo, typo, debug]\n  max_file_size: 2MB\nallow: [commit, shove]\n"+
		"rules:\n  - {command: a, action: fly}\n  - {command: b, action: Deploy, unless: -n}", ""))
	if len(warnings) != 3 || len(c.Check.Disable) != 2 || c.Check.MaxFileSize != 2<<20 || !slices.Equal(c.Allow, Scopes{"commit"}) ||
		len(c.Rules) != 1 || c.Rules[0].Action != "deploy" || !slices.Equal(c.Rules[0].Unless, []string{"-n"}) {
		t.Errorf("%+v, %q", c, warnings)
	}
}

func TestAProtectionThatCannotBeReadRefusesTheLaunch(t *testing.T) {
	for _, content := range []string{
		"forbid: [psuh]", "forbid: push deploy", "forbid: [push", "FORBID: {push: [a, b]}", "forbid:[push]", "forbid = ['push']",
		"forbid:\n  - commit\n\t- push", "forbid:\n  - commit\npush", "forbid:\n  - commit\n - push:origin", "- forbid: push",
		"protect:\n  - *.sql", "protect: {billing: all}", "Protect: [[a]]", "stall: 1h\n  forbid: [push]",
		"forbids: [push]", "forbidden: push", "fobrid: push", "forbit: [push", "protected-paths: a", "protet: a",
		"check:\n  forbid: [push]", "guard:\n  forbid: [push]", "allow:\n  forbid: [push]", "settings:\n  protect: a", "guard.forbid: push",
		"f\x00o\x00r\x00b\x00i\x00d\x00:\x00", `{"forbid": ["push"],, }`, "forbid: push\n#" + strings.Repeat("x", maxFile),
	} {
		for _, files := range [][2]string{{content, ""}, {"", content}} {
			c, warnings := Load(project(t, files[0], files[1]))
			if err := c.Refusal(); err == nil || !strings.Contains(err.Error(), "config.yaml: ") || len(warnings) == 0 {
				t.Errorf("%.40q: %v, %q", content, err, warnings)
			}
		}
	}
	for _, content := range []string{"project: shop", "format: json", "exclude: [a\n# forbid: [push]", "note: protect the users", "forbid:"} {
		if c, _ := Load(project(t, "", content)); c.Refusal() != nil {
			t.Errorf("%q: %v", content, c.Refusal())
		}
	}
}

func TestEverySpellingOfForbidCounts(t *testing.T) {
	for content, want := range map[string]Scopes{
		"forbid: push\nforbid: deploy":              {"push", "deploy"},
		"forbid: push\nForbid: [DEPLOY]":            {"push", "deploy"},
		"forbid: push\n---\nforbid: deploy":         {"push", "deploy"},
		"---\nforbid: push\n...\n---\n":             {"push"},
		"forbid: push:origin main, deploy":          {"push:origin main", "deploy"},
		"forbid: deploy:a,b":                        {"deploy:a,b"},
		"forbid:\n- push: origin\n- deploy\n-":      {"push:origin", "deploy"},
		"forbid: {push: yes, commit: no, deploy: }": {"push", "deploy"},
		"# caf\xe9\nforbid:\n  - push\n\t\n":        {"push"},
	} {
		if c, warnings := Load(project(t, "", content)); !slices.Equal(c.Forbid, want) || len(warnings) > 0 {
			t.Errorf("%q: %q, %q", content, c.Forbid, warnings)
		}
	}
}

func TestPatternsAsPeopleListThem(t *testing.T) {
	for value, want := range map[string]List{
		"a/, b/": {"a/", "b/"}, "a/,b/": {"a/", "b/"}, "a/ b/": {"a/", "b/"}, "'*.csv, *.tsv'": {"*.csv", "*.tsv"}, "\n- a/, b/": {"a/", "b/"},
		"|\n  a\n  b\n": {"a", "b"}, "x.{csv,tsv}": {"x.{csv,tsv}"}, "My Files/": {"My Files/"}, "['a, b']": {"a, b"},
		"Smith, J.csv": {"Smith, J.csv", "Smith", "J.csv"}, "\n- a/\n- !keep.csv": {"a/", "!keep.csv"},
	} {
		c, warnings := Load(project(t, "", "exclude: "+value+"\nprotect: "+value))
		if !slices.Equal(c.Exclude, want) || !slices.Equal(c.Protect, want) || len(warnings) > 0 {
			t.Errorf("%q: %q, %q, %q", value, c.Exclude, c.Protect, warnings)
		}
	}
}

func TestAPatternMayBeginWithTheHomeDirectory(t *testing.T) {
	root := project(t, "exclude: [~/shop/customers/, ~/diary]", "")
	t.Setenv("HOME", root)
	shop := filepath.Join(root, "shop")
	c, warnings := Load(shop)
	if !c.Paths(shop).Hidden("customers/a.csv") || len(warnings) != 1 || !strings.Contains(warnings[0], `line 1: exclude has "~/diary"`) {
		t.Errorf("%q, %q", c.Exclude, warnings)
	}
}

func TestTextAndKeysAsPeopleWriteThem(t *testing.T) {
	c, warnings := Load(project(t, "pins:\n  - Note: say \"no\"\n  - Answer: 'yes'\nhandoff.mode: YOLO\nhandoff: {max_key_files: 3}\n"+
		"stall: 2 hours\nkeep_for: 2w\ncheck: {script_timeout: 1 day}", ""))
	if len(warnings) > 0 || !slices.Equal(c.Pins, List{`Note: say "no"`, "Answer: 'yes'"}) || c.Handoff.Mode != HandoffYolo ||
		c.Handoff.MaxKeyFiles != 3 || c.Stall.String() != "2h" || c.KeepFor.String() != "336h" || c.Check.ScriptTimeout != 24*time.Hour {
		t.Errorf("%+v, %q", c, warnings)
	}
	c, warnings = Load(project(t, "pty: never\n---\npty: always", ""))
	if c.PTY != "always" || len(warnings) != 1 || !strings.Contains(warnings[0], "line 3: pty is also set in line 1") {
		t.Errorf("%q, %q", c.PTY, warnings)
	}
}

func TestAnUnreadableRetentionRemovesNothing(t *testing.T) {
	if c, warnings := Load(project(t, "keep_for: forever", "")); c.KeepFor != 0 || c.KeepRuns != 0 || len(warnings) != 1 {
		t.Errorf("%+v, %q", c, warnings)
	}
}

func TestTheFileIsFoundUnderEachSpelling(t *testing.T) {
	root := project(t, "", "forbid: commit")
	fixture.Write(t, filepath.Join(UserDir(), "config.yml"), "forbid: push")
	other := filepath.Join(root, ".context", "Config.YML")
	fixture.Write(t, other, "forbid: deploy\nverify: make")
	if c, _ := Load(root); !slices.Equal(c.Forbid, Scopes{"push", "deploy", "commit"}) || c.Verify != "" {
		t.Errorf("%+v", c)
	}
	fixture.Must(t, os.Remove(ProjectFile(root)))
	_, err := Trust(Trustable(root)[0])
	fixture.Must(t, err)
	if c, warnings := Load(root); c.Verify != "make" || len(warnings) > 0 || ProjectFile(root) != other {
		t.Errorf("%+v, %q", c, warnings)
	}
}

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	const day = 24 * time.Hour
	for written, want := range map[string]time.Duration{
		"2 hours": 2 * time.Hour, "2w": 14 * day, "90 min": 90 * time.Minute, "1h 30m": 90 * time.Minute, " 1.5 Hrs ": 90 * time.Minute,
		"1 hour and 30 minutes": 90 * time.Minute, "1 day, 2 hours": 26 * time.Hour, "3 months": 90 * day, "250ms": time.Second / 4, "0 min": 0,
	} {
		var got, again Duration
		if err := got.Set(written); err != nil || time.Duration(got) != want || again.Set(got.String()) != nil || again != got {
			t.Errorf("%q = %s, %v; want %s", written, got, err, want)
		}
	}
	for _, written := range []string{"30", "1h30", "1:30", "1,5h", "", "h", "-1h", "never", "2 fortnights", "300 years", "1h,", "1..5h"} {
		var got Duration
		if err := got.Set(written); err == nil {
			t.Errorf("%q was read as %s", written, got)
		}
	}
}
