package git

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"reanchor/internal/testkit/fixture"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", "save() { git add -A; git commit -qm \"$1\"; }\n"+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func newRepo(t testing.TB, script string) Repo {
	t.Setenv("GIT_CONFIG_GLOBAL", "/dev/null")
	for _, name := range []string{"AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"} {
		t.Setenv("GIT_"+name, "test")
	}
	dir := t.TempDir()
	sh(t, dir, "git init -qb main\n"+script)
	return must(Find(dir))
}

// expectChanges checks that each file's state, omission or patch contains the wanted text.
func expectChanges(t *testing.T, r Repo, want map[string]string) Snapshot {
	t.Helper()
	s := must(r.Inspect(t.Context(), Options{Commits: true}))
	for _, c := range s.Changes {
		if got := c.State + " " + c.Omitted + c.Patch; want[c.Path] == "" || !strings.Contains(got, want[c.Path]) {
			t.Errorf("%q: got %.200q, want %q", c.Path, got, want[c.Path])
		}
	}
	if len(s.Changes) != len(want) || len(s.Problems) > 0 || s.Head != must(r.Head(t.Context())) {
		t.Errorf("%d changes, head %v, problems %q", len(s.Changes), s.Head, s.Problems)
	}
	return s
}

func TestKindsOfChange(t *testing.T) {
	r := newRepo(t, `odd=$(printf 'a\n\303\251"'); for f in "$odd" -x '*' 'a b' pipe; do echo "$f" >"./$f"; done
		seq 50 >old; echo A=1 >.env; echo B=2 >b.key; seq 500000 >shrunk; printf '\0a' >bin; save one
		for f in "$odd" -x '*' 'a b' bin; do echo edit >>"./$f"; done; git mv old new; echo 51 >>new
		git mv .env moved; mv b.key plain; : >shrunk; rm pipe; mkfifo pipe; ln -s moved link
		seq 500000 >huge; seq 100000 >long; echo API_TOKEN=abc123 >fresh; echo x >go.sum`)
	expectChanges(t, r, map[string]string{
		"a\né\"": "+edit", "-x": "+edit", "*": "+edit", "a b": "+edit", "bin": OmittedBinary, "new": " 50\n+51",
		"moved": OmittedHidden, "b.key": OmittedHidden, "plain": OmittedHidden, "shrunk": OmittedTooLarge, "huge": OmittedTooLarge,
		"pipe": OmittedIrregular, "link": OmittedIrregular, "long": "+1\n", "fresh": "=[masked]", "go.sum": OmittedGenerated,
	})
	before := must(r.Fingerprint(t.Context()))
	sh(t, r.Root, "rm pipe; echo doc >a.md")
	dirty := must(r.Fingerprint(t.Context()))
	sh(t, r.Root, "save two; touch fresh")
	if clean := must(r.Fingerprint(t.Context())); clean.All != dirty.All || dirty.All == before.All {
		t.Errorf("before %v, dirty %v, committed %v", before, dirty, clean)
	}
	sh(t, r.Root, "echo more >>a.md")
	if got := must(r.Fingerprint(t.Context())); got.All == dirty.All || got.Code != dirty.Code {
		t.Errorf("a document changed %v to %v", dirty, got)
	}
}

func TestStatesOfHead(t *testing.T) {
	r := newRepo(t, "mkdir d; echo a >d/a; git add d")
	expectChanges(t, r, map[string]string{"d/a": "+a"})
	sh(t, r.Root, `save one; git worktree add -q --detach .git/linked; git checkout -qb side; echo b >d/a; save two
		git checkout -q main; echo c >d/a; save three; git pack-refs --all; git merge side || true`)
	if s := expectChanges(t, r, map[string]string{"d/a": "+<<<<<<<"}); s.Operation != "merge" || s.CommitCount != 2 {
		t.Errorf("got %+v", s)
	}
	t.Setenv("GIT_DIR", r.GitDir)
	linked := must(Find(r.Root + "/.git/linked/d"))
	if s := expectChanges(t, linked, nil); s.Branch != "" || linked.CommonDir != r.GitDir {
		t.Errorf("got %+v in %+v", s, linked)
	}
	if _, err := r.Commits(t.Context(), strings.Repeat("1", 40), 5); !errors.Is(err, errNoBase) {
		t.Errorf("got %v, want errNoBase", err)
	}
	if _, err := Find(t.TempDir()); !errors.Is(err, ErrNone) {
		t.Errorf("got %v, want ErrNone", err)
	}
}

func TestRunsNoProgramAndLeavesTheIndex(t *testing.T) {
	r := newRepo(t, `fill() { echo 1 >a; echo 1 >b; echo 1 >c; printf 'a diff=x\nb filter=z\nc filter=x=y\n' >.gitattributes; }
		git init -q sub; (cd sub; fill; save one); fill; git submodule -q add ./sub sub; save one
		mark=$PWD/.git/mark; printf '#!/bin/sh\ntouch %s.ran\n' "$mark" >"$mark"; chmod +x "$mark"
		for d in . sub; do (cd $d; echo 2 >a; echo 2 >c; touch -t 200001010000 b; echo new >new; cp "$mark" .git/hooks/post-index-change
			for k in core.pager core.fsmonitor diff.external diff.x.textconv filter.x=y.clean filter.z.process gpg.program; do git config $k "$mark"; done
			for k in filter.z.required filter.x=y.required diff.noprefix log.showSignature; do git config $k true; done
			git config color.ui always; git config status.showUntrackedFiles no); done; cp .git/index .git/before; : >sub/.git/index.lock`)
	expectChanges(t, r, map[string]string{"a": "+2", "new": "+new", "sub": Submodule, "sub/a": "+2", "sub/new": "+new",
		"c": OmittedHidden, "sub/c": OmittedHidden})
	must(r.Fingerprint(t.Context()))
	sh(t, r.Root, "test ! -e .git/mark.ran; cmp .git/index .git/before")
}

func TestErrorsNameTheCause(t *testing.T) {
	r := newRepo(t, `mkdir hung; printf '#!/bin/sh\n/bin/sleep 600\n' >hung/git; chmod +x hung/git`)
	for dir, want := range map[string]string{"/hung": "timed out", "/none": "git is missing"} {
		t.Setenv("PATH", r.Root+dir)
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		if _, err := r.Worktree(ctx); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		cancel()
	}
}

func BenchmarkTenThousandFiles(b *testing.B) {
	r := newRepo(b, `for i in $(seq 10000); do : >f$i; done; touch -t 200001010000 f*; save one; for i in $(seq 10); do echo x >f$i; done`)
	for name, run := range map[string]func(){
		"git status":  func() { sh(b, r.Root, "git --no-optional-locks status --porcelain") },
		"Inspect":     func() { must(r.Inspect(b.Context(), Options{})) },
		"Fingerprint": func() { must(r.Fingerprint(b.Context())) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
}

func TestTenThousandChangedFiles(t *testing.T) {
	r := newRepo(t, `mkdir many; for i in $(seq 10000); do echo $i >many/$i.txt; done; echo charge >payment.go`)
	s := must(r.Inspect(t.Context(), Options{}))
	first, last := s.Changes[0], s.Changes[len(s.Changes)-1]
	if len(s.Changes) != 10001 || last.Omitted != OmittedOverLimit {
		t.Errorf("got %d changes, the last %+v", len(s.Changes), last)
	}
	if first.Path != "payment.go" || !strings.Contains(first.Patch, "+charge") {
		t.Errorf("got %+v first, want payment.go with its patch", first)
	}
}

func TestLargeFilesCannotCrowdOutASmallOne(t *testing.T) {
	r := newRepo(t, `echo kept >kept; save one; for i in 1 2 3 4 5; do yes a | head -c 2097152 >a$i; done; echo small >z`)
	c := must(r.Inspect(t.Context(), Options{})).Changes
	if c[3].Patch == "" || c[4].Omitted != OmittedTooLarge || !strings.Contains(c[5].Patch, "+small") {
		t.Errorf("omitted: %q, %q, %q; want only the second", c[3].Omitted, c[4].Omitted, c[5].Omitted)
	}
}

func TestCommittingManyFilesKeepsTheFingerprint(t *testing.T) {
	r := newRepo(t, `echo kept >kept; save one; for i in $(seq 100); do echo $i >file$i; done`)
	hashed := must(r.Fingerprint(t.Context()))
	sh(t, r.Root, "save two")
	if committed := must(r.Fingerprint(t.Context())); len(hashed.Dirty) != 100 || hashed.All != committed.All {
		t.Errorf("%d new files give %s, and once committed %s", len(hashed.Dirty), hashed.All, committed.All)
	}
}

func TestAModeCountsWhetherOrNotGitTracksIt(t *testing.T) {
	for _, tracked := range []string{"true", "false"} {
		r := newRepo(t, "git config core.fileMode "+tracked+"; echo a >a; save one")
		before := must(r.Fingerprint(t.Context()))
		sh(t, r.Root, "echo b >b; chmod +x a b")
		dirty := must(r.Fingerprint(t.Context()))
		sh(t, r.Root, "save two")
		committed := must(r.Fingerprint(t.Context()))
		sh(t, r.Root, "git rm -q b; chmod -x a")
		if restored := must(r.Fingerprint(t.Context())); committed.All != dirty.All || restored.All != before.All {
			t.Errorf("core.fileMode=%s: before %v, dirty %v, committed %v, restored %v", tracked, before, dirty, committed, restored)
		}
	}
}

func TestOtherObjectFormatAndRewrittenBase(t *testing.T) {
	r := newRepo(t, `rm -rf .git; git init -qb main --object-format=sha256; echo a >a; save one`)
	base := must(r.Head(t.Context())).Commit
	sh(t, r.Root, `git commit -q --amend -m again; echo b >>a`)
	s := must(r.Inspect(t.Context(), Options{Since: base, Commits: true}))
	if len(base) != 64 || s.CommitCount != 1 || s.Commits[0].Subject != "again" || !strings.Contains(s.Changes[0].Patch, "+b") {
		t.Errorf("base %s: got %+v", base, s)
	}
}

func TestNameThatIsNotUTF8(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("its file system refuses such names")
	}
	r := newRepo(t, `f=$(printf 'caf\351'); echo a >"$f"; save one; echo b >>"$f"`)
	expectChanges(t, r, map[string]string{"caf\xe9": "+b"})
}

// A process that git starts can outlive it. On a busy machine, slow reading has the same effect.
func TestGitSucceedsThoughItsStandardErrorStaysOpen(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\n(while test -d \"${0%/*}\"; do sleep 0.1; done) >/dev/null &\necho whole\n"
	fixture.Must(t, os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	var line string
	err := runner{root: dir}.stream(t.Context(), func(out *bufio.Reader) (err error) {
		line, err = out.ReadString('\n')
		return err
	}, "status")
	if err != nil || line != "whole\n" {
		t.Errorf("got %q, %v; want the whole line", line, err)
	}
}
