package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/termtest"
	"reanchor/protocol"
)

func startSleeper(b *testing.B) (pid int) {
	sleeper := exec.Command("sleep", "3600")
	fixture.Must(b, sleeper.Start())
	b.Cleanup(func() { _, _ = sleeper.Process.Kill(), sleeper.Wait() })
	return sleeper.Process.Pid
}

func BenchmarkBriefOn10000Files(b *testing.B)  { benchmarkBrief(b, 10) }
func BenchmarkBriefOn100000Files(b *testing.B) { benchmarkBrief(b, 100) }

func benchmarkBrief(b *testing.B, thousands int) {
	h := newHookBench(b, 10)
	h.commitCopies("more", thousands*1000-10, "package p\n")
	h.addRecentWork()
	measure := func(what string, more func() bool, goal target) tableRow {
		medians := alternatingMedians(more, func() time.Duration {
			payload := h.resetPayload("compact")
			return stopwatch(func() { h.wantDiffInBrief(h.run(payload, reanchorPath(), "hook", "claude")) })()
		}, stopwatch(func() { h.run("", "git", "status", "--porcelain") }))
		return tableRow{what, millis(medians[0]), "`git status`", millis(medians[1]), goal}
	}
	measure(fmt.Sprintf("a brief on %d,000 files", thousands), rounds(41), target{}).report(b)
	for range 3000 {
		startSleeper(b)
	}
	measure("the same, with 3,000 other processes", rounds(41), withinTimes(2)).report(b)
	h.recordTest()
	measure(fmt.Sprintf("a brief with a test result, on %d,000 files", thousands), b.Loop, withinTimes(2)).publish(b)
}

// peakProgram runs a command, and adds the peak RSS of it or any child to its output. A child of
// the benchmark itself would be charged with the benchmark's memory.
const peakProgram = `package main
import ("os"; "os/exec"; "fmt"; "runtime"; "syscall")
func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
	if err := cmd.Run(); err != nil { panic(err) }
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" { peak *= 1024 }
	fmt.Print("\n", peak)
}`

// longTranscript repeats the tool calls of a recorded session, with 4 kB more in each result.
func longTranscript(b *testing.B, size int) string {
	var calls []byte
	for row := range strings.Lines(fixture.ReadFile(b, capturedTranscript)) {
		if strings.Contains(row, `"tool_use_id":`) {
			calls = fmt.Appendf(calls, `{"output":%q,%s`, strings.Repeat("a line of the file\n", 200), row[1:])
		} else if strings.Contains(row, `"type":"assistant"`) {
			calls = append(calls, row...)
		}
	}
	file, err := os.Create(filepath.Join(b.TempDir(), "transcript.jsonl"))
	fixture.Must(b, err)
	defer file.Close()
	for range size/len(calls) + 1 {
		_, err := file.Write(calls)
		fixture.Must(b, err)
	}
	return file.Name()
}

// BenchmarkBriefOfHugeRun needs 2 GB of disk.
func BenchmarkBriefOfHugeRun(b *testing.B) {
	h := newHookBench(b, 10)
	peak := filepath.Join(b.TempDir(), "peak")
	buildProgram(b, peak, peakProgram)

	// Each file is small enough to be compared, and all its lines change: 500 MB of diff.
	var lines strings.Builder
	for i := 0; lines.Len() < 1e6; i++ {
		fmt.Fprintf(&lines, "var name%d = compute(before, %d) // and some words\n", i, i)
	}
	after := strings.ReplaceAll(lines.String(), "before", "after")
	for _, path := range h.commitCopies("huge", 250, lines.String()) {
		fixture.Write(b, path, after)
	}
	h.transcriptPath = longTranscript(b, 1e9)
	run, err := h.launch.Run()
	fixture.Must(b, err)
	h.appendRawEvents(run, 1_000_000)

	measure := func(what, source string, more func() bool, inTime target, prepare func()) {
		var most float64
		median := alternatingMedians(more, func() time.Duration {
			prepare()
			payload, start := h.resetPayload(source), time.Now()
			answer := h.run(payload, peak, reanchorPath(), "hook", "claude")
			spent := time.Since(start)
			// A slow machine may reach the brief's time limit, which loses only the hunks.
			if !strings.Contains(answer, "260 changed files") {
				b.Fatalf("no changes in the brief: %s", answer)
			}
			rss, err := strconv.ParseFloat(answer[strings.LastIndexByte(answer, '\n')+1:], 64)
			fixture.Must(b, err)
			most = max(most, rss)
			return spent
		})[0]
		tableRow{what: what, result: millis(median), goal: inTime}.report(b)
		tableRow{what: "its peak RSS, or any child's", result: megabytes(most), goal: below(megabytes(60e6))}.report(b)
	}
	second := below(millis(time.Second))
	h.run(h.resetPayload("compact"), reanchorPath(), "hook", "claude") // A real run has its snapshots.
	measure("a brief with a 500 MB diff, a 1 GB transcript and 1,000,000 events", "compact", b.Loop, second, func() {})
	measure("the same on a resume, with the transcript unread", "resume", rounds(3), second, func() {
		fixture.Must(b, run.Record(protocol.Event{Kind: protocol.TranscriptRead, Session: "s", Path: h.transcriptPath}))
	})
	measure("the same at a compaction, after an upgrade", "compact", rounds(3), target{}, func() { h.removeSnapshots(run) })
	h.recordTest()
	measure("a later brief there, with a test result", "compact", rounds(3), second, func() {})
}

// removeSnapshots has the effect of an upgrade, since a build ignores the snapshots of another.
func (h *hookBench) removeSnapshots(run store.Run) {
	fixture.Must(h, os.Remove(run.Journal().Path+".now"))
	fixture.Must(h, os.Remove(run.Journal().Path+".state"))
}

func BenchmarkBriefAfterUpgrade(b *testing.B) {
	h := newHookBench(b, 10)
	run, err := h.launch.Run()
	fixture.Must(b, err)
	h.appendRawEvents(run, 1_000_000)
	h.run(h.resetPayload("compact"), reanchorPath(), "hook", "claude")
	median := alternatingMedians(b.Loop, func() time.Duration {
		h.removeSnapshots(run)
		payload := h.resetPayload("compact")
		return stopwatch(func() { h.wantDiffInBrief(h.run(payload, reanchorPath(), "hook", "claude")) })()
	})[0]
	tableRow{what: "the first hook after an upgrade, with 1,000,000 events", result: millis(median), goal: below(millis(time.Second))}.publish(b)
}

func megabytes(bytes float64) amount { return amount{bytes / 1e6, "MB"} }

// idleAgent imitates claude: it ends one turn, and leaves the wake hook waiting.
const idleAgent = `#!/bin/sh
[ "$1" = --version ] && exec echo "2.1.0 (Claude Code)"
for event in SessionStart Stop; do
	echo '{"hook_event_name":"'$event'","session_id":"s'$$'","source":"startup","cwd":"'$PWD'"}' | "$PROGRAM" hook claude >/dev/null
done
[ "$BRIEFLY" ] && exit
CLAUDE_CODE_ENTRYPOINT=cli "$PROGRAM" hook wake </dev/null &
echo idle
read -r line
`

// idleRuns is many runs in one state directory.
type idleRuns struct {
	*testing.B
	dir, agent string
	store      store.StateDir
}

func newIdleRuns(b *testing.B) idleRuns {
	if _, err := os.Stat("/proc/self/smaps_rollup"); err != nil {
		reportMissing(b, "100 idle runs", "/proc")
		b.Skip("it reads CPU time and memory from /proc")
	}
	f := idleRuns{b, b.TempDir(), filepath.Join(b.TempDir(), "claude"), store.StateDir{Dir: b.TempDir()}}
	fixture.Must(b, os.WriteFile(f.agent, []byte(idleAgent), 0o700))
	b.Cleanup(func() { killAll(f.pids()) })
	return f
}

func (f idleRuns) command(args ...string) *exec.Cmd {
	cmd := exec.Command(reanchorPath(), args...)
	cmd.Dir = f.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TERM=xterm", "HOME=" + f.dir, "PROGRAM=" + reanchorPath(), "REANCHOR_STATE_DIR=" + f.store.Dir}
	return cmd
}

// pids returns the reanchor processes of these runs.
func (f idleRuns) pids() (pids []int) {
	for _, pid := range allProcesses() {
		if filepath.Base(procLink(pid, "exe")) == "reanchor" && strings.Contains(procFile(pid, "environ"), f.store.Dir) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// sum adds up the number after label in the matching /proc files of each process.
func (f idleRuns) sum(pattern, label string) (total float64) {
	for _, pid := range f.pids() {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/%s", pid, pattern))
		for _, file := range files {
			data, _ := os.ReadFile(file)
			_, rest, _ := strings.Cut(string(data), label)
			var n float64
			_, _ = fmt.Sscan(rest, &n)
			total += n
		}
	}
	return total
}

func (f idleRuns) timeList(what string, rows int, more func() bool) {
	median := alternatingMedians(more, stopwatch(func() {
		out, err := f.command("list").Output()
		fixture.Must(f, err)
		if bytes.Count(out, []byte("\n")) < rows {
			f.Fatalf("fewer than %d runs in:\n%s", rows, out)
		}
	}))[0]
	tableRow{what: what, result: millis(median), goal: below(millis(50 * time.Millisecond))}.report(f)
}

func BenchmarkIdleRuns(b *testing.B) {
	const live, ended, watched = 100, 200, 12 * time.Second
	f := newIdleRuns(b)
	// Their processes are: client and host; client, host and attach server; host and watchdog.
	kinds := [][]string{{"run", "--", f.agent}, {"run", "--unattended", "--", f.agent}, {"run", "--pty", "never", "--", f.agent}}
	for i := range live {
		termtest.Start(b, f.command(kinds[i%len(kinds)]...), 120, 40).WaitOutput("idle")
	}
	time.Sleep(watched / 4) // Let the last run settle.
	before := f.sum("task/*/schedstat", "")
	time.Sleep(watched)
	busy := amount{100 * (f.sum("task/*/schedstat", "") - before) / live / float64(watched), "% of a core"}
	what := fmt.Sprintf("CPU time of an idle run (%.2g processes of ours on average)", float64(len(f.pids()))/live)
	tableRow{what: what, result: busy, goal: below(amount{0.1, busy.unit})}.publish(b)
	memory := func(label string) amount { return megabytes(f.sum("smaps_rollup", label) * 1024 / live) }
	tableRow{what: "its memory (PSS)", result: memory("\nPss:"), goal: below(megabytes(20e6))}.publish(b)
	tableRow{what: "its RSS, which counts the shared program in each process", result: memory("\nRss:")}.report(b)

	f.timeList("`list` with those 100 runs", live, b.Loop)
	for range ended {
		cmd := f.command("run", "--", f.agent)
		cmd.Env = append(cmd.Env, "BRIEFLY=1")
		fixture.Must(b, cmd.Run())
	}
	f.timeList("`list` with 200 ended runs more", live+ended, rounds(9))
}

// addRecentWork gives the session a transcript with more calls than a brief reads: commands, reads and edits of source code.
func (h *hookBench) addRecentWork() {
	const rows = `{"type":"assistant","timestamp":"%[1]s","message":{"content":[{"type":"tool_use","id":"c%[2]d","name":%[3]q,"input":%[4]s}]}}
{"type":"user","timestamp":"%[1]s","message":{"content":[{"type":"tool_result","tool_use_id":"c%[2]d","content":%[5]s}]}}
`
	source := fixture.ReadFile(h, "../internal/agent/claude/transcript.go")
	var transcript strings.Builder
	for i := range 300 {
		file, part := filepath.Join(h.dir, fmt.Sprintf("dir0/file%d.go", i%10)), source[i*10:]
		call := [][3]string{
			{"Bash", fmt.Sprintf(`{"command":"grep -rn step_%d dir0 | head -20"}`, i), part[:1000]},
			{"Read", fmt.Sprintf(`{"file_path":%q}`, file), part},
			{"Edit", fmt.Sprintf(`{"file_path":%q,"old_string":%s,"new_string":%s}`, file, agent.QuoteJSON(part[:300]), agent.QuoteJSON(part[:600])), "done"},
			{"Bash", `{"command":"go test ./dir0 2>&1 | tail -20"}`, "ok"},
			{"Bash", fmt.Sprintf(`{"command":"./seed.sh %d"}`, i), part[:300]},
		}[i%5]
		fmt.Fprintf(&transcript, rows, time.Now().Format(time.RFC3339Nano), i, call[0], call[1], agent.QuoteJSON(call[2]))
	}
	h.transcriptPath = filepath.Join(h.TempDir(), "s.jsonl")
	fixture.Write(h, h.transcriptPath, transcript.String())
	h.hook("UserPromptSubmit", `"prompt":"Go on."`)
}
