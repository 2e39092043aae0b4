package config

import (
	"reflect"
	"testing"

	"reanchor/internal/testkit/fixture"
)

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
			usual := reflect.ValueOf(Default()).FieldByName(field.Name).Interface()
			if safe, needsTrust := field.Tag.Lookup("trust"); needsTrust && !reflect.DeepEqual(value.Interface(), usual) && value.String() != safe {
				t.Errorf("%s is %v without trust", field.Name, value)
			}
		}
		if _, err := Thaw(c.Freeze()); err != nil {
			t.Error(err)
		}
	})
}
