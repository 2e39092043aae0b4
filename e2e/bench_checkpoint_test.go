package e2e

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/testkit/fixture"
)

func (h *hookBench) latestCheckpoint() (number, files int, isComplete bool) {
	run, err := h.launch.Run()
	fixture.Must(h, err)
	index, err := checkpointstore.ReadIndex(run.CheckpointIndex())
	fixture.Must(h, err)
	latest := index.Latest()
	return latest.Number, latest.Trees[0].Files, latest.Trees[0].Unsaved == 0
}

// timeCheckpoint gives ten files new contents, and times a hook that must then save that many files in all.
func (h *hookBench) timeCheckpoint(wantFiles int, hook func()) time.Duration {
	before, _, _ := h.latestCheckpoint()
	for i := range 10 {
		fixture.Write(h, filepath.Join(h.dir, fmt.Sprintf("dir0/file%d.go", i)), fmt.Sprintln("package changed //", i, before))
	}
	spent := stopwatch(hook)()
	if number, files, isComplete := h.latestCheckpoint(); number != before+1 || files != wantFiles || !isComplete {
		h.Fatalf("checkpoint %d follows %d and has %d files, want %d; complete: %t", number, before, files, wantFiles, isComplete)
	}
	return spent
}

func (h *hookBench) timeCheckpointBeforeCommand(wantFiles int) time.Duration {
	const command = "git checkout -- dir1"
	defer h.toolHook(command)
	return h.timeCheckpoint(wantFiles, func() { h.toolHook(command) })
}

func BenchmarkCheckpointOn10000Files(b *testing.B) {
	h := newHookBench(b, 10)
	h.commitCopies("more", 10_000-10, "package p\n")
	h.hook("UserPromptSubmit", `"prompt":"Go on."`)
	medians := alternatingMedians(b.Loop, func() time.Duration { return h.timeCheckpointBeforeCommand(10) },
		stopwatch(func() { h.run("", "git", "status", "--porcelain") }))
	tableRow{"a checkpoint of 10 changed files among 10,000", millis(medians[0]), "`git status`", millis(medians[1]), withinTimes(2)}.publish(b)
}

func BenchmarkCheckpointOf50000UntrackedFiles(b *testing.B) {
	const untracked = 50_000
	h := newHookBenchWith(b, 10, func(dir string) {
		for i := range untracked {
			fixture.Write(b, filepath.Join(dir, fmt.Sprintf("data/%d/row%d.csv", i/100, i)), fmt.Sprintf("id,total\n%d,%d\n", i, i*7))
		}
	})
	first := h.started
	for _, _, isComplete := h.latestCheckpoint(); !isComplete; _, _, isComplete = h.latestCheckpoint() {
		first += stopwatch(func() { h.hook("UserPromptSubmit", `"prompt":"Go on."`) })()
	}
	tableRow{what: "the first checkpoint of 50,000 untracked files", result: millis(first)}.report(b)

	status := stopwatch(func() { h.run("", "git", "status", "--porcelain", "--untracked-files=all") })
	measure := func(what string, more func() bool, goal target, subject func() time.Duration) {
		medians := alternatingMedians(more, subject, status)
		tableRow{what, millis(medians[0]), "`git status -uall`", millis(medians[1]), goal}.report(b)
	}
	h.hook("UserPromptSubmit", `"prompt":"Go on."`)
	measure("a later one, with 10 changed files", b.Loop, withinTimes(3), func() time.Duration { return h.timeCheckpointBeforeCommand(untracked + 10) })
	measure("the end of a turn there, with its checkpoint and the gate", rounds(9), target{}, func() time.Duration {
		h.hook("UserPromptSubmit", `"prompt":"Go on."`)
		h.toolHook(ordinaryCommand)
		h.toolHook(ordinaryCommand)
		return h.timeCheckpoint(untracked+10, func() { h.hook("Stop", `"last_assistant_message":"Done."`) })
	})
	measure("the start of another run there", rounds(5), target{}, func() time.Duration {
		h.startRun()
		return h.started
	})
}
