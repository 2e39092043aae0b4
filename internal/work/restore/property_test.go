package restore

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"reanchor/internal/testkit/fixture"
)

// Each sequence starts some hundred git processes, so there are few unless -rapid.checks asks for more.
func TestAnySequenceOfEditsWipesAndRestoresGivesBackTheSameBytes(t *testing.T) {
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		fixture.Must(t, flag.Set("rapid.checks", "20"))
	}
	// Some paths are in the place of another's directory.
	paths := rapid.SampledFrom([]string{"a.txt", "run.sh", "src/b.txt", "src", "new", "new/deep/c", "a.txt/inner", "with space", "line\nbreak", "-é*"})
	contents := rapid.OneOf(rapid.SampledFrom([]string{"", "a\n", "one\r\ntwo\r\n", "\ufeffno newline", "\x00\xff"}), rapid.StringN(0, 40, -1))
	commands := rapid.SampledFrom([]string{
		"git add -A", "git add -A; git commit -qm more --allow-empty", "git reset -q", "git rm -rqf --cached --ignore-unmatch a.txt",
		"git reset -q --hard; git clean -fdq", "git checkout -q -- . || true", "git clean -fdq", "rm -rf ./*", "git stash -qu || true",
		"git mv a.txt moved || true", "git reset -q --hard HEAD~ || true",
	})
	fixture.Property(t, func(draw *rapid.T) {
		p := newProject(t, "")
		known := map[string]map[string]string{} // the files at each checkpoint
		take := func() {
			id, now := p.take(), filesIn(t, p.Dir)
			if earlier, isKnown := known[id]; isKnown && !cmp.Equal(inGitTerms(earlier), inGitTerms(now)) {
				draw.Fatalf("checkpoint %s stands for two states: %s", id, cmp.Diff(earlier, now))
			} else if !isKnown {
				known[id] = now
			}
		}
		wantRestored := func(id string, want map[string]string) *Plan {
			plan := p.restore(Options{Checkpoint: id, Delete: true})
			now := filesIn(t, p.Dir)
			differs := !cmp.Equal(inGitTerms(want), inGitTerms(now))
			for _, c := range plan.Changes {
				differs = differs || !c.Then.InGit && want[c.Then.Path] != now[c.Then.Path]
			}
			if differs || plan.Err() != nil {
				draw.Fatalf("after restoring %s (-want +got):\n%s%s", id, cmp.Diff(want, now), plan.Text(plan.Time))
			}
			return plan
		}
		take()
		for range rapid.IntRange(4, 14).Draw(draw, "steps") {
			switch step := rapid.SampledFrom([]string{"write", "write", "write", "link", "remove", "command", "take", "restore"}).Draw(draw, "step"); step {
			case "write":
				path, mode := p.makeRoomFor(paths.Draw(draw, "path")), rapid.SampledFrom([]fs.FileMode{0o644, 0o600, 0o755, 0o444}).Draw(draw, "mode")
				fixture.Must(t, os.WriteFile(path, []byte(contents.Draw(draw, "content")), 0o600))
				fixture.Must(t, os.Chmod(path, mode))
			case "link":
				fixture.Must(t, os.Symlink(rapid.SampledFrom([]string{"a.txt", "..", "nowhere"}).Draw(draw, "target"), p.makeRoomFor(paths.Draw(draw, "path"))))
			case "remove":
				p.makeRoomFor(paths.Draw(draw, "path"))
			case "command":
				take()
				p.shell(commands.Draw(draw, "command"))
			case "take":
				take()
			case "restore":
				before, id := filesIn(t, p.Dir), rapid.SampledFrom(slices.Sorted(maps.Keys(known))).Draw(draw, "checkpoint")
				if undo := wantRestored(id, known[id]).Undo; undo != 0 && rapid.Bool().Draw(draw, "undo") {
					wantRestored(fmt.Sprint(undo), before)
				}
			}
		}
		for _, id := range slices.Sorted(maps.Keys(known)) {
			wantRestored(id, known[id])
		}
		if outside, _ := os.ReadDir(filepath.Dir(p.Dir)); len(outside) != 1 {
			draw.Fatalf("something was written outside the worktree: %v", outside)
		}
	})
}

// inGitTerms keeps of each mode only whether it is executable, which is all that is known of a file that was clean.
func inGitTerms(files map[string]string) map[string]string {
	reduced := maps.Clone(files)
	for name, file := range files {
		if !strings.HasPrefix(file, "->") {
			reduced[name] = file[3:4] + file[10:]
		}
	}
	return reduced
}

// makeRoomFor removes what is at a path or in the place of its directories, and returns its absolute path.
func (p *project) makeRoomFor(name string) string {
	path := p.Dir
	for part := range strings.SplitSeq(name, "/") {
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			fixture.Must(p, os.Remove(path))
		}
		fixture.Must(p, os.MkdirAll(path, 0o755))
		path = filepath.Join(path, part)
	}
	fixture.Must(p, os.RemoveAll(path))
	return path
}
