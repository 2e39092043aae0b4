package shell

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWrites(t *testing.T) {
	const (
		diff  = " <<'E'\n--- a/d/a\t2020-01-01\n+++ b/d/a\t2020-01-01\n@@ -1 +1 @@\n--- x\n+++ y\n--- a/d/b\n+++ /dev/null\n@@ -1 +0,0 @@\n-z\nE"
		patch = "*** Begin Patch\n*** Update File: d/a\n*** Move to: d/b\n@@\n+*** Add File: x\n*** End Patch"
	)
	root := t.TempDir()
	for _, file := range []string{"d/a", "in/a.go", "in/b.go"} {
		path := filepath.Join(root, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	// The lines are listed by what they write. A "+" marks a recursive write.
	for want, lines := range map[string][]string{
		"d/a": {
			"echo >d/a", "echo >>d/a 2>&1", "x &>d/a", "x &>>d/a", "x >|d/a", "x 2>d/a", "x >&d/a", ">d/a", "{ x; } >d/a", "exec >d/a", "x --help >d/a",
			"cat >d/a <<E\nrm b\nE", "x | sudo tee -a d/a >/dev/null", "cd d && touch a", "(cd in); touch d/a", "bash -lc 'cd d; rm a'",
			"env X=1 timeout 5 rm -f ./d/../d/a", `f=d; rm "$f/a" "$other"`, "sed -i s/a/b/ d/a", "sed -Ei.bak -e s/a/b/ d/a", "sed -i '' s/a/b/ d/a",
			"perl -pi -e s/a/b/ d/a", "perl -0lpi.bak -E s/a/b/ d/a", "ruby -pi -e x d/a", "gawk -i inplace 1 d/a", "yq -i .a=1 d/a",
			"cp x d/a", "cp x/a d", "cp x/a d/", "cp -t d x/a", "install -m 644 x d/a", "ln -sf x d/a", "cd d; ln -s ../x/a", "rsync -av x/a d",
			"unlink d/a", "truncate -s 0 d/a", "touch -r x d/a", "dd if=x of=d/a", "chmod +x d/a", "chmod -x d/a", "chmod 644 d/a", "chown me d/a",
			"git rm -f d/a", "git -C d rm a", "curl -sSLo d/a u", "curl --output-dir d -o a u", "wget -qO d/a u", "sort -o d/a x", "tar czf d/a in",
			"gofmt -l -w d/a", "npx prettier@3 --config x --write d/a", "yarn eslint --fix d/a", "python -m black -l 80 d/a", "ruff format d/a",
			"patch d/a x.diff", "patch -o d/a x x.diff", "echo $(rm d/a)", "ls | xargs -I{} cp {} d/a",
		},
		"d": {
			"rmdir d", "gofmt -w d", "go fmt ./d/...", "find d -name '*.o' -delete", "find d -maxdepth 1 -delete", "rsync -a in/ d", "cp -r in/. d",
			"find d -name '*.go' -exec sed -i s/a/b/ {} +", "cp $x d/", "cp none/* d", "cp -T x d", "ln -sfn x d", "tar xf x -C d", "unzip x -d d",
			"ls | xargs cp -t d", "git clean -fd d", "rsync -a --delete --exclude x in/ d",
		},
		"d+": {
			"rm -rf d/", "chmod -R go-w d", "git rm -r d", "find d -delete", "find d -type f -exec rm {} +", "rsync -a --delete in/ d", "mv d $x",
			"git checkout main -- d", "git checkout origin/v1.2 d", "git restore --source=HEAD~1 d", "git restore -s main -SW d",
		},
		"d/a+ b":        {"mv d/a b", "git mv d/a b"},
		"d/a+ in/a":     {"mv d/a in", "mv -t in d/a"},
		"d/a+ d/a.bak":  {"mv d/a{,.bak}"},
		"d/a.go d/b.go": {"cp in/*.go d", "touch d/{a,b}.go"},
		"d/*.go":        {"rm d/*.go", `for f in d/*.go; do sed -i s/a/b/ "$f"; done`},
		"**/*.go":       {"git rm '*.go'"},
		"d/new":         {"mkdir -p -m 700 d d/new", "install -d d/new"},
		"/elsewhere/a":  {"cp d/a /elsewhere/", "sed s/a/b/ d/a >/elsewhere/a", "cd $x; rm b /elsewhere/a"},
		"a b":           {"patch" + diff},
		"p d/a d/b":     {"cat >p" + diff + "\ngit apply p", "cat >p" + diff + "\npatch -p1 <p"},
		"d/a d/b": {
			"patch -p1" + diff, "patch -d d -p 2" + diff, "git apply" + diff, "git apply --3way -" + diff, "cat" + strings.Replace(diff, "\n", " | git apply\n", 1),
			"apply_patch <<'E'\n" + patch + "\nE", "apply_patch '" + patch + "'",
		},
		"d/b d/a": {"git apply <<E\ndiff --git a/d/a b/d/b\nrename from d/a\nrename to d/b\nE"},
		"": {
			"cat d/a", "grep -i x d/a 2>&1 >&2 >&-", "sed -n 1p d/a", "perl -Mstrict -ne print d/a", "perl x.pl -i d/a", "awk 1 d/a", "wc <d/a",
			"git diff d/a", "git add d/a", "git commit -m 'rm d/a > d/b'", "cat <<E\nrm d/a\nE", "cat" + diff, "git rm --cached d/a", "git rm -n d/a",
			"git checkout -- d/a d/b", "git checkout HEAD -- d/a", "git checkout d/a d/b", "git checkout gone.go d/a", "git checkout main",
			"git checkout -b d main", "git restore d/a", "git restore --source=HEAD d/a", "git restore --staged -s main d/a", "git stash", "git stash push d/a",
			"git rm -r . ':!d'", "reanchor restore 1 d/a", "git apply --check" + diff, "git apply --cached" + diff, "patch --dry-run -p1" + diff, "git apply x.diff",
			"gofmt -l d", "prettier --check d/a", "black --check d/a", "ruff check d/a", "rsync -an x d", "rsync d/a host:d/a", "curl -o - u", "sort d/a",
			"rm $x", "rm $(ls d/*)", "rm $x/*", "cp d/a $x", "cp d/a $x/..", "ls | xargs cp in/a.go d/a", "tee >(grep '*')", "mkdir -p d", "find d -name x",
			"find d -exec grep x {} +", "tar tf d/a", "rm --help d/a", "if then (",
		},
	} {
		for _, line := range lines {
			var got []string
			for _, write := range Writes(line, root) {
				path := strings.TrimPrefix(write.Path, root+"/")
				if write.Recursive {
					path += "+"
				}
				got = append(got, path)
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s: got %q, want %q", line, got, want)
			}
		}
	}
}
