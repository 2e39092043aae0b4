package store

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

const day = 24 * time.Hour

func newRun(t *testing.T, stateDir StateDir) Run {
	run, err := stateDir.NewRun()
	fixture.Must(t, err)
	return run
}

func newLaunch(t *testing.T, run Run) Launch {
	launch, err := run.Store().NewLaunch(run)
	fixture.Must(t, err)
	return launch
}

func endedRun(t *testing.T, stateDir StateDir, age time.Duration) (Run, Launch) {
	run := newRun(t, stateDir)
	launch := newLaunch(t, run)
	then := time.Now().Add(-age)
	fixture.Must(t, run.Record(
		protocol.Event{Kind: protocol.Launched, Time: then, Launch: &protocol.Launch{ID: launch.ID()}},
		protocol.Event{Kind: protocol.Ended, Time: then, Exit: new(0)}))
	return run, launch
}

func backdate(t *testing.T, path string) string {
	then := time.Now().Add(-2 * day)
	fixture.Must(t, os.Chtimes(path, then, then))
	return path
}

func wantPaths(t *testing.T, exist bool, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(path); (err == nil) != exist {
			t.Errorf("%s: want it to exist: %t", path, exist)
		}
	}
}

func TestPruneKeepsWithinEachBound(t *testing.T) {
	for keep, kept := range map[Retention]int{{}: 3, {Runs: 1}: 1, {For: 4 * day}: 2, {Runs: 2, For: 2 * day}: 1, {Nothing: true}: 0} {
		stateDir := StateDir{fixture.Dir(t)}
		var dirs [][]string
		for _, age := range []time.Duration{day, 3 * day, 5 * day} {
			run, launch := endedRun(t, stateDir, age)
			dirs = append(dirs, []string{run.dir, launch.Dir})
		}
		_, err := stateDir.Prune(keep, false)
		fixture.Must(t, err)
		for i, paths := range dirs {
			wantPaths(t, i < kept, paths...)
		}
	}
}

func TestPruneRemovesOnlyOurStaleLeftovers(t *testing.T) {
	stateDir := StateDir{fixture.Dir(t)}
	write := func(path, content string) string {
		path = filepath.Join(stateDir.Dir, path)
		fixture.Write(t, path, content)
		backdate(t, filepath.Dir(path))
		return backdate(t, path)
	}
	run, staleLaunch := endedRun(t, stateDir, 0)
	youngLaunch, heldLaunch, empty := newLaunch(t, run), newLaunch(t, run), newRun(t, stateDir)
	release, err := heldLaunch.Lock()
	fixture.Must(t, err)
	defer release()
	foreign := []string{
		write("runs/notes/journal.jsonl", ""), write("runs/aaaaaaaa/journal.jsonl", "dear diary\n"),
		write("runs/bbbbbbbb/journal.jsonl", `{"v":99,"kind":"launched"}`+"\n"), write("launches/cccccccc/mine", ""), write("pruned-roses/a", ""),
	}
	kept := []string{youngLaunch.Dir, backdate(t, heldLaunch.Dir), empty.dir, write("runs/"+run.ID()+"/journal.jsonl.now", "")}
	leftovers := []string{backdate(t, staleLaunch.Dir), write("runs/"+run.ID()+"/journal.jsonl.now.123", ""), write("pruned-dddddddd/a", "")}

	for _, dryRun := range []bool{true, false} {
		pruned, err := stateDir.Prune(Retention{}, dryRun)
		if err != nil || len(pruned.Leftovers) != len(leftovers) {
			t.Errorf("Prune = %+v, %v; want %d leftovers", pruned, err, len(leftovers))
		}
		wantPaths(t, dryRun, leftovers...)
		wantPaths(t, true, kept...)
	}
	_, err = stateDir.Prune(Retention{Nothing: true}, false)
	fixture.Must(t, err)
	wantPaths(t, true, foreign...)
}

func TestPruneAndResumeExcludeEachOther(t *testing.T) {
	self, err := procs.Identify(os.Getpid())
	fixture.Must(t, err)
	for i := range 40 {
		stateDir := StateDir{fixture.Dir(t)}
		run, _ := endedRun(t, stateDir, day)
		var pruning sync.WaitGroup
		pruning.Go(func() { _, _ = stateDir.Prune(Retention{Nothing: true}, false) })
		for range i / 2 {
			_, _ = procs.VariableValues(LaunchVariable) // Vary who comes first.
		}
		resumed, _ := run.Claim(func() error {
			return run.Record(event.Launched(&protocol.Launch{ID: newLaunch(t, run).ID(), Starter: self}))
		})
		pruning.Wait()
		wantPaths(t, resumed, run.dir, run.Journal().Path)
	}
}

func TestPruneDaily(t *testing.T) {
	stateDir := StateDir{fixture.Dir(t)}
	first, _ := endedRun(t, stateDir, 2*day)
	stateDir.PruneDaily(0, day)
	second, _ := endedRun(t, stateDir, 2*day)
	stateDir.PruneDaily(0, day)
	wantPaths(t, false, first.dir)
	wantPaths(t, true, second.dir)
	backdate(t, filepath.Join(stateDir.Dir, "tidied"))
	stateDir.PruneDaily(0, day)
	wantPaths(t, false, second.dir)
}

func TestOutputIsReadOnceAcrossRotations(t *testing.T) {
	run, _ := endedRun(t, StateDir{fixture.Dir(t)}, 0)
	output := run.ReadOutput()
	defer output.Close()
	var got strings.Builder
	// A letter is written, a slash rotates, and a dot reads.
	for _, step := range ".a/b.c.d/e./.f/g/h.." {
		switch step {
		case '.':
			fixture.Must(t, output.CatchUp(&got))
		case '/':
			fixture.Must(t, os.Rename(run.OutputLog(), run.OlderOutputLog()))
		default:
			file, err := os.OpenFile(run.OutputLog(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			fixture.Must(t, err)
			_, err = file.WriteString(string(step))
			fixture.Must(t, err)
			file.Close()
		}
	}
	// f was rotated away twice before anyone looked.
	if got.String() != "abcdegh" {
		t.Errorf("read %q, want abcdegh", got.String())
	}
}

func TestNeitherRunLooksLostWhileALaunchMoves(t *testing.T) {
	stateDir := StateDir{fixture.Dir(t)}
	joined, _ := endedRun(t, stateDir, day)
	first := newRun(t, stateDir)
	launch := newLaunch(t, first)
	release, err := launch.Lock()
	fixture.Must(t, err)
	launched := event.Launched(&protocol.Launch{ID: launch.ID(), Run: first.ID()})
	fixture.Must(t, first.Record(launched))

	wantLive := func(step string, runs ...Run) {
		named, err := stateDir.named(first.ID())
		fixture.Must(t, err)
		for _, run := range append(runs, named) {
			if _, over, err := run.Over(); over || err != nil {
				t.Errorf("after %s, run %s is over: %t, with the error %v", step, run.ID(), over, err)
			}
		}
	}
	fixture.Must(t, joined.Record(launched))
	wantLive("the record in the joined run", first, joined)
	fixture.Must(t, launch.Bind(joined))
	wantLive("the change of the link", first, joined)
	fixture.Must(t, first.Remove())
	wantLive("the removal of the first run", joined)

	fixture.Must(t, launch.Record(event.Ended(3, "", "")))
	release()
	if current, err := first.Await(); err != nil || current.Exit == nil || *current.Exit != 3 {
		t.Errorf("the wait for the first run gave %+v, %v; want the joined run's status", current, err)
	}
}

func TestAwaitOutlastsTheClosingLinesOfTheOutput(t *testing.T) {
	run := newRun(t, StateDir{fixture.Dir(t)})
	launch := newLaunch(t, run)
	fixture.Must(t, run.Record(event.Launched(&protocol.Launch{ID: launch.ID()}), event.Ended(0, "", "")))
	synctest.Test(t, func(t *testing.T) {
		logged, returned := launch.MarkLogging(), make(chan error, 1)
		go func() {
			_, err := run.Await()
			returned <- err
		}()
		synctest.Wait()
		if len(returned) > 0 {
			t.Error("the wait ended before the output did")
		}
		logged()
		fixture.Must(t, <-returned)
	})
}

// Pruning must not reach the builds of whoever runs the tests.
func TestMain(m *testing.M) {
	if err := os.Setenv("XDG_DATA_HOME", os.DevNull); err != nil {
		panic(err)
	}
	m.Run()
}

func TestScratchStaysTheSame(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	newRun := func() Run {
		run, err := StateDir{t.TempDir()}.NewRun()
		fixture.Must(t, err)
		return run
	}
	want := func(run Run, session, want string) {
		t.Helper()
		if got := run.Scratch(session); got != want || !fsutil.IsPrivateDir(got) {
			t.Errorf("got %q, want the private directory %q", got, want)
		}
	}

	upgraded, earlier := newRun(), filepath.Join(temp, "reanchor-scratch-e8b7be43")
	fixture.Must(t, os.Mkdir(earlier, 0o700))
	want(upgraded, "a", earlier)
	want(upgraded, "b", earlier)

	taken := newRun()
	fixture.Must(t, os.Symlink(t.TempDir(), filepath.Join(temp, "reanchor-"+taken.ID())))
	if other := taken.Scratch("b"); strings.HasSuffix(other, taken.ID()) {
		t.Errorf("got %s, which is a link", other)
	} else {
		want(taken, "c", other)
	}

	run := newRun()
	dir := filepath.Join(temp, "reanchor-"+run.ID())
	want(run, "b", dir)
	run.RemoveEmptyScratch()
	if fsutil.Exists(dir) {
		t.Error("the empty directory is still there")
	}
	t.Setenv("TMPDIR", t.TempDir())
	want(run, "c", dir)
	fixture.Write(t, filepath.Join(dir, "plan"), "kept")
	fixture.Must(t, run.Remove())
	if !fsutil.Exists(filepath.Join(dir, "plan")) {
		t.Error("a scratch file went with the run")
	}
}
