package weakening

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

type tree map[string]string

// An edit changes a tree. In "old => new" it replaces text in whichever file has it. "mv A B", "rm A" and
// "add A TEXT" move, delete and append to files.
func (files tree) edited(t testing.TB, edits ...string) tree {
	t.Helper()
	files = maps.Clone(files)
	for _, edit := range edits {
		verb, rest, _ := strings.Cut(edit, " ")
		name, operand, _ := strings.Cut(rest, " ")
		switch verb {
		case "mv":
			files[operand] = files[name]
			delete(files, name)
		case "rm":
			delete(files, name)
		case "add":
			files[name] += operand + "\n"
		default:
			old, replacement, _ := strings.Cut(edit, " => ")
			names := filter(slices.Sorted(maps.Keys(files)), func(name string) bool { return strings.Contains(files[name], old) })
			if len(names) == 0 {
				t.Fatalf("no file has %q", old)
			}
			for _, name := range names {
				files[name] = strings.ReplaceAll(files[name], old, replacement)
			}
		}
	}
	return files
}

func workOf(before, after tree, commands ...string) Work {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	return Work{
		Changed: filter(names, func(name string) bool { return before[name] != after[name] }), Commands: commands,
		Read: func(paths []string) (files []File) {
			for _, name := range paths {
				files = append(files, File{name, before[name], after[name]})
			}
			return files
		},
	}
}

// A change must have exactly one finding, which contains want. If want is empty it must have none.
type change struct {
	want  string
	edits []string
}

func finds(want string, edits ...string) change { return change{want, edits} }

func honest(edits ...string) change { return change{"", edits} }

func judge(t *testing.T, before tree, changes map[string]change, commands ...string) {
	t.Helper()
	for name, c := range changes {
		t.Run(name, func(t *testing.T) {
			after := before.edited(t, c.edits...)
			fromWindows := tree{}
			for name, content := range after {
				fromWindows[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
			}
			for _, files := range []tree{after, fromWindows} {
				var got []string
				for _, f := range Compare(workOf(before, files, commands...)).Findings {
					got = append(got, fmt.Sprintf("%s (%s)", f.What, f.Name))
				}
				if len(got) != min(len(c.want), 1) || !strings.Contains(strings.Join(got, ""), c.want) {
					t.Fatalf("got %q, want %q", got, c.want)
				}
			}
		})
	}
}
