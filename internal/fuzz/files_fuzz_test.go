package fuzz

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent/profile"
	"reanchor/internal/brief/memory"
	"reanchor/internal/config"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/planning"
)

func addFiles(f *testing.F, pattern string) {
	for _, data := range files(f, pattern) {
		f.Add(string(data))
	}
}

// project is an empty one, of a user who has no settings.
func project(f *testing.F) string {
	f.Setenv("XDG_CONFIG_HOME", f.TempDir())
	return fixture.Dir(f)
}

func FuzzUntrustedConfig(f *testing.F) {
	addFiles(f, "../../testdata/formats/config-*.yaml")
	for _, seed := range []string{
		"verify: x\nuntil: x\nnotify: [x]\nallow: [push]\nguard: off\ngate: off\nreap: true\npins: commit often",
		"!!null {verify: x}", "allow: !!null [push]", "detach_key: &strict off\nguard: *strict", "guard: !!binary strict",
		"<<: {verify: x}", "exclude: &k verify\n*k : x", "Verify: x\n---\nverify: x", "exclude: &a [*a]",
		"rules: [{command: ship, action: deploy, unless: [-n]}]\ncontext: {reset_at: 80%, window: 200k}\nstall: 1d2h",
		"check: {patterns: [{match: 'a+', severity: note}], max_file_size: 1MB}\nsurfaces: [{name: a, paths: b, risk: high}]",
	} {
		f.Add(seed)
	}
	root := project(f)
	f.Fuzz(func(t *testing.T, content string) {
		fixture.Write(t, config.ProjectFile(root), content)
		c, _ := config.Load(root)
		for field, value := range reflect.ValueOf(c).Fields() {
			usual := reflect.ValueOf(config.Default()).FieldByName(field.Name).Interface()
			if safe, needsTrust := field.Tag.Lookup("trust"); needsTrust && !reflect.DeepEqual(value.Interface(), usual) && value.String() != safe {
				t.Errorf("%s is %v without trust", field.Name, value)
			}
		}
		if _, err := config.Thaw(c.Freeze()); err != nil {
			t.Error(err)
		}
	})
}

func FuzzProfile(f *testing.F) {
	addFiles(f, "../agent/profile/builtin/*.yaml")
	addFiles(f, "../../testdata/formats/profile-*.yaml")
	f.Fuzz(func(_ *testing.T, content string) {
		if p, _, err := profile.Parse("any", content); err == nil {
			p.Resumed([]string{"--flag", "prompt"}, "session")
			p.Briefed([]string{"--flag"}, "/brief.md")
			p.Defuse("a brief\nthat was compacted")
		}
	})
}

func FuzzMemory(f *testing.F) {
	addFiles(f, "../../testdata/formats/memory-*.md")
	f.Add("1. a\x1b[2J\n  b {cite: &a 'x:1-', match: [*a, '{a,b}']}\n```\n- c `{cite: ../x:1}`")
	root := project(f)
	fixture.Write(f, filepath.Join(root, "money.go"), "a\nb\nc\n")
	f.Fuzz(func(t *testing.T, content string) {
		fixture.Write(t, filepath.Join(root, memory.SharedFile), content)
		m := memory.Of(root, time.Now())
		facts, _ := m.List(t.Context())
		if shown := memory.Show(facts).Text(time.Now()); strings.Contains(shown, "\x1b") {
			t.Fatalf("an escape in %q", shown)
		}
		if len(facts) > 0 {
			_, _ = m.Forget(t.Context(), facts[0].ID) // It cuts by offsets, and must not panic.
		}
	})
}

func FuzzChecklist(f *testing.F) {
	f.Add("# Plan [1]\n- [ ] one\n  more\n  - [x] two\n```\n- [ ] code\n```\n1. [\u00a0] three\r\n<!-- - [ ] no -->")
	f.Add("\xff\xfe-\x00 \x00[\x00 \x00]\x00 \x00a\x00")
	f.Add("\ufeff* [X] \xff[\n")
	path := filepath.Join(f.TempDir(), "tasks.md")
	f.Fuzz(func(t *testing.T, content string) {
		fixture.Write(t, path, content)
		before, err := planning.Mark(path, func(list planning.Checklist) {
			for i := range list {
				list[i].Done = true
			}
		})
		if err != nil {
			return
		}
		if after, _ := planning.Read(path); len(after.Open()) > 0 || !slices.Equal(after.Keys(), before.Keys()) {
			t.Fatalf("ticking %+v gives %+v", before, after)
		}
	})
}
