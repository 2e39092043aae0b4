package check

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"reanchor/internal/config"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

const prelude = `export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=t GIT_AUTHOR_EMAIL=t@example.com
export GIT_COMMITTER_NAME=t GIT_COMMITTER_EMAIL=t@example.com
save() { git add -A; git commit -qm save --allow-empty; }
put() { f=$1; shift; mkdir -p "$(dirname "$f")"; printf '%s\n' "$@" >>"$f"; }
mark='<<<<<<< x' token=ghp_"R8kq2LmZ7vXw4NcT9bYd3HsJ6fGa1PeU5oKi"
`

func sh(t testing.TB, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", prelude+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// startRun returns the input for a run that begins after script.
func startRun(t testing.TB, script string) Input {
	root := fixture.Dir(t)
	sh(t, root, "git init -qb main; "+script)
	r, err := git.Find(root)
	fixture.Must(t, err)
	now, err := r.Fingerprint(t.Context())
	fixture.Must(t, err)
	before := &protocol.Repository{Root: root, Head: now.Head.Commit, Known: Known(t.Context(), r, config.CheckSettings{}, redact.Paths{})}
	for path, mark := range now.Dirty {
		before.Dirty, before.Marks = append(before.Dirty, path), append(before.Marks, mark)
	}
	return Input{Repo: r, Before: before}
}

func TestFindings(t *testing.T) {
	const upstream = `save; git switch -qc up; put theirs.go "$mark"; save; git switch -q main
		git update-ref refs/remotes/o/up up; git branch -qD up; git reflog expire --expire=all --all; save`
	for name, c := range map[string]struct{ before, work, want string }{
		"unborn":     {`:`, `put 'é "a".go' x "$mark" ======= '>>>>>>> y'; save`, `é "a".go:2 conflict error`},
		"CRLF":       {`put a.py x; save`, `printf '=======\r\n' >>a.py`, "a.py:2 conflict error"},
		"underlines": {`save`, `put a.md Heading =======; put a.py '"""' Example ======= '"""'`, ""},
		"quoted":     {`save`, `put a.md '~~~' "$mark" '~~~'; put test_a.py 'x = """' "$mark" '"""'; put testdata/a "$mark"`, ""},
		"in a test":  {`save`, `put a_test.go "$mark"`, "a_test.go:1 conflict error"},
		"leftovers": {`save`, `put a.js 'console.log(1)' 'f("TODO: console.log(")' '// TODO x' 'debugger;' 'x.debugger = 1'`,
			"a.js:1 debug note,a.js:3 todo note,a.js:4 debug note"},
		"programs":     {`save`, `put a.go 'package main' 'fmt.Println(context.TODO())'; put a.py 'import argparse' 'print(1)'`, ""},
		"secret":       {`save`, `put a.txt $token`, "a.txt:1 secret error"},
		"in the index": {`put a x; save`, `put a $token; git add a; echo x >a`, "a:2 secret error"},
		"secret files": {`put .gitignore /.env; put b/.env A=1; git add .gitignore; git commit -qm x`, `put .env $token; put a/.env A=1; git add b`,
			"a/.env:0 secret note,b/.env:0 secret error"},
		"encrypted": {`git config filter.crypt.clean 'tr a-z n-za-m'; put .gitattributes '* filter=crypt' '.gitattributes !filter'; put a.go '// TODO x'; save`,
			`put .env $token; git add .env; put new.txt $token; echo $token >>a.go`, ""},
		"in LFS": {`put .gitattributes '*.bin filter=lfs'; save`, `head -c 3000000 /dev/zero >new.bin`, ""},
		"large":  {`head -c 1500000 /dev/zero >old; save`, `mv old moved; head -c 3000000 /dev/zero >new; git add new`, "new:0 large error"},
		"tests": {`put a_test.go 'func TestA() { one() }' 'func TestB() {' 'b() }' 'func TestC() { c() }'; save`,
			`rm a_test.go; put a_test.go 'func TestRenamed() {' 'b()' 't.Skip() }'; put b_test.go 'func TestC() { c() }'`,
			"a_test.go:1 deleted-test note,a_test.go:3 skipped-test note"},
		"moved":        {`put a.go '// TODO x'; save`, `mv a.go b.go`, ""},
		"there before": {`save; put a.go "$mark"; put b.go '// TODO old'`, `rm b.go; put b.go '// TODO new' '// TODO old'`, "b.go:1 todo note"},
		"merged in":    {upstream, `put mine.go "$mark"; save; git merge -q --no-edit o/up`, "mine.go:1 conflict error"},
		"merging":      {upstream, `git merge -q --no-commit o/up`, ""},
		"rebased":      {upstream, `put mine.go "$mark"; save; git rebase -q o/up`, "mine.go:1 conflict error"},
		"switched":     {upstream, `git switch -q --detach o/up`, ""},
		"pushed":       {`save`, `put a.go "$mark"; save; git update-ref refs/remotes/o/main HEAD`, "a.go:1 conflict error"},
		"unmerged": {`put a 0; save; git switch -qc b; put a 1; save; git switch -q main; put a 2; save`,
			`! git merge b`, "a:0 conflict note,a:2 conflict error"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startRun(t, c.before)
			sh(t, s.Repo.Root, c.work)
			r := Run(t.Context(), s)
			var got []string
			for _, f := range r.Findings {
				got = append(got, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Kind, f.Severity))
			}
			want := strings.FieldsFunc(c.want, func(r rune) bool { return r == ',' })
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) || len(r.Problems) > 0 || strings.Contains(fmt.Sprint(r), "ghp_") {
				t.Errorf("got %q and %q, want %q", got, r.Problems, want)
			}
		})
	}
}

func TestRunListsFilesAndReportsAMissingBase(t *testing.T) {
	s := startRun(t, `put same x; save; put author.go x`)
	sh(t, s.Repo.Root, `put auth.go x; git add auth.go; git commit -qm x; touch -t 200001010000 same`)
	if got := fmt.Sprint(Run(t.Context(), s).Files); got != "[{auth.go added auth  false} {author.go untracked code  true}]" {
		t.Error(got)
	}
	s.Before.Head = strings.Repeat("1", 40)
	if r := Run(t.Context(), s); len(r.Problems) == 0 {
		t.Error("got no problem for a missing base")
	}
}

func TestProposals(t *testing.T) {
	root := fstest.MapFS{"Makefile": {Data: []byte("test: all\n")}}
	for _, name := range []string{"my svc/go.mod", "my svc/a/a.go", "web/pnpm-lock.yaml", "bun/bun.lock",
		"py/pyproject.toml", "py/tests/test_a.py", "rs/Cargo.toml"} {
		root[name] = &fstest.MapFile{}
	}
	for _, name := range []string{"web/app/package.json", "bun/package.json"} {
		root[name] = &fstest.MapFile{Data: []byte(`{"scripts": {"test": "vitest"}}`)}
	}
	for file, want := range map[string]string{
		"my svc/a/testdata/x": "(cd './my svc' && go test ./a)",
		"my svc/gone/a.go":    "(cd './my svc' && go test ./...)",
		"web/app/a.ts":        "(cd ./web/app && pnpm test)",
		"bun/a.ts":            "(cd ./bun && bun run test)",
		"py/src/a.py":         "(cd ./py && pytest ./tests/test_a.py)",
		"rs/src/lib.rs":       "(cd ./rs && cargo test)",
		"a.c":                 "make test",
		"README.md":           "",
	} {
		checks, _, _ := propose(root, rankByRisk([]File{{Path: file}}, nil), nil)
		if got := strings.Join(checks, "; "); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		} else if facts := shell.Observe(got, "/"); got != "" && (!facts.Check || !facts.Proves) {
			t.Errorf("the gate would not count %q", got)
		}
	}
}

func BenchmarkTenThousandFiles(b *testing.B) {
	const files = `for i in $(seq 10000); do : >f$i.go; done; touch -t 200001010000 f*; save; `
	const edits = `for i in $(seq 10); do put f$i.go x; done; `
	for name, c := range map[string][2]string{"edits": {"", edits}, "commits and earlier edits": {"put f99.go x", edits + "git commit -qm x f1.go"}} {
		b.Run(name, func(b *testing.B) {
			s := startRun(b, files+c[0])
			sh(b, s.Repo.Root, c[1])
			for b.Loop() {
				Run(b.Context(), s)
			}
		})
	}
}
