package git

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/sys/fsutil"
)

func TestTheStoredSumOfTheIndexChangesNoFingerprint(t *testing.T) {
	plain := newRepo(t, `for i in $(seq 520); do echo $i >f$i; done; echo words >README.md; ln -s f1 link; chmod +x f2
		git add .; git commit -qm many`)
	storing := plain
	storing.CacheDir = t.TempDir()
	for _, change := range []string{
		"true", "echo x >>f1; echo y >>README.md; echo new >untracked", "git add f1; echo z >>f1", "chmod +x f3; chmod -x f2", "git add f3",
		"rm f4; git rm -q f5; git rm -q --cached f6", "rm link f7; echo file >link; ln -s f1 f7", "git add -A", "git commit -qm more",
		"git mv f8 moved", "git commit -qm move; mv f9 intended; git add -N intended", "git reset -q --hard; echo a >new; git add -N new",
		"rm new", "git reset -q --hard; echo a >added; git add added; rm added",
		"git reset -q --hard; git checkout -qb other; echo a >f10; git commit -qam a; git checkout -q -; echo b >f10; git commit -qam b; ! git merge other",
		"git reset -q --hard; git update-index --skip-worktree f11; rm f11", "git config core.fileMode false; chmod +x f12",
	} {
		sh(t, plain.Root, change)
		want := must(plain.Fingerprint(t.Context()))
		for _, when := range []string{"before", "after"} {
			if diff := cmp.Diff(want, must(storing.Fingerprint(t.Context()))); diff != "" {
				t.Errorf("%s: %s the sum is stored:\n%s", change, when, diff)
			}
		}
		if !fsutil.Exists(storing.digestFile() + ".index") {
			t.Fatal("no sum was stored")
		}
	}
}
