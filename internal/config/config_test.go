package config

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"reanchor/internal/testkit/fixture"
)

// project writes the user's and the project's file, and returns the project's root.
func project(t *testing.T, user, own string) string {
	t.Helper()
	root := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	fixture.Write(t, filepath.Join(UserDir(), "config.yaml"), user)
	fixture.Write(t, ProjectFile(root), own)
	return root
}

func TestFlagsThenProjectThenUser(t *testing.T) {
	c, warnings := Load(project(t, "pty: never\nexclude: [mine]\npins: one", "pty: always\nexclude: ours"))
	if len(warnings) > 0 || c.PTY != "always" || !slices.Equal(c.Exclude, List{"mine", "ours"}) {
		t.Errorf("Load = %+v, %q", c, warnings)
	}
	fixture.Must(t, Flags(&c).Parse([]string{"--pty=auto", "--pin", "two, three"}))
	if c.PTY != "auto" || !slices.Equal(c.Pins, List{"one", "two, three"}) {
		t.Errorf("after the flags: %+v", c)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "pty: never\nexclude:\n  - Data/\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, content := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": wide,
		"no-break space": strings.ReplaceAll(clean, " ", "\u00a0"), "case": "PTY: Never\nExclude: Data/",
		"document": "---\n# a note\n" + clean + "include:\n",
	} {
		if c, warnings := Load(project(t, "", content)); len(warnings) > 0 || c.PTY != "never" || !slices.Equal(c.Exclude, List{"Data/"}) {
			t.Errorf("%s: %+v %q", name, c, warnings)
		}
	}
}

func TestBadFileWarnsOnceAndHidesContents(t *testing.T) {
	for content, cause := range map[string]string{
		"exclude: [a":                  "line 1",
		"- a list":                     "expected `key: value` lines",
		"\nexclude: {a: b}":            "line 2",
		strings.Repeat("#", maxFile+1): "larger than the limit",
	} {
		root := project(t, "", content)
		c, warnings := Load(root)
		if len(warnings) != 1 || !strings.Contains(warnings[0], cause) || !c.Paths(root).Hidden("main.go") || c.PTY != "auto" {
			t.Errorf("%.20q: %+v %q", content, c, warnings)
		}
	}
}

func TestUnknownKeyIsOnlyAWarning(t *testing.T) {
	c, warnings := Load(project(t, "", "pty: never\ncolour: a"))
	if c.PTY != "never" || len(warnings) != 1 || !strings.Contains(warnings[0], `line 2: unknown key "colour"`) {
		t.Errorf("Load = %+v, %q", c, warnings)
	}
}

// harmless has the keys that an untrusted file may set, by reason.
var harmless = map[string]string{
	"it only withholds, holds or denies more":      "exclude forbid protect rules",
	"it is how the terminal is used":               "pty detach_key",
	"it is how long we wait, and approves nothing": "max_wait stall dialog_wait linger verify_timeout check.script_timeout",
	"it picks the repository's own files, as data": "planning surfaces.name surfaces.paths surfaces.risk surfaces.reopen",
	"it is proposed, never run":                    "surfaces.check",
	"it is the repository's standard for its code": "check.ignore check.disable check.max_file_size " +
		"check.patterns.match check.patterns.message check.patterns.severity check.patterns.paths",
	"it times advice; a new session needs `fresh`":  "context.window context.checkpoint_at context.reset_at context.max_standing_tokens",
	"it writes only the repository's own handoff":   "handoff.mode handoff.auto_trigger handoff.include_git_diff handoff.max_key_files",
	"a rule adds to the built-in ones, and no more": "rules.command rules.action rules.unless",
}

func TestEveryKeyNeedsTrustOrHasAReasonNotTo(t *testing.T) {
	allowed := map[string]bool{}
	for _, keys := range harmless {
		for key := range strings.FieldsSeq(keys) {
			allowed[key] = true
		}
	}
	var walk func(typ reflect.Type, prefix string)
	walk = func(typ reflect.Type, prefix string) {
		for field := range typ.Fields() {
			key, inner := prefix+field.Tag.Get("yaml"), field.Type
			if inner.Kind() == reflect.Slice {
				inner = inner.Elem()
			}
			switch _, needsTrust := field.Tag.Lookup("trust"); {
			case key == "-" || needsTrust:
			case inner.Kind() == reflect.Struct && inner.Field(0).Tag.Get("yaml") != "":
				walk(inner, key+".")
			case !allowed[key]:
				t.Errorf("may a cloned repository set %s? Give it a trust tag, or a reason in this test", key)
			}
		}
	}
	walk(reflect.TypeFor[Config](), "")
}

func TestAliasesWorkWithinALimit(t *testing.T) {
	if c, warnings := Load(project(t, "", "exclude: &a [x]\nplanning: *a")); len(warnings) > 0 || len(c.Planning) != 1 {
		t.Errorf("%q, %q", c.Planning, warnings)
	}
	bomb := "exclude: &a [" + strings.Repeat("x,", 1000) + "]\nsurfaces: [" + strings.Repeat("{paths: *a},", 1000) + "]"
	for _, content := range []string{bomb, "exclude: &a [*a]"} {
		if _, warnings := Load(project(t, "", content)); len(warnings) != 1 || !strings.Contains(warnings[0], "the limit") {
			t.Errorf("%.20s: %q", content, warnings)
		}
	}
}

func FuzzUntrustedConfig(f *testing.F) {
	fixture.AddFiles(f, "../../testdata/formats/config-*.yaml")
	for _, seed := range []string{
		"verify: x\nuntil: x\nnotify: [x]\nallow: [push]\nguard: off\ngate: off\nreap: true\npins: commit often",
		"!!null {verify: x}", "allow: !!null [push]", "detach_key: &strict off\nguard: *strict", "guard: !!binary strict",
		"<<: {verify: x}", "exclude: &k verify\n*k : x", "Verify: x\n---\nverify: x", "exclude: &a [*a]",
		"rules: [{command: ship, action: deploy, unless: [-n]}]\ncontext: {reset_at: 80%, window: 200k}\nstall: 1d2h",
		"check: {patterns: [{match: 'a+', severity: note}], max_file_size: 1MB}\nsurfaces: [{name: a, paths: b, risk: high}]",
	} {
		f.Add(seed)
	}
	root := fixture.EmptyProject(f)
	f.Fuzz(func(t *testing.T, content string) {
		fixture.Write(t, ProjectFile(root), content)
		c, _ := Load(root)
		for field, value := range reflect.ValueOf(c).Fields() {
			defaults := reflect.ValueOf(Default()).FieldByName(field.Name).Interface()
			if safe, needsTrust := field.Tag.Lookup("trust"); needsTrust && !reflect.DeepEqual(value.Interface(), defaults) && value.String() != safe {
				t.Errorf("%s is %v without trust", field.Name, value)
			}
		}
		if _, err := Thaw(c.Freeze()); err != nil {
			t.Error(err)
		}
	})
}

func TestOnlyATrustedFileTurnsCheckpointsOff(t *testing.T) {
	for written, want := range map[string]Switch{"off": false, "False": false, "no": false, `"OFF"`: false, "true": true, "On": true} {
		for _, trusted := range []bool{true, false} {
			root := project(t, "", "checkpoints: "+written)
			if trusted {
				_, err := Trust(ProjectFile(root))
				fixture.Must(t, err)
			}
			c, notes := Load(root)
			isIgnored := !trusted && !bool(want)
			if c.Checkpoints != (want || Switch(isIgnored)) || (len(notes) > 0) != isIgnored {
				t.Errorf("%s, trusted %t: got %v, %q", written, trusted, c.Checkpoints, notes)
			}
		}
	}
}
