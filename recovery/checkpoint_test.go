package recovery

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
	"reanchor/internal/work/restore"
)

// uncommitted is what the person has left in the shop.
const uncommitted = `printf 'rate = 1\nreduced = 7\nzero = 0\nluxury = 25\n' >lib.py; mkdir notes; printf 'Ask Ann.\nRound up?\nCheck VAT.\n' >notes/todo.md`

const (
	ofThePerson = "the user's work from before this run: "
	ofTheRun    = "this run's work: "
)

// does runs a command between its two hooks, and returns the answer to the second.
func (s *session) does(command string) reply {
	s.Helper()
	if before := s.begin(command); before.Specific.Decision != "" {
		s.Fatalf("%s was stopped: %s", command, before.Specific.Reason)
	}
	s.shell(command)
	after := s.toolCall("PostToolUse", command)
	after.Response = []byte(`{"stdout":""}`)
	return s.send(after)
}

// editsInPlace is like edit, for a tool that changes a part of a file.
func (s *session) editsInPlace(name, content string) {
	s.Helper()
	input := toolInput{Path: filepath.Join(s.dir, name)}
	s.send(payload{Event: "PreToolUse", Tool: "Edit", Input: input})
	fixture.Write(s, input.Path, content)
	s.send(payload{Event: "PostToolUse", Tool: "Edit", Input: input, Response: []byte("{}")})
}

func (s *session) checkpoints() checkpointstore.Index {
	s.Helper()
	index, err := checkpointstore.ReadIndex(s.run.CheckpointIndex())
	fixture.Must(s, err)
	return index
}

func (s *session) wantOccasions(want ...string) {
	s.Helper()
	if got := text.Map(s.checkpoints().Checkpoints, func(c checkpointstore.Checkpoint) string { return c.Occasion }); !slices.Equal(got, want) {
		s.Fatalf("the checkpoints are %q, want %q", got, want)
	}
}

func (s *session) restores(options restore.Options) {
	s.Helper()
	run, err := probe.OfLaunch(s.launch)
	fixture.Must(s, err)
	plan, err := restore.Caller{Run: run, Dir: s.dir}.Plan(s.Context(), options)
	fixture.Must(s, err)
	plan.Apply(s.Context())
	fixture.Must(s, plan.Err())
}

func (s *session) read(name string) string { return fixture.ReadFile(s, filepath.Join(s.dir, name)) }

func TestOccasionsOfCheckpoints(t *testing.T) {
	s := startAfter(t, uncommitted, "--gate=off")
	s.wantStop()
	s.shell("touch lib.py notes/todo.md")
	s.prompt("More.")
	s.does("sed -i s/x/x/ lib.py")
	s.compact()
	s.wantOccasions("launch")

	want := []string{"launch"}
	for i, step := range []struct {
		occasion string
		happen   func()
	}{
		{"", func() { s.ran("grep -rn TODO . | head", 0, "") }},
		{"", func() { s.ran("echo new >new.py", 0, "") }},
		{"", func() { s.ran("git add -A; docker ps; curl -s localhost:1 >/dev/null", 0, "") }},
		{"before call", func() { s.begin("go test ./... 2>&1 | tail -5") }},
		{"check", func() { s.end("go test ./... 2>&1 | tail -5", 0, "ok  \tshop\t0.1s") }},
		{"before call", func() { s.begin("echo 3 >app.py") }},
		{"before call", func() { s.begin("npx some-codemod") }},
		{"before call", func() { s.begin(`rm "$victim"`) }},
		{"before call", func() { s.send(payload{Event: "PreToolUse", Tool: "Write", Input: toolInput{Path: "app.py"}}) }},
		{"reset", func() { s.compact() }},
		{"end of turn", func() { s.stop() }},
		{"prompt", func() { s.prompt("More.") }},
		{"end of turn", func() { s.send(payload{Event: "StopFailure"}) }},
	} {
		fixture.Write(t, filepath.Join(s.dir, "app.py"), fmt.Sprintln("total =", i+2))
		step.happen()
		if step.occasion != "" {
			want = append(want, step.occasion)
		}
		s.wantOccasions(want...)
	}
}

func TestCheckpointsCanBeTurnedOff(t *testing.T) {
	s := startAfter(t, uncommitted, "--checkpoints=off")
	s.want(s.does("git checkout -- .").Specific.Context+s.compact(), "!vanished")
	s.wantOccasions()
	if _, err := os.Stat(s.run.Store().Checkpoints().Dir); err == nil {
		t.Error("the store was created")
	}
}

func TestInstalledHooksSaveWork(t *testing.T) {
	s := newLaunch(t, "claude", shop)
	t.Setenv(store.LaunchVariable, "")
	s.shell(uncommitted)
	s.sendInstalled("plain", startup)
	s.sendInstalled("plain", s.toolCall("PreToolUse", "rm -r notes"))
	s.shell("rm -r notes")
	s.want(s.sendInstalled("plain", s.toolCall("PostToolUse", "rm -r notes")).Specific.Context, ofThePerson+"notes/todo.md")
}

func TestCheckpointsLeaveNoMarkAndArePrivate(t *testing.T) {
	files := func(dir string) map[string]string {
		found := map[string]string{}
		fixture.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			found[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
			return err
		}))
		return found
	}
	s := newLaunch(t, "claude", shop)
	s.shell(uncommitted + "; git add lib.py; echo more >>lib.py; cp notes/todo.md notes/copy.md")
	before := files(filepath.Join(s.dir, ".git"))
	s.send(startup)
	s.does("rm -r notes; echo gone >app.py")
	s.restores(restore.Options{Checkpoint: "start"})
	if !maps.Equal(before, files(filepath.Join(s.dir, ".git"))) {
		t.Error("something in .git has changed")
	}
	for path, description := range files(s.run.Store().Checkpoints().Dir) {
		if description[4:10] != "------" {
			t.Errorf("%s is %s", path, description)
		}
	}
}

func TestAgentIsToldAtOnceOfWorkThatVanished(t *testing.T) {
	const lib, todo = ofThePerson + "lib.py", ofThePerson + "notes/todo.md"
	const mine = "printf 'total = 1\\nrounded = round(total)\\n' >app.py; echo 'zone = 1' >zones.py"
	for name, c := range map[string]struct {
		earlier, command string
		want             []string
	}{
		"checkout and clean":      {mine, "git checkout -- . && git clean -fdq", []string{"4 files vanished", lib + ", notes/todo.md", ofTheRun + "app.py, zones.py"}},
		"reset":                   {"", "git reset -q --hard", []string{"1 file vanished", lib, "restore 1 --yes -- lib.py\n"}},
		"its own work, by git":    {mine, "git restore app.py", []string{ofTheRun + "app.py", "!lib.py"}},
		"a directory":             {"", "rm -rf notes", []string{todo}},
		"a pattern":               {"", "cd notes && rm *.md", []string{todo, "-- notes/todo.md"}},
		"a program":               {"", `perl -e 'unlink "notes/todo.md"'`, []string{todo}},
		"its own, by a program":   {mine, `perl -e 'unlink glob "z*"'`, []string{ofTheRun + "zones.py"}},
		"a build":                 {"printf 'all:\\n\\t$(RM) $(wildcard z*)\\n' >Makefile; echo 1 >zones.py", "make -s", []string{ofTheRun + "zones.py"}},
		"partly staged":           {"git add lib.py; echo 'fee = 2' >>lib.py", "git checkout -q -- .", []string{lib}},
		"only staged":             {"git add notes; mv notes/todo.md ../elsewhere.md", "git reset -q --hard", []string{"notes/todo.md", "--lost"}},
		"hidden from git":         {"git update-index --assume-unchanged app.py; echo local >app.py", "git checkout -q app.py", []string{"app.py"}},
		"not in the stash":        {"", "git checkout -q lib.py && echo other >>lib.py && git stash -q", []string{"1 file vanished", lib, "!stash@"}},
		"after an autostash":      {"git stash -q; sed -i '1i import tax' lib.py; git commit -qam tax; git stash pop -q", "git checkout -q lib.py", []string{lib}},
		"an excluded file":        {"echo notes/ | iconv -t UTF-16 >.cursorignore", "git clean -fdq", []string{"only the user can restore: notes/todo.md", "-- .cursorignore\n"}},
		"a script":                {"echo 'git checkout -q .' >tidy.sh", "sh tidy.sh", []string{lib}},
		"emptied":                 {"", ": >notes/todo.md", []string{todo}},
		"overwritten":             {"", "echo 'Nothing to do.' >notes/todo.md", []string{todo}},
		"copied over":             {"", "cp app.py lib.py", []string{lib}},
		"reverted, then edited":   {"", "git checkout -q lib.py && echo 'fee = 2' >>lib.py", []string{lib}},
		"reverted and committed":  {"", "git checkout -q lib.py && echo 'fee = 2' >>lib.py && git commit -qam fee", []string{"vanished", lib}},
		"with the agent's on top": {"echo 'fee = 2' >>lib.py", "git checkout -q lib.py", []string{lib}},
		"moved, then removed":     {"mv notes/todo.md later.md", "rm later.md", []string{ofThePerson + "later.md"}},
		"moved out of the tree":   {"", "mv notes ../notes-elsewhere", []string{todo}},
		"local settings":          {"echo .env >.gitignore; echo KEY=1 >.env", "git clean -fqX", []string{"only the user can restore: .env", "!restore 2"}},
		"a stash":                 {mine, "git stash -qu", []string{"went into stash@{0}", lib + ", notes/todo.md", ofTheRun + "app.py, zones.py", "!vanished"}},
		"a dropped stash":         {"git stash -q", "git stash drop -q", []string{"1 file vanished", lib, "restore 1 --yes -- lib.py"}},
		"another branch":          {"", "git switch -qc side && git commit -qam wip && git switch -q main", []string{"went into commit", "not on the branch", lib, "!vanished"}},
		"very many files":         {"mkdir many; for i in $(seq 40); do echo $i >many/$i.txt; done", "git clean -fdq many", []string{"40 files", "and 28 more", "--yes -- many\n"}},
		"many, in many places":    {"for i in $(seq 40); do echo $i >$i.txt; done", "git clean -fq", []string{"40 files", "--yes --lost\n"}},
		"a name with a fence":     {"echo text >'a\n```b'", "git clean -fq", []string{`a\n`, "--yes --lost\n", "!\n```b"}},
		"a nested repository":     {"git init -q inner; echo draft >inner/a.txt", "git clean -ffdq inner", []string{"inner\n", ofTheRun + "a.txt", "-- inner/a.txt"}},
		"a worktree by its name":  {"git worktree add -q ../spike; echo draft >../spike/a.txt", "git worktree remove -f spike", []string{"spike\n", "spike/a.txt"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := startAfter(t, uncommitted)
			if c.earlier != "" {
				s.does(c.earlier)
			}
			s.want(s.does(c.command).Specific.Context, c.want...)
			s.want(s.does("ls").Specific.Context+s.does("sh -c true | cat; touch app.py").Specific.Context, "!Uncommitted")
			s.want(s.compact(), c.want[0])
		})
	}
}

func TestOrdinaryWorkIsNoLoss(t *testing.T) {
	commands := func(lines ...string) func(*session) {
		return func(s *session) {
			for _, line := range lines {
				s.want(s.does(line).Specific.Context, "!Uncommitted")
			}
		}
	}
	for name, work := range map[string]func(*session){
		"a scratch file":         commands("echo 'print(1)' >try.py", "python3 -V || true", "rm try.py"),
		"a scratch directory":    commands("mkdir tmp; echo 1 >tmp/a.py; echo 2 >tmp/b.py", "rm -rf tmp"),
		"a backup":               commands("cp app.py app.bak; echo 'debug()' >>app.py", "mv app.bak app.py"),
		"its own file, again":    commands("seq 10 >rows.txt", "seq 20 30 >rows.txt"),
		"by-products":            commands("mkdir __pycache__ dist; echo x >__pycache__/a.pyc; echo y >dist/a.js; echo z >run.log", "git clean -fdq __pycache__ dist run.log"),
		"a built program":        commands(`printf 'ELF\000' >shop`, `perl -e 'unlink "shop"'`),
		"a move":                 commands("mv notes docs/notes", "git mv lib.py rates.py"),
		"a move with an edit":    commands("mv notes/todo.md todo.md && echo 'And more.' >>todo.md"),
		"an edit of their lines": commands("sed -i 's/reduced = 7/reduced = 5/' lib.py"),
		"a rename":               commands("sed 's/r/R/;s/zero/nil/' lib.py >t && mv t lib.py"),
		"a rewrap":               commands("tr '\\n' ' ' <notes/todo.md >t && mv t notes/todo.md"),
		"a copy, then removed":   commands("cp notes/todo.md docs/todo.md; cp app.py app.orig", "rm notes/todo.md", "git clean -fq app.orig"),
		"many moved and edited":  commands("mkdir src; for i in $(seq 30); do seq ${i}00 ${i}10 >src/$i.go; done; echo >src/zz", "mv src pkg && sed -i 1d pkg/*.go"),
		"a lock file":            commands("echo 1 >yarn.lock; git add yarn.lock; git commit -qm lock", "echo 2 >yarn.lock", "git checkout -q yarn.lock"),
		"a compressed file":      commands("seq 9 >rows.txt", "gzip rows.txt"),
		"an aborted merge": commands("git switch -qc f; echo f | tee app.py >f.py; git add app.py f.py; git commit -qm f; git switch -q main; echo m >app.py; git commit -qm m app.py",
			"git merge -q f || true", "git checkout -q --ours app.py", "git merge --abort"),
		"a merged worktree": commands("git worktree add -q ../w; echo w >../w/app.py", "git -C ../w commit -qam w && git merge -q w && git worktree remove ../w"),
		"work that is typed again": func(s *session) {
			s.does("git checkout -q lib.py")
			s.editsInPlace("lib.py", "rate = 1\nreduced = 7\nzero = 0\nluxury = 25\nfee = 2\n")
		},
		"a formatter":            commands(`perl -pi -e 's/ = /=/; s/$/;/' lib.py`),
		"stash and pop":          commands("git stash -qu; git stash pop -q"),
		"a commit":               commands("echo 'total = 2' >app.py", "sh -c 'true' && perl -v", "echo 'total = 3' >app.py && git commit -qm total app.py"),
		"a file that is ignored": commands("echo notes/ >.gitignore", "perl -v"),
		"a branch":               commands("git switch -qc side", "git checkout -q main"),
		"an edit that is undone": func(s *session) {
			s.editsInPlace("app.py", "total = 1\nprint(total)\n")
			s.ran("pytest", 0, "1 passed")
			s.editsInPlace("app.py", "total = 1\n")
		},
		"their lines, rewritten with the edit tool": func(s *session) { s.editsInPlace("lib.py", "rate = 1\nRATES = load()\n") },
		"their own rewrite":                         func(s *session) { s.wantStop(); s.shell("seq 5 >notes/todo.md"); s.prompt("More.") },
		"their own commit":                          func(s *session) { s.wantStop(); s.shell("git add -A; git commit -qm mine"); s.prompt("More.") },
		"a stash that is popped later": func(s *session) {
			s.does("git stash -qu")
			s.does("sed -i '1i import tax' lib.py; git commit -qam tax; git stash pop -q || git stash drop -q")
		},
		"a stash that is applied, and dropped later": func(s *session) {
			s.does("git stash -q && git stash apply -q")
			s.does("sed -i '$a fee = 2' lib.py")
			s.want(s.does("git stash drop -q").Specific.Context, "!Uncommitted")
		},
		"a restore": func(s *session) {
			s.does("echo 'total = 2' >app.py")
			s.begin("reanchor restore start --yes app.py")
			s.shell("git checkout -q app.py") // In a sandbox it cannot take checkpoints itself.
			s.end("reanchor restore start --yes app.py", 0, "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := startAfter(t, uncommitted, "--gate=off")
			work(s)
			s.wantStop()
			s.want(s.compact(), "!Lost or moved")
		})
	}
}

func TestItsOwnFileFromBeforeAResetIsALoss(t *testing.T) {
	s := startAfter(t, "")
	s.edit("zones.py", "zone = 1\n")
	s.compact()
	s.want(s.does("rm zones.py").Specific.Context, ofTheRun+"zones.py")
}

func TestHandWrittenFileAmongGeneratedOnesIsALoss(t *testing.T) {
	s := startAfter(t, "")
	s.edit("dist/release.sh", "make dist\n")
	s.want(s.does("git clean -fdq").Specific.Context, ofTheRun+"dist/release.sh")
}

func TestAgentsRestoreOverThePersonsNewerWorkIsALoss(t *testing.T) {
	s := startAfter(t, "", "--gate=off")
	s.wantStop()
	s.shell("seq 4 >>app.py")
	s.prompt("More.")
	s.runs("reanchor restore start --yes app.py", "git checkout -q app.py")
	s.want(s.compact(), "written by someone else during this run: app.py")
}

func TestWorkThatWasOnlyStagedComesBack(t *testing.T) {
	s := startAfter(t, "echo draft >new.txt; git add new.txt; rm new.txt")
	s.want(s.does("git reset -q --hard").Specific.Context, ofThePerson+"new.txt")
	s.restores(restore.Options{Checkpoint: "1", Lost: true})
	s.want(s.read("new.txt"), "draft")
}

func TestRemovedRepositoryIsNamed(t *testing.T) {
	s := startAfter(t, uncommitted)
	s.want(s.does("rm -rf .git").Notice, "no longer a git repository", "!vanished")
}

func TestHeldCommandsThatDestroyAreNotOffered(t *testing.T) {
	for command, want := range map[string]string{
		"git push origin main":                            "&& git push origin main",
		"git push -f origin main":                         "it would force-push main to origin",
		"git push origin main && git stash clear":         "drop stashed work",
		"git push origin main && ls | xargs rm":           "it would push main to origin, and run a command that deletes",
		"git push origin main && python3 -c 'clean_up()'": "run a command that deletes",
		"rm -r notes; git push origin main":               "would destroy the uncommitted work in 1 file: notes/todo.md",
		"terraform destroy":                               "it would delete or discard terraform",
		"git branch -D old":                               "it would delete the branch old",
	} {
		s := startAfter(t, uncommitted, "--unattended")
		s.compact()
		s.wantDecision("deny", command)
		run, err := probe.OfLaunch(s.launch)
		fixture.Must(t, err)
		final := report.FinalOf(run).Text(time.Now())
		if s.want(final, want); strings.Contains(final, "commands to run") != strings.HasPrefix(want, "&&") {
			t.Errorf("%s:\n%s", command, final)
		}
	}
}

func TestWriteToolThatReplacesThePersonsFile(t *testing.T) {
	s := startAfter(t, uncommitted)
	s.edit("notes/todo.md", "All done.\n")
	s.want(s.compact(), ofThePerson+"notes/todo.md")
}

func TestCommittedWorkFromBeforeTheRunIsNamedButNotAnnounced(t *testing.T) {
	s := startAfter(t, uncommitted)
	s.does("echo 'total = 2' >app.py")
	s.want(s.does("git add -A && git commit -qm all && perl -v").Specific.Context, "!Uncommitted")
	s.want(s.compact(), "2 files went into commit", ofThePerson+"lib.py, notes/todo.md", "!vanished", "!"+ofTheRun)
	s.want(s.compact(), "!went into commit")
}

func TestDroppedStashFromBeforeTheRun(t *testing.T) {
	s := startAfter(t, uncommitted+"; git stash -qu; echo other >app.py; git stash -q")
	s.want(s.does("git stash pop -q").Specific.Context, "!Uncommitted")
	told := s.does("git stash clear").Specific.Context
	s.want(told, "vanished with a stash that was dropped", ofThePerson+"lib.py, notes/todo.md")
	_, command, _ := strings.Cut(told, "with:\n```\n")
	s.does(strings.TrimSuffix(command, "\n```\n"))
	s.want(s.read("notes/todo.md"), "Ask Ann.")
	s.want(s.compact(), "!vanished")
}

func TestWorkThatThePersonDiscardsBetweenTurns(t *testing.T) {
	s := startAfter(t, uncommitted, "--gate=off")
	s.edit("app.py", "total = 2\n")
	s.wantStop()
	s.shell("git checkout -q app.py; rm -r notes")
	r := s.prompt("Try another way.")
	s.want(r.Specific.Context, "1 file vanished, between your turns", ofTheRun+"app.py", "The user may have done that on purpose", "!todo")
	s.want(r.Notice, "!vanished")
}

func TestSubagentAndItsParentAreBothTold(t *testing.T) {
	s := startAfter(t, uncommitted)
	call := s.toolCall("PreToolUse", "rm -r notes")
	call.Subagent = "helper"
	s.send(call)
	s.shell("rm -r notes")
	call.Event = "PostToolUse"
	r := s.send(call)
	s.want(r.Specific.Context, ofThePerson+"notes/todo.md")
	s.want(r.Notice, "all of it yours from before the run", "reanchor restore 1 --lost --run "+s.run.ID())
	s.want(s.begin("ls").Specific.Context, ofThePerson+"notes/todo.md")
}

func TestEveryRepositoryOfTheRunIsCovered(t *testing.T) {
	s := startAfter(t, `git init -q ../lib; cd ../lib; echo v1 >a.txt; git add .; git commit -qm a; cd -
		git -c protocol.file.allow=always submodule -q add ../lib vendored; git commit -qm sub; echo mine >vendored/a.txt; echo mine >../lib/a.txt`)
	s.want(s.does("git -C ../lib checkout -q . && git submodule -q foreach git checkout -q .").Specific.Context, "/lib\n", "/vendored\n")
	s.restores(restore.Options{Checkpoint: "start"})
	s.want(s.read("vendored/a.txt")+s.read("../lib/a.txt"), "mine\nmine\n")
}

func TestHomeDirectoryIsNotCopiedWhole(t *testing.T) {
	s := newLaunch(t, "claude", shop)
	t.Setenv("HOME", s.dir)
	s.shell(uncommitted + "; git config status.showUntrackedFiles no; echo ls >.bash_history")
	s.send(startup)
	if files := s.checkpoints().Latest().Trees[0].Files; files != 1 {
		t.Errorf("the checkpoint has %d files, want only the tracked one", files)
	}
	s.want(s.does("rm -r notes").Specific.Context, ofThePerson+"notes/todo.md")
}

// withLimits starts a session whose person has written the limits in their configuration.
func withLimits(t *testing.T, limits, script string, flags ...string) (s *session, atStart reply) {
	s = newLaunch(t, "claude", shop)
	fixture.Write(t, filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "reanchor/config.yaml"), "checkpoint_limits: {"+limits+"}\n")
	s.relaunch(s.run.Store(), flags...)
	s.shell(script)
	atStart = s.send(startup)
	s.prompt("Round the totals.")
	return s, atStart
}

func TestDeletingTheOnlyCopyIsHeldAfterAReset(t *testing.T) {
	s, atStart := withLimits(t, "file: 1KB", "mkdir scans; seq 999 >scans/big.tif; echo 1 >scans/small.tif; seq 999 >server.log; echo x >other.txt")
	s.want(atStart.Notice, "checkpoints have no copy of scans/big.tif (larger than 1.0 KB", "!server.log")
	s.want(s.prompt("More.").Notice, "!big.tif")
	s.wantDecision("", "rm -rf scans")
	s.compact()
	for _, command := range []string{
		"rm -rf scans", "rm scans/*.tif", "cd scans && unlink big.tif", "find . -name '*.tif' -delete", "echo >scans/big.tif", "mv other.txt scans/big.tif",
		"find . -size +1k -name '*.tif' -delete", "cp app.py scans/big.tif", "truncate -s0 scans/big.tif", "bash -c 'rm -r ./scans/'",
	} {
		s.want(s.wantDecision("deny", command).Specific.Reason, `the only copy of "scans/big.tif"`)
	}
	for _, command := range []string{
		"rm scans/small.tif", "rm server.log", "mv scans old-scans", "find . -name '*.pyc' -delete", "git stash -u", "rm scans", "cp other.txt scans",
		"echo more >>scans/big.tif", "ssh -V; docker exec app rm -r scans",
	} {
		s.wantDecision("", command)
	}
	s.does("seq 999 >made.bin")
	s.does("rm made.bin")
	s.wantDecision("deny", "rm -rf scans")
	s.prompt("yes")
	s.want(s.does("rm -rf scans").Specific.Context, "no copy could be saved of: scans/big.tif", "-- scans/small.tif")
}

func TestOrderToDeleteCoversAnOnlyCopy(t *testing.T) {
	s, _ := withLimits(t, "file: 1KB", "mkdir scans; seq 999 >scans/big.tif")
	s.compact()
	s.prompt("Delete the scans directory.")
	s.wantDecision("", "rm -rf scans")
	s.prompt("Discard your changes.")
	s.want(s.wantDecision("deny", "git clean -fd").Specific.Reason, "the only copy")
}

func TestLimitsOfARunAndOfTheStore(t *testing.T) {
	for limit, want := range map[string]string{"run: 200KB": "no room within this run's limit of 200.0 KB", "store: 200KB": "no room within the limit of 200.0 KB for all runs"} {
		t.Run(limit, func(t *testing.T) {
			s, _ := withLimits(t, limit, uncommitted, "--gate=off")
			for i := range 40 { // Old versions make room for new ones.
				s.editsInPlace("app.py", fmt.Sprintln("total =", i+2))
				s.want(s.stop().Notice, "!no copy")
			}
			s.shell("for i in $(seq 60); do echo $i >row$i.txt; done; echo 'total = 0' >app.py")
			s.want(s.prompt("More.").Notice, want)
			if used := s.run.Store().Checkpoints().Usage(); used > 220<<10 {
				t.Errorf("the store has %d bytes", used)
			}
			s.does("git checkout -q .")
			s.restores(restore.Options{Checkpoint: "start", Paths: []string{"lib.py"}})
			s.restores(restore.Options{Checkpoint: fmt.Sprint(s.checkpoints().Losses[0].Checkpoint), Paths: []string{"app.py"}})
			s.want(s.read("lib.py")+s.read("app.py"), "luxury = 25", "total = 0")
		})
	}
}

func TestThinningKeepsTheFirstTheLastPassAndOnlyCopies(t *testing.T) {
	s := startAfter(t, uncommitted, "--gate=off")
	change := func(times int) {
		for range times {
			s.editsInPlace("app.py", fmt.Sprintln("total =", s.checkpoints().Latest().Number+1))
			s.send(payload{Event: "StopFailure"})
		}
	}
	change(2)
	s.ran("pytest", 0, "1 passed")
	change(1)
	s.does("echo 'print(1)' >try.py")
	s.does("rm try.py")
	change(70)
	numbers := text.Map(s.checkpoints().Checkpoints, func(c checkpointstore.Checkpoint) string { return fmt.Sprint(c.Number) })
	fixture.WantText(t, strings.Join(numbers, " "), "1 3 4 5 8 12 14 16 ", " 44 45 46 ", " 76")
	s.restores(restore.Options{Checkpoint: "last-pass"})
	s.restores(restore.Options{Checkpoint: "5", Paths: []string{"try.py"}})
	s.want(s.read("app.py")+s.read("try.py"), "total = 3\nprint(1)")
}

func TestPruneRemovesOnlyWhatNoRunNeeds(t *testing.T) {
	s := startAfter(t, uncommitted+"; echo 'only in the first' >first.txt")
	first, saved := s.run, s.run.Store().Checkpoints()
	files, err := saved.List(s.checkpoints().Latest().Trees[0].List)
	fixture.Must(t, err)
	s.shell("rm first.txt")
	s.relaunch(first.Store())
	s.id = "second"
	s.send(startup)
	fixture.Must(t, first.Remove())

	_, err = first.Store().Prune(store.Retention{}, false)
	fixture.Must(t, err)
	for _, f := range files {
		if saved.Has(f.ID) == (f.Path == "first.txt") {
			t.Errorf("whether the store has %s: %t", f.Path, saved.Has(f.ID))
		}
	}
	fixture.Must(t, s.run.Remove())
	pruned, err := first.Store().Prune(store.Retention{}, false)
	if err != nil || pruned.Bytes == 0 || saved.Usage() != 0 {
		t.Errorf("pruned %+v, %v; %d bytes are left", pruned, err, saved.Usage())
	}
}

func TestDamagedIndexIsNamedOnceAndKept(t *testing.T) {
	s := startAfter(t, uncommitted)
	fixture.Write(t, s.run.CheckpointIndex(), `{"v":1,"checkpoints":[{`)
	s.want(s.begin("rm -r notes").Notice, "could not be saved in a checkpoint", "checkpoints.json")
	s.want(s.begin("rm -r notes").Notice, "!checkpoint")
	if _, err := s.run.Store().Prune(store.Retention{}, false); err == nil || s.run.Store().Checkpoints().Usage() == 0 {
		t.Errorf("the copies of a run with a damaged index were pruned: %v", err)
	}
	if json.Valid([]byte(fixture.ReadFile(t, s.run.CheckpointIndex()))) {
		t.Error("the index was replaced")
	}
}

func TestBriefListsWhatChangedSinceACheckLastPassed(t *testing.T) {
	for name, c := range map[string]struct{ passed, failed string }{
		"the same check":  {"pytest", "pytest"},
		"behind a pipe":   {"pytest -q 2>&1 | tail -3", "pytest -q 2>&1 | tail -20"},
		"a part of it":    {"pytest", "pytest tests/test_total.py"},
		"edited in front": {"echo 1 >app.py && pytest", "pytest"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startAfter(t, uncommitted)
			s.edit("app.py", "total = 2\n")
			s.edit("kept.py", "kept = 1\n")
			s.ran(c.passed, 0, "===== 3 passed in 0.1s =====")
			s.does("git commit -qm total app.py; echo Euros. >docs/rules.md; git commit -qm euros docs")
			s.edit("zones.py", "zone = 1\n")
			s.shell("echo private >diary.txt")
			exit := map[bool]int{false: 1}[strings.Contains(c.failed, "|")]
			for range 2 {
				s.ran(c.failed, exit, "FAILED tests/test_total.py::test_total\n===== 1 failed in 0.1s =====")
			}
			_, since, _ := strings.Cut(s.compact(), "Changed since this check last passed")
			since, _, _ = strings.Cut(since, "\nFailed")
			s.want(since, "\ndocs/rules.md\nzones.py\n1 untracked file", "--diff", "!kept.py", "!\napp.py", "!diary")
		})
	}
}
