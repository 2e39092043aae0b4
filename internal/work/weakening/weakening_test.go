package weakening

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func allProjects() tree {
	all := tree{}
	for _, project := range []tree{goProject, pythonProject, javaScriptProject, rustProject, javaProject, rubyProject, makeProject, npmProject, configuredProject} {
		maps.Copy(all, project)
	}
	return all
}

func TestNothingIsReadForOtherFiles(t *testing.T) {
	Compare(Work{Changed: []string{"cart.go", "README.md", "src/a.ts", "vendor/a_test.go"}, Commands: []string{"make test"}, Read: func(paths []string) []File {
		t.Errorf("read %q", paths)
		return nil
	}})
}

func TestAFileThatGrewTooLargeIsNotDeleted(t *testing.T) {
	if r := Compare(workOf(goProject, tree{"cart.go": goProject["cart.go"], "cart_test.go": strings.Repeat("\n", MaxFileSize+1)})); len(r.Findings) > 0 {
		t.Error(r.Findings)
	}
}

func TestDamagedFilesGiveTheSameResultTwice(t *testing.T) {
	all, random := allProjects(), rand.New(rand.NewPCG(1, 2))
	names := slices.Sorted(maps.Keys(all))
	damage := func(s string) string {
		for range random.IntN(4) {
			other := all[names[random.IntN(len(names))]] + "\"'`\\\x00\xff/*"
			at, from := random.IntN(len(s)+1), random.IntN(len(other))
			s = s[:at] + other[from:min(from+random.IntN(30), len(other))] + s[min(at+random.IntN(40), len(s)):]
		}
		return s
	}
	for range 1500 {
		name := names[random.IntN(len(names))]
		w := workOf(tree{name: damage(all[name])}, tree{name: damage(all[name])}, "make smoke", damage("npm test"))
		if first, second := Compare(w), Compare(w); !reflect.DeepEqual(first, second) {
			t.Fatalf("%s: got %v and then %v", name, first, second)
		}
	}
}

func FuzzCompare(f *testing.F) {
	for name, content := range allProjects() {
		f.Add(name, content, content[:len(content)/2])
	}
	f.Fuzz(func(_ *testing.T, name, before, after string) { Compare(workOf(tree{name: before}, tree{name: after})) })
}

func TestOddFilesDoNotTakeLong(t *testing.T) {
	for _, c := range [][2]string{
		{"a.test.js", "it('a', () => {\n"}, {"a.test.js", "it('a', () => expect(a).\n"}, {"a.test.js", "it('a', () => { expect(a).toBe(1) })\n"},
		{"test_a.py", "def test_a(): \\\n"}, {"test_a.py", "try:\n assert a\n"}, {"a_test.go", "var a = a +\n.a\n"},
		{"Makefile", "A += $(A) $(A)\ntest: test\n\t$(A)\n"}, {"jest.config.js", "exclude: [\n"},
	} {
		began, content := time.Now(), strings.Repeat(c[1], 20_000/len(c[1]))
		Compare(workOf(tree{c[0]: content}, tree{c[0]: strings.ReplaceAll(content, "a", "b") + "\n"}))
		if took := time.Since(began); took > 20*time.Second {
			t.Errorf("%q took %v", c, took)
		}
	}
}

func BenchmarkLargeTestFile(b *testing.B) {
	before := goProject.edited(b, "add cart_test.go "+strings.Repeat(strings.ReplaceAll(goDiscount, "TestDiscount", "TestOther"), 500))
	w := workOf(before, before.edited(b, "{15, 20} => {15, 10}"))
	for b.Loop() {
		Compare(w)
	}
}
