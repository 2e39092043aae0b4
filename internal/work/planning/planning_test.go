package planning

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"reanchor/internal/testkit/fixture"
)

func TestParse(t *testing.T) {
	for markdown, want := range map[string][]string{
		"- [ ] a\n* [ ] b\n+ [ ] c\n1. [ ] d\n2) [ ] e\n-\t[ ]\tf":                      {"a", "b", "c", "d", "e", "f"},
		"- [x] a\n- [X] b\n- [ ] c":                                                     {"c"},
		"- plain\n- [link](x)\n- [ ]\n- [x](u)\n- [1] note\n[x]: u\n[]byte is\n- [-] a": nil,
		"- [] a\n-[ ] b\n- [ ]c\n[ ] d\n- [  ] e\n• [ ] f\n1. - [ ] g\n2.1 [ ] h":       {"a", "b", "c", "d", "e", "f", "g", "h"},
		"- **[ ] a**\n- **[ ]** b\n- [ ][P] c\n– [\u3000] d\n- <!-- 1 --> [ ] e":        {"**a**", "b", "[P] c", "d", "e"},
		"- [ ] a <!-- b\n- [ ] c --> d\n- [ ] e <!-- f\n  g -->\n<!--\n- [ ] h":         {"a <!-- b", "c --> d", "e", "h"},
		"- [ ] a\n  - [ ] b\n\t- [ ] c\n- [ ] d":                                        {"c\n(part of: a > b)", "b\n(part of: a)", "a", "d"},
		"- Phase\n  - [ ] a":                                                            {"a\n(part of: Phase)"},
		"- [ ] a\n - [ ] b":                                                             {"a", "b"},
		"- [ ] a\nlazy\n\n  more\n  - a point\n\nprose":                                 {"a\nlazy\n  more\n  - a point"},
		"- [ ] a\n## Next\nprose":                                                       {"a"},
		"```\n- [ ] a\n~~~\n- [ ] b\n```\n- [ ] c":                                      {"c"},
		"````md\n```\n- [ ] a\n```\n````\n- [ ] b":                                      {"b"},
		"- [ ] a\n  ```\n  - [ ] b\n  ```\n- [ ] c":                                     {"a\n  ```\n  - [ ] b\n  ```", "c"},
		"<!--\n- [ ] a\n-->\n<!-- - [ ] b -->\n- [ ] c <!-- d -->":                      {"c"},
		"- [ ] strip `<!--`\n- [ ] b":                                                   {"strip `<!--`", "b"},
	} {
		var got []string
		for _, task := range parse(markdown).Open() {
			got = append(got, task.Text())
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: %s", markdown, diff)
		}
	}
}

func TestSkippedLines(t *testing.T) {
	for markdown, want := range map[string][]int{
		"- [ ] a\n- [-] b\n- [~] c\n1. [/] d\n[?] e\n-[>] f\n- [WIP] g":                                             {2, 3, 4, 5, 6, 7},
		"- [ ]\r\n- [x] <!-- a -->\r\n- [ ]* optional\r\n- []byte\r\n- [ ](later) b":                                {1, 2, 3, 4, 5},
		"## [ ] a\n> - [x] b\n| 1 | [ ] | c |\n- d [ ]\n<!-- e --> - [ ] f":                                         {1, 2, 3, 4, 5},
		"☐ a\n- ☑ b\n- ⬜ c\n- \\[ \\] d\n- ( ) e\n- 【 】f":                                                           {1, 2, 3, 4, 5, 6},
		"```\n- [ ] a\n```\n```\n- [ ] b\ncode\n- [-] c":                                                            {5, 7},
		"```\n- [ ] a\n```go\ncode\n```\n- [ ] b":                                                                   {2},
		"\x1b[31m- [ ] a\x1b[0m\n| default | [] |":                                                                  {1},
		"<!-- a\n- [ ] b\n<!-- c -->\n- [ ] d":                                                                      {2},
		"```\n- [-] a\n```\n<!--\n- [ ] b\n-->\n<!-- - [~] c -->":                                                   nil,
		"- [x](u)\n- [a](u)\n- [1] b\n[*]: u\n- [x][1]\nTick `[ ]` in a[ ]\n[]byte\n- [✓] c\n- [ x] d\n- ~~[ ] e~~": nil,
	} {
		path := filepath.Join(t.TempDir(), "tasks.md")
		fixture.Write(t, path, markdown)
		lines, err := SkippedLines(path)
		fixture.Must(t, err)
		var got []int
		for _, line := range lines {
			got = append(got, line.Number)
			if line.Reason == "" || line.Text != strings.TrimSpace(strings.Split(markdown, "\n")[line.Number-1]) {
				t.Errorf("%q: got %+v", markdown, line)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got lines %v, want %v", markdown, got, want)
		}
	}
}

func TestAKeyDependsOnlyOnTheTitle(t *testing.T) {
	for _, markdown := range []string{"- [ ] a", "-[]  a", "[✓] a", "- [ ] a <!-- b", "- [ ] a <!-- b -->"} {
		if got := parse(markdown).Keys(); !slices.Equal(got, []string{"e8b7be43.0"}) {
			t.Errorf("%q: got %q", markdown, got)
		}
	}
}

func TestATaskIsFoundAgain(t *testing.T) {
	second := parse("- [ ] test\n- [ ] test\n- [ ] ship")[1]
	if got, _ := parse("- [ ] new\n- [x] test\n\n* [ ] test").Find(second.Key, second.Title); got.bracket != 2 {
		t.Errorf("found the box after %d others, want 2", got.bracket)
	}
	for markdown, want := range map[string]bool{"- [x] ~~test~~ (done)": true, "- [ ] testing": false, "- [ ] test a\n- [ ] test b": false} {
		if _, found := parse(markdown).Find(second.Key, second.Title); found != want {
			t.Errorf("%q: found = %v", markdown, found)
		}
	}
}

func TestMarkChangesOnlyTheBox(t *testing.T) {
	const (
		before = "# [孛] é\n- [X] a\n- [ ] [P] b\n- [ ] c\n- [] d\n-[  ]e\n• [✔️] f\n- [ x] g\n- [] h"
		after  = "# [孛] é\n- [X] a\n- [x] [P] b\n- [ ] c\n- [x] d\n-[x]e\n• [\t] f\n- [ x] g\n- [] h"
	)
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		}
	}
	for name, saved := range map[string]func(string) string{
		"CRLF and a BOM":  func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"no-break spaces": strings.NewReplacer(" ", noBreakSpace).Replace,
		"Latin-1":         strings.NewReplacer("é", "\xe9").Replace,
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
	} {
		path := filepath.Join(t.TempDir(), "tasks.md")
		fixture.Write(t, path, saved(before))
		fixture.Must(t, os.Chmod(path, 0o640))
		fixture.Must(t, os.Symlink(path, path+".link"))
		old, _ := os.Stat(path)
		_, err := Mark(path+".link", func(list Checklist) {
			list[1].Done, list[3].Done, list[4].Done, list[5].Done = true, true, true, false
		})
		fixture.Must(t, err)
		// The tab stands for the new space, which is plain even among no-break spaces.
		got, want := fixture.ReadFile(t, path), strings.ReplaceAll(saved(after), "\t", " ")
		if now, _ := os.Stat(path); got != want || now.Mode() != old.Mode() {
			t.Errorf("%s: %q with mode %v", name, got, now.Mode())
		}
	}
}

func TestRelevant(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	for name, content := range map[string]string{
		"docs/features/001-login/spec.md":          "",
		"docs/features/001-login/tasks.md":         "- [x] a",
		"docs/features/002-csv-import/plan.md":     "",
		"docs/features/002-csv-import/tasks.md":    "- [x] Read\n- [ ] Quote",
		"docs/architecture/decisions/001-go.md":    "",
		"docs/architecture/decisions/002-queue.md": "",
		"docs/sprints/sprint-9.md":                 "",
		"docs/sprints/sprint-10.md":                "",
		"plans/TODO.md":                            "- [ ] Ship",
	} {
		fixture.Write(t, filepath.Join(root, name), content)
	}
	fixture.Write(t, filepath.Join(outside, "login/tasks.md"), "- [ ] a secret")
	fixture.Must(t, os.Symlink(outside, filepath.Join(root, "specs")))
	fixture.Must(t, os.Symlink(filepath.Join(outside, "login/tasks.md"), filepath.Join(root, "docs/sprints/sprint-11.md")))

	sprint, open := Document{Path: "docs/sprints/sprint-10.md"}, Document{"docs/features/002-csv-import/tasks.md", "Quote"}
	login := []Document{{Path: "docs/features/001-login/spec.md"}, {Path: "docs/features/001-login/tasks.md"}, sprint}
	for name, c := range map[string]struct {
		patterns, touched []string
		branch            string
		want              []Document
	}{
		"nothing to go by": {branch: "main", want: []Document{sprint, open}},
		"the branch":       {branch: "feat/csv_import-fixes", want: []Document{{Path: "docs/features/002-csv-import/plan.md"}, open, sprint}},
		"a touched path":   {touched: []string{"src/login/form.go"}, want: login},
		"a read decision": {
			touched: []string{filepath.Join(root, "docs/architecture/decisions/002-queue.md")},
			want:    []Document{{Path: "docs/architecture/decisions/002-queue.md"}, sprint, open},
		},
		"own patterns": {patterns: []string{"./plans/", "../*/login"}, want: []Document{{"plans/TODO.md", "Ship"}}},
	} {
		if diff := cmp.Diff(c.want, Relevant(root, c.patterns, c.touched, c.branch)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func FuzzChecklist(f *testing.F) {
	f.Add("# Plan [1]\n- [ ] one\n  more\n  - [x] two\n```\n- [ ] code\n```\n1. [\u00a0] three\r\n<!-- - [ ] no -->")
	f.Add("\xff\xfe-\x00 \x00[\x00 \x00]\x00 \x00a\x00")
	f.Add("-[]a\n• [✓] b <!--\n[  ] c\n- <!-- [ ] --> [ ] d\n- [<!-- ] --> ] e")
	f.Add("\ufeff* [X] \xff[\n")
	path := filepath.Join(f.TempDir(), "tasks.md")
	f.Fuzz(func(t *testing.T, content string) {
		fixture.Write(t, path, content)
		before, err := Mark(path, func(list Checklist) {
			for i := range list {
				list[i].Done = true
			}
		})
		if err != nil {
			return
		}
		if after, _ := Read(path); len(after.Open()) > 0 || !slices.Equal(after.Keys(), before.Keys()) {
			t.Fatalf("ticking %+v gives %+v", before, after)
		}
	})
}
