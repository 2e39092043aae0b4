package git

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reanchor/internal/testkit/fixture"
)

func TestFiltersAreThoseThatGitFinds(t *testing.T) {
	paths := []string{
		"a.key", "A.KEY", "d/a.key", "d/pub.key", "d/e/pub.key", "vault", "vault/a", "vault/x/b", "vault/.gitattributes", "d/vault/a",
		"top", "d/top", "a b.txt", "{a,b}", "a", "dir/a", "d/own", "own", "d/e/own", "m.txt", "n.txt", "x.info", "d/x.info", "x.user", "y.user",
		"d/a1.bin", "d/ab.bin", "p/q/r/deep", "#comment",
	}
	for _, ignoreCase := range []bool{false, true} {
		r := newRepo(t, fmt.Sprint("mkdir d; git config core.attributesFile .git/own; git config core.ignoreCase ", ignoreCase))
		for name, content := range map[string]string{
			".gitattributes": "\ufeff*.key filter=crypt diff=crypt\r\n#comment filter=no\r\n  vault/** filter=vault\n.gitattributes !filter\n/top\tfilter=top\n" +
				"\"a b.txt\" filter=quoted\n{a,b} filter=braces\ndir/ filter=no\n[attr]sealed filter=macro -text\nm.txt sealed\nn.txt sealed -filter\n" +
				"y.user -filter\n**/a[0-9].bin filter=class\np/**/deep filter=deep\n*.key text\n",
			"d/.gitattributes":     "/pub.key -filter\nown filter=nested\n*.info filter=no\n",
			".git/info/attributes": "*.info filter=info\n",
			".git/own":             "*.user filter=user\n",
		} {
			fixture.Write(t, filepath.Join(r.Root, name), content)
		}
		attributes := r.Attributes()
		answers := must(r.runner().output(t.Context(), append([]string{"check-attr", "-z", "filter", "--"}, paths...)...))
		for answer := range slices.Chunk(splitNUL(answers), 3) {
			want := answer[2]
			if want == "unspecified" || want == "unset" {
				want = ""
			}
			if got := attributes.Filter(answer[0]); got != want {
				t.Errorf("with ignoreCase %v, %q has the filter %q, and for git %q", ignoreCase, answer[0], got, want)
			}
		}
	}
}

// Stand-ins for the two programs. They convert a file as the real ones do, as far as git can tell.
const (
	fakeLFS = `git config filter.lfs.clean 'cat >.git/in; id=$( (sha256sum || shasum -a 256) <.git/in | cut -c-64); cp .git/in .git/$id
			printf "version https://git-lfs.github.com/spec/v1\noid sha256:$id\nsize $(( $(wc -c <.git/in) ))\n"'
		git config filter.lfs.smudge 'cat .git/$(sed -n "s/^oid sha256://p")'
		echo 'data/* filter=lfs' >.gitattributes`
	fakeCrypt = `git config filter.git-crypt-ops.clean 'git-crypt clean'; git config filter.git-crypt-ops.smudge 'git-crypt smudge'
		echo 'data/* filter=git-crypt-ops' >.gitattributes`
)

func TestFilteredFilesAreChangedOnlyIfGitSaysSo(t *testing.T) {
	for name, c := range map[string]struct{ program, setup, omitted string }{
		"a stand-in for LFS":       {"", fakeLFS, OmittedFiltered},
		"a stand-in for git-crypt": {"", fakeCrypt, OmittedHidden},
		"LFS":                      {"git-lfs", "git lfs install --local; git lfs track 'data/*'", OmittedFiltered},
		"git-crypt":                {"git-crypt", "git-crypt init; echo 'data/* filter=git-crypt diff=git-crypt' >.gitattributes", OmittedHidden},
		"git-crypt with a key":     {"git-crypt", "git-crypt init -k ops; echo 'data/* filter=git-crypt-ops' >.gitattributes", OmittedHidden},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			if c.program == "" {
				bin := t.TempDir()
				fixture.Must(t, os.WriteFile(filepath.Join(bin, "git-crypt"), []byte("#!/bin/sh\nexec tr a-z n-za-m\n"), 0o700))
				t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
			} else if _, err := exec.LookPath(c.program); err != nil {
				t.Skip(err)
			}
			r := newRepo(t, c.setup+`
				mkdir data; for f in fresh touched edited staged mode gone; do echo "plain $f" >data/$f; done; echo a >a; save one
				git rm -q --cached data/fresh; rm data/fresh; git checkout -q HEAD data/fresh
				touch -t 200001010000 data/touched .git/index`) // An index that is not newer than a file makes git read it.
			expectChanges(t, r, nil)
			clean, start := must(r.Fingerprint(t.Context())), must(r.Head(t.Context())).Commit

			sh(t, r.Root, `echo 'PLAIN edited' >data/edited; echo more >>data/staged; git add data/staged; touch -t 200001010000 data/staged
				chmod +x data/mode; rm data/gone; echo 'plain new' >data/new; echo b >>a`)
			expectChanges(t, r, map[string]string{
				"data/edited": c.omitted, "data/staged": c.omitted, "data/mode": c.omitted, "data/gone": c.omitted, "data/new": c.omitted, "a": "+b",
			})
			if staged, _ := must(r.Dirty(t.Context())).Find("data/staged"); !staged.IsInIndex {
				t.Errorf("got %+v, want it to be as the index has it", staged)
			}
			dirty := must(r.Fingerprint(t.Context()))
			edited, _ := must(r.Dirty(t.Context())).Find("data/edited")
			digest := must(r.Hasher(t.Context()).Digests(t.Context(), []DirtyFile{edited}))[0]

			sh(t, r.Root, "save two; touch -t 200101010000 data/*")
			if committed := must(r.Fingerprint(t.Context())); committed.All != dirty.All || dirty.All == clean.All {
				t.Errorf("clean %v, dirty %v, committed %v", clean, dirty, committed)
			}
			if want := strings.TrimSpace(sh(t, r.Root, "git rev-parse HEAD:data/edited")); digest.Blob != want {
				t.Errorf("the file's blob was taken to be %s, and git made %s", digest.Blob, want)
			}
			var changed []string
			for _, d := range must(must(r.Worktree(t.Context())).Diff(t.Context(), start, func(l Line) { changed = append(changed, l.Text) })) {
				changed = append(changed, d.Path)
			}
			if want := []string{"b", "a", "data/edited", "data/gone", "data/mode", "data/new", "data/staged"}; !slices.Equal(changed, want) {
				t.Errorf("the lines and the files since the start are %q, want %q", changed, want)
			}
		})
	}
}

func TestAnUnknownFilterIsNeverRunAndItsFilesAreOnlyNamed(t *testing.T) {
	r := newRepo(t, `git config filter.seal.clean 'touch .git/ran; tr a-z n-za-m'; mkdir d; echo '*.yml filter=seal' >d/.gitattributes
		for i in $(seq 210); do echo plain >d/$i.yml; done; save one; touch -t 200001010000 .git/index; rm .git/ran; echo more >>d/1.yml`)
	expectChanges(t, r, map[string]string{"d/1.yml": OmittedHidden})
	sh(t, r.Root, "test ! -e .git/ran")
}

func TestRemovingAnIgnoreFileDoesNotShowWhatItExcluded(t *testing.T) {
	r := newRepo(t, `mkdir d; echo '*.csv' >d/.cursorignore; echo private >d/a.csv; echo public >d/a.txt; echo public >a.csv; save one; rm -r d a.csv`)
	expectChanges(t, r, map[string]string{"d/.cursorignore": "-*.csv", "d/a.csv": OmittedHidden, "d/a.txt": "-public", "a.csv": "-public"})
}

func TestTheTopOfABareRepositoryIsNoWorktree(t *testing.T) {
	for name, script := range map[string]string{
		".bare":           "git clone -q --bare . top/.bare; echo 'gitdir: ./.bare' >top/.git",
		"a bare .git":     "git clone -q --bare . top/.git",
		"config.worktree": "git clone -q --bare . top/.git; cd top; git config extensions.worktreeConfig true; git config --unset core.bare; git config --worktree core.bare yes; cd ..",
	} {
		outer := newRepo(t, "echo a >a; save one; "+script+"; git -C top worktree add -q main; mkdir top/notes; echo b >>top/main/a")
		linked := must(Find(outer.Root + "/top/main"))
		expectChanges(t, linked, map[string]string{"a": "+b"})
		for _, dir := range []string{outer.Root + "/top", outer.Root + "/top/notes"} {
			if r, err := Find(dir); !errors.Is(err, ErrNone) || CommonDirOf(dir) != linked.CommonDir {
				t.Errorf("%s: in %s got %+v, %v, and the common directory %q", name, dir, r, err, CommonDirOf(dir))
			}
		}
	}
}
