package planning

import (
	"path/filepath"
	"slices"
	"testing"

	"reanchor/internal/testkit/fixture"
)

func FuzzChecklist(f *testing.F) {
	f.Add("# Plan [1]\n- [ ] one\n  more\n  - [x] two\n```\n- [ ] code\n```\n1. [\u00a0] three\r\n<!-- - [ ] no -->")
	f.Add("\xff\xfe-\x00 \x00[\x00 \x00]\x00 \x00a\x00")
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
