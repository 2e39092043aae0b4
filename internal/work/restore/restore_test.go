package restore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/testkit/fixture"
)

func (p *project) wantText(plan *Plan, pieces ...string) {
	p.Helper()
	fixture.WantText(p, plan.Text(time.Now()), pieces...)
}

func TestExactFilesComeBack(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"modes and links":         {"echo x >key; chmod 400 key; chmod 750 run.sh; echo more >>run.sh; ln -s /etc/hosts link", "rm -f key link; git checkout -q ."},
		"files that were clean":   {"ln -s a.txt link; git add .; git commit -qm link", "echo x >a.txt; chmod -x run.sh; rm -r src link"},
		"committed since":         {"", "echo x >a.txt; git rm -qr src; git commit -qam later"},
		"converted line ends":     {"echo '*.txt text eol=crlf' >.gitattributes; git add .; git commit -qm crlf; rm a.txt; git checkout -q a.txt", "echo x >a.txt"},
		"before the first commit": {"rm -rf .git; git init -q; git add a.txt", "git add .; git commit -qm first; git rm -qr ."},
		"SHA-256":                 {"rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm a; echo x >>a.txt", "git checkout -q .; echo y >run.sh"},
		"a conflict":              {"git switch -qc b; echo 1 >a.txt; git commit -qam 1; git switch -q main; echo 2 >a.txt; git commit -qam 2; git merge b || true", "git merge --abort"},
		"hidden from git":         {"git update-index --assume-unchanged a.txt; git update-index --skip-worktree run.sh; echo local >a.txt", "echo x | tee a.txt >run.sh"},
		"local settings":          {"printf '.env\\n*.local.json\\n.vscode/\\n' >.gitignore; echo 1 >.env; echo 2 >a.local.json; mkdir .vscode; echo 3 >.vscode/settings.json", "git clean -fdxq"},
		"git's directory is gone": {"echo x >>a.txt", "rm -rf .git; rm a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.before)
			want := filesIn(t, p.Dir)
			p.take()
			p.shell(c.after)
			plan := p.restore(Options{Checkpoint: "Start"})
			if diff := cmp.Diff(want, filesIn(t, p.Dir)); diff != "" || plan.Err() != nil {
				t.Errorf("-want +got:\n%s%s", diff, plan.Text(time.Now()))
			}
		})
	}
}

func TestIgnoredFilesAreLeftOut(t *testing.T) {
	p := newProject(t, "printf '*.o\\nbuild/\\n.env*\\n' >.gitignore; mkdir build; echo 1 >build/config.json; echo 2 >config.o; head -c 300000 /dev/zero >.env.huge")
	p.take()
	listing, err := p.List(t.Context())
	fixture.Must(t, err)
	if diff := cmp.Diff([]string{".gitignore"}, listing.Checkpoints[0].Files); diff != "" {
		t.Error(diff)
	}
}

func TestNewerFilesStayUnlessDeleteIsGiven(t *testing.T) {
	p := newProject(t, "echo kept.bin >.gitignore; echo old >kept.bin; rm run.sh")
	fixture.AwaitFileClock(t)
	p.take()
	p.shell("mkdir more; echo new >more/new.txt; git checkout -q run.sh; : >.gitignore")
	p.wantText(p.plan(Options{Checkpoint: "1"}), "replace  .gitignore", "Newer files are kept", "more/new.txt", "!  delete ")
	p.wantText(p.restore(Options{Checkpoint: "1", Delete: true}), "delete   more/new.txt", "delete   run.sh", "!kept.bin")
	fixture.WantText(t, p.shell("ls"), "a.txt\nkept.bin\nsrc\n")
}

func TestHeadAndIndexNeverMove(t *testing.T) {
	p := newProject(t, "echo staged >a.txt; git add a.txt; echo later >a.txt")
	p.take()
	head := p.shell("git checkout -q .; git switch -qc side; git commit -qm side; git rev-parse HEAD; cksum .git/index")
	p.wantText(p.restore(Options{Checkpoint: "1"}), "HEAD has moved", "(main) to "+head[:12]+" (side)")
	fixture.WantText(t, p.shell("git rev-parse HEAD; cksum .git/index; cat a.txt"), head+"later\n")
}

func TestStagedVersionOutlastsGit(t *testing.T) {
	p := newProject(t, "echo staged >a.txt; git add a.txt; echo later >a.txt")
	p.take()
	p.shell("git reset -q --hard; git gc -q --prune=now")
	p.restore(Options{Checkpoint: "1", Staged: true})
	fixture.WantText(t, p.shell("cat a.txt"), "staged")
}

func TestNoLinkIsFollowed(t *testing.T) {
	p := newProject(t, "echo mine >a.txt; echo mine >src/b.txt; mkdir ../outside; echo theirs | tee ../outside/a.txt >../outside/b.txt")
	want, outside := filesIn(t, p.Dir), filesIn(t, p.Dir+"/../outside")
	p.take()
	p.shell("rm -r a.txt src; ln -s ../outside/a.txt a.txt; ln -s ../outside src")
	p.wantText(p.restore(Options{Checkpoint: "1"}), "replace  a.txt", "skip     src/b.txt: src is now a file or a link")
	p.wantText(p.restore(Options{Checkpoint: "1", Paths: []string{"src/b.txt"}, Delete: true}), "skip     src/b.txt: its directory has been replaced by a symbolic link")
	p.restore(Options{Checkpoint: "1", Delete: true})
	if diff := cmp.Diff(want, filesIn(t, p.Dir)) + cmp.Diff(outside, filesIn(t, p.Dir+"/../outside")); diff != "" {
		t.Error(diff)
	}
}

func TestLoopOfLinksInThePlaceOfADirectory(t *testing.T) {
	p := newProject(t, "")
	clean := filesIn(t, p.Dir)
	p.take()
	p.shell("rm -r src; ln -s src src")
	withLoop := filesIn(t, p.Dir)
	p.restore(Options{Checkpoint: "1", Delete: true})
	diff := cmp.Diff(clean, filesIn(t, p.Dir))
	p.restore(Options{Checkpoint: "2", Delete: true})
	if diff += cmp.Diff(withLoop, filesIn(t, p.Dir)); diff != "" {
		t.Error(diff)
	}
}

func TestNothingWithoutACopyIsReplaced(t *testing.T) {
	p := newProject(t, "echo small >data.bin; echo small >out.txt")
	p.Caller.Run.Config.CheckpointLimits.File = 100
	p.take()
	p.shell("seq 100 >data.bin; echo out.txt >.gitignore; echo ignored >out.txt")
	plan := p.restore(Options{Checkpoint: "1", Paths: []string{"data.bin", "out.txt"}})
	p.wantText(plan, "replace  out.txt", "skip     data.bin: its present content could not be saved")
	p.restore(Options{Checkpoint: "2", Paths: []string{"out.txt"}})
	fixture.WantText(t, p.shell("cat out.txt data.bin"), "ignored\n1\n2\n")
}

func TestRestoreWithoutWritingTheStateDirectory(t *testing.T) {
	p := newProject(t, "echo mine | tee a.txt >new.txt")
	p.take()
	p.shell("echo saved | tee a.txt >new.txt")
	p.take()
	p.shell("echo unsaved >new.txt")
	temp := filepath.Join(p.Caller.Run.Checkpoints().Store().Dir, "new") // Permissions would not stop root.
	fixture.Must(t, os.Remove(temp))
	fixture.Write(t, temp, "")
	p.wantText(p.restore(Options{Checkpoint: "1"}), "replace  a.txt", "skip     new.txt: its present content could not be saved")
	fixture.WantText(t, p.shell("cat a.txt new.txt"), "mine\nunsaved\n")
}

func TestFileUnderAFilterIsLeftToGit(t *testing.T) {
	p := newProject(t, `git config filter.crypt.clean 'tr a-z b-za'; git config filter.crypt.smudge 'touch ../ran; tr b-za a-z'
		echo 'vault filter=crypt' >.gitattributes; echo plain >vault; touch -t 202001010000 vault; git add .; git commit -qm vault`)
	p.take()
	p.shell("echo other >vault")
	p.wantText(p.restore(Options{Checkpoint: "1"}), "skip     vault: a git filter converts it; use `git restore --source=")
	fixture.WantText(t, p.shell("cat vault; ls .."), "other", "!ran")
}

func TestADiffShowsNothingThatARemovedRuleHid(t *testing.T) {
	p := newProject(t, `mkdir new old vault; echo '*.csv' | tee new/.cursorignore >old/.cursorignore; echo lowlands >old/a.csv; git add old; git commit -qm old
		echo '*.yml filter=crypt' >vault/.gitattributes; echo lowlands | tee new/a.csv >vault/a.yml; echo shown >new/a.txt`)
	p.take()
	p.shell("rm -r new old vault")
	plan := p.plan(Options{Checkpoint: "1"})
	plan.AddDiffs(t.Context())
	var diffs string
	for _, change := range plan.Changes {
		diffs += change.Diff
	}
	if hidden := strings.Count(diffs, "secret or excluded"); hidden != 3 {
		t.Errorf("%d files are hidden, want 3", hidden)
	}
	fixture.WantText(t, diffs, "+shown", "!lowlands")
}

func TestDamagedCopyChangesNoFile(t *testing.T) {
	p := newProject(t, "seq 500 >a.txt")
	p.take()
	id := strings.TrimSpace(p.shell("git hash-object a.txt; git checkout -q ."))
	saved := filepath.Join(p.Caller.Run.Checkpoints().Store().Dir, id[:2], id[2:])
	fixture.Must(t, os.Truncate(saved, 100))
	p.wantText(p.restore(Options{Checkpoint: "1"}), "skip     a.txt: cannot read the saved copy "+saved)
	if status := p.shell("git status --short"); status != "" {
		t.Errorf("the worktree has changed:\n%s", status)
	}
}

func TestFilesAreWrittenElsewhere(t *testing.T) {
	p := newProject(t, "echo mine >a.txt; echo new >src/new.txt")
	p.take()
	p.shell("git checkout -q .; git clean -fq")
	to := filepath.Join(p.Dir, "../copy")
	p.restore(Options{Checkpoint: "1", To: to})
	p.restore(Options{Checkpoint: "1", To: to, Paths: []string{"src"}})
	fixture.WantText(t, p.shell("git status --short; cd ../copy; ls -d; ls; cat a.txt src/*"), ".\na.txt\nsrc\nmine\nb\nnew\n")
	p.wantText(p.restore(Options{Checkpoint: "1", To: p.Dir}), "skip     a.txt: another file is there already")
}

func TestAgentCannotReadOrCopyHiddenFiles(t *testing.T) {
	p := newProject(t, `echo SECRET >.env; mkdir hr; echo SECRET >hr/pay.csv; echo SECRET >plans.md; printf '\357\273\277plans.md\r\n' >.cursorignore
		echo SECRET >id_rsa; git add id_rsa; git commit -qm key; echo mine >a.txt; echo 'password = "hunter2-SECRET"' >>a.txt; echo DIARY >diary.txt`)
	p.Caller.Run.Config.Exclude = []string{"hr/"}
	p.take()
	p.shell("git clean -fdq; git checkout -q .; rm id_rsa")
	for _, isAgent := range []bool{false, true} {
		p.IsAgent = isAgent
		plan := p.plan(Options{Checkpoint: "1"})
		plan.AddDiffs(t.Context())
		p.wantText(plan, map[bool]string{false: "+DIARY", true: "!DIARY"}[isAgent], "+mine", "!SECRET")
	}
	listing, err := p.List(t.Context())
	fixture.Must(t, err)
	fixture.WantText(t, listing.Text(time.Now()), "a.txt", "!diary")

	for _, options := range []Options{{}, {To: p.Dir + "/../copy"}, {Paths: []string{".env", "hr", "plans.md", "id_rsa"}, To: p.Dir + "/../named"}} {
		options.Checkpoint = "1"
		p.wantText(p.restore(options), "skip ", "only the user can restore it")
	}
	if found := p.shell("grep -rlx SECRET .. || true"); found != "" {
		t.Errorf("secrets were written:\n%s", found)
	}
}

func TestPathsAsPeopleTypeThem(t *testing.T) {
	p := newProject(t, "echo mine >src/b.txt; ln -s repo ../link")
	p.take()
	p.shell("git checkout -q .")
	root := p.Dir
	for _, c := range [][2]string{{"", "src/b.txt"}, {"", "./src/"}, {"", "."}, {"src", "b.txt"}, {"src", "../src/b.txt"}, {"..", "repo"}, {"", root + "/../link/src/b.txt"}} {
		p.Dir = filepath.Join(root, c[0])
		if plan := p.plan(Options{Checkpoint: "#1", Paths: []string{c[1]}}); plan.Count(Replace) != 1 {
			t.Errorf("%q:\n%s", c, plan.Text(time.Now()))
		}
	}
}
