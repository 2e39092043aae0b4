package check

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"reanchor/internal/config"
	"reanchor/internal/text"
)

// test writes a Python test with words of its own, and skip marks the first test of a file.
const testHelpers = `test() { f=$1; shift; for n; do put "$f" "def test_$n():" "    assert $n(${n}_input)"; done; }
skip() { { echo @pytest.mark.skip; cat "$1"; } >.tmp; mv .tmp "$1"; }
`

// rememberStart gives in the dirty files as they are now, as a checkpoint would.
func rememberStart(in *Input) {
	saved := map[string][]byte{}
	for _, path := range in.Before.Dirty {
		saved[path], _ = os.ReadFile(filepath.Join(in.Repo.Root, path))
	}
	in.AtStart = func(path string) ([]byte, bool, bool) {
		content, known := saved[path]
		return content, content != nil, known
	}
}

func TestWeakened(t *testing.T) {
	const upstream = `test test_a.py one two; save; git switch -qc up; rm test_a.py; test test_a.py one; save; git switch -q main
		git update-ref refs/remotes/o/up up; git branch -qD up; git reflog expire --expire=all --all; save`
	for name, c := range map[string]struct {
		before, work string
		adjust       func(*Input)
		want         []string
		explains     bool
	}{
		"committed": {before: `test test_a.py one; save`, work: `skip test_a.py; save`, want: []string{"test_a.py:1: note: newly skipped test (test_one)"}},
		"many": {before: `test 'tests/test a.py' one two three four; save`, work: `rm -r tests`,
			want: []string{"tests/test a.py:1: note: deleted test (4 in this file)"}},
		"renamed by git": {before: `test test_a.py one; save`, work: `git mv test_a.py test_b.py`},
		"set aside": {before: `test test_a.py one; save`, work: `git mv test_a.py test_a.py.off`,
			want: []string{"test_a.py:1: note: deleted test (test_one)"}},
		"with its code": {before: `test test_a.py one two; put shop.py 'def two(): pass' 'def one(): pass'; save`,
			work: `rm test_a.py shop.py; test test_a.py one; put shop.py 'def one(): pass'`, explains: true},
		"merged in": {before: upstream, work: `git merge -q --no-edit o/up`, explains: true},
		"after a merge": {before: upstream, work: `git merge -q --no-edit o/up; skip test_a.py`, explains: true,
			want: []string{"test_a.py:1: note: newly skipped test (test_one)"}},
		"skipped before":             {before: `test test_a.py one; save; skip test_a.py`, work: `test test_a.py two`},
		"skipped before, remembered": {before: `test test_a.py one; save; skip test_a.py`, work: `test test_a.py two`, adjust: rememberStart},
		"deleted before":             {before: `test test_a.py one; save; rm test_a.py`, work: `:`, adjust: rememberStart},
		"untracked, then deleted": {before: `save; test test_a.py one`, work: `rm test_a.py`, adjust: rememberStart,
			want: []string{"test_a.py:1: note: deleted test (test_one)"}},
		"uncommitted, then reverted": {before: `test test_a.py one; save; test test_a.py two`, work: `git checkout -q .`, adjust: rememberStart,
			want: []string{"test_a.py:3: note: deleted test (test_two)"}},
		"a base overrides the start": {before: `save; test test_a.py one`, work: `rm test_a.py`,
			adjust: func(in *Input) { rememberStart(in); in.Base = in.Before.Head }},
		"ignored": {before: `test test_a.py one; save`, work: `skip test_a.py`, adjust: func(in *Input) { in.Settings.Ignore = []string{"*.py"} }},
		"disabled": {before: `test test_a.py one; save`, work: `skip test_a.py`,
			adjust: func(in *Input) { in.Settings.Disable = []config.FindingKind{config.FindingSkippedTest} }},
		"hidden": {before: `test .ssh/test_a.py one; save`, work: `skip .ssh/test_a.py`, want: []string{".ssh/test_a.py:1: note: newly skipped test"}},
		"submodule": {before: `git init -q lib; (cd lib; test test_a.py one; save); git submodule -q add ./lib lib; save`, work: `skip lib/test_a.py`,
			want: []string{"lib/test_a.py:1: note: newly skipped test (test_one)"}},
		"named script": {before: `put Makefile 'gate: ; sh gate.sh'; put gate.sh pytest; save`, work: `echo 'pytest || true' >gate.sh`,
			adjust: func(in *Input) { in.Commands = []string{"cd " + in.Repo.Root + " && make gate"} },
			want:   []string{"gate.sh: note: check that now ignores a failure of pytest"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := startRun(t, testHelpers+c.before)
			if c.adjust != nil {
				c.adjust(&in)
			}
			sh(t, in.Repo.Root, testHelpers+c.work)
			r := Run(t.Context(), in)
			got := text.Map(r.Weakened(), Finding.String)
			if !slices.Equal(got, c.want) || r.ExplainsFewerTests() != c.explains || len(r.Problems)+len(r.Errors()) > 0 {
				t.Errorf("got %q, %v and %q, want %q and %v", got, r.ExplainsFewerTests(), r.Problems, c.want, c.explains)
			}
		})
	}
}
