package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

var safetyNet = flag.String("bench.safety-net", "", "the path of cc-safety-net")

const ordinaryCommand = "grep -rn TODO src | head"
const capturedTranscript = "../internal/agent/claude/testdata/transcripts/tools.jsonl"

// addTranscript writes a 2 MB transcript that repeats one tool call, as captured from Claude Code. grow appends
// another call.
func (h *hookBench) addTranscript() (grow func()) {
	var call string
	for line := range strings.Lines(fixture.ReadFile(h, capturedTranscript)) {
		if strings.Contains(line, `"toolu_000001"`) {
			call += line
		}
	}
	h.transcriptPath = filepath.Join(h.TempDir(), "s.jsonl")
	fixture.Write(h, h.transcriptPath, strings.Repeat(call, 2<<20/len(call)))
	h.hook("UserPromptSubmit", `"prompt":"Go on."`)
	return func() {
		appendTo(h, h.transcriptPath, strings.ReplaceAll(call, "toolu_000001", fmt.Sprint("c", h.calls/2)))
	}
}

// callSamplers returns functions that time the hooks before and after a tool call. Call them in that order.
func (h *hookBench) callSamplers() (before, after func() time.Duration) {
	grow := h.addTranscript()
	hook := stopwatch(func() { h.toolHook(ordinaryCommand) })
	return hook, func() time.Duration {
		grow()
		return hook()
	}
}

func (h *hookBench) reportHooksAgainst(name string, reference func(), goal target, inManual bool) {
	before, after := h.callSamplers()
	medians := alternatingMedians(h.Loop, before, after, stopwatch(reference))
	for i, what := range []string{"the hook before an ordinary tool call", "the hook after it"} {
		tableRow{what, millis(medians[i]), name, millis(medians[2]), goal}.publishIf(inManual, h)
	}
}

func BenchmarkHookAgainstEmptyProgram(b *testing.B) {
	copyInPlace(b, reanchorPath())
	h := newHookBench(b, 10)
	h.reportHooksAgainst("an empty Go program", h.emptyProgram(), withinTimes(2.5), true)
}

func BenchmarkHookAgainstSafetyNet(b *testing.B) {
	if *safetyNet == "" {
		reportMissing(b, "hook on an ordinary tool call", "`cc-safety-net`")
		b.SkipNow()
	}
	h := newHookBench(b, 10)
	b.Setenv("HOME", b.TempDir()) // it keeps a log there
	ask := func(command string) string {
		fields := fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":%q}`, command)
		return h.run(h.payload("PreToolUse", fields), *safetyNet, "hook", "--coding-cli")
	}
	passed, denied := ask(ordinaryCommand), ask("git reset --hard")
	if passed != "" || !strings.Contains(denied, "deny") {
		b.Fatalf("cc-safety-net does not judge the commands: it said %q and %q", passed, denied)
	}
	h.reportHooksAgainst("`cc-safety-net`'s hook", func() { ask(ordinaryCommand) }, withinTimes(1.0/20), false)
}

// longAndEmptyRuns returns two runs that have just compacted. The first has 100,000 events.
func longAndEmptyRuns(b *testing.B) (old, young *hookBench) {
	old, young = newHookBench(b, 10), newHookBench(b, 10)
	old.addEvents(100_000)
	young.addEvents(0)
	return old, young
}

func BenchmarkHookAfterManyEventsAgainstNone(b *testing.B) {
	old, young := longAndEmptyRuns(b)
	oldBefore, oldAfter := old.callSamplers()
	youngBefore, youngAfter := young.callSamplers()
	medians := alternatingMedians(b.Loop, oldBefore, youngBefore, oldAfter, youngAfter)
	for i, what := range []string{"hook before a call, 100,000 events", "hook after it, 100,000 events"} {
		tableRow{what, millis(medians[2*i]), "an empty journal", millis(medians[2*i+1]), withinTimes(1.3)}.report(b)
	}
}

func BenchmarkHeldPushAfterManyEventsAgainstNone(b *testing.B) {
	old, young := longAndEmptyRuns(b)
	old.addTranscript()
	young.addTranscript()
	result, reference := old.compare(old.heldPush, young.heldPush)
	tableRow{"held push, 100,000 events", result, "an empty journal", reference, withinTimes(2)}.report(b)
}

// hookBench is a run without an agent, for timing whole hook processes.
type hookBench struct {
	*testing.B
	dir      string
	launch   store.Launch
	calls    int
	stateDir store.StateDir
	started  time.Duration // how long the run's first hook took
	// transcriptPath is empty until addTranscript.
	transcriptPath string
}

func newHookBench(b *testing.B, files int) *hookBench {
	return newHookBenchWith(b, files, func(string) {})
}

// newHookBenchWith lets prepare change the worktree before the run starts.
func newHookBenchWith(b *testing.B, files int, prepare func(dir string)) *hookBench {
	content := map[string]string{}
	for i := range files {
		content[fmt.Sprintf("dir%d/file%d.go", i/100, i)] = fmt.Sprintln("package p //", i)
	}
	h := &hookBench{B: b, dir: fixture.Repo(b, content)}
	for i := range min(files, 10) {
		fixture.Write(b, filepath.Join(h.dir, fmt.Sprintf("dir0/file%d.go", i)), "package changed\n")
	}
	prepare(h.dir)
	h.stateDir = store.StateDir{Dir: b.TempDir()}
	h.startRun()
	return h
}

func (h *hookBench) startRun() {
	b, stateDir := h.B, h.stateDir
	run, err := stateDir.NewRun()
	fixture.Must(b, err)
	h.launch, err = stateDir.NewLaunch(run)
	fixture.Must(b, err)
	fixture.Must(b, h.launch.SaveConfig(config.Default()))
	fixture.Must(b, run.Record(event.Launched(&protocol.Launch{ID: h.launch.ID(), Agent: "claude", Dir: h.dir})))
	process, err := procs.Describe(startSleeper(b), registry.Signatures()...) // It imitates a host without children.
	fixture.Must(b, err)
	fixture.Must(b, run.Record(event.HostStarted(process)))
	h.started = stopwatch(func() { h.hook("SessionStart", `"source":"startup"`) })()
}

func (h *hookBench) run(input, name string, args ...string) string {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = h.dir, append(os.Environ(), h.launch.Marker()), strings.NewReader(input)
	out, err := cmd.Output()
	fixture.Must(h, err)
	return string(out)
}

func (h *hookBench) payload(event, fields string) string {
	if h.transcriptPath != "" {
		fields += fmt.Sprintf(`,"transcript_path":%q`, h.transcriptPath)
	}
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","cwd":%q,%s}`, event, h.dir, fields)
}

func (h *hookBench) hook(event, fields string) string {
	return h.run(h.payload(event, fields), reanchorPath(), "hook", "claude")
}

// toolHook alternates between the hook before a command and the hook after it.
func (h *hookBench) toolHook(command string) string {
	event := []string{"PreToolUse", "PostToolUse"}[h.calls%2]
	fields := fmt.Sprintf(`"tool_name":"Bash","tool_use_id":"c%d","tool_input":{"command":%q},"tool_response":{"stdout":""}`, h.calls/2, command)
	h.calls++
	return h.hook(event, fields)
}

// compare alternates between subject and reference, and returns their median times.
func (h *hookBench) compare(subject, reference func()) (amount, amount) {
	medians := alternatingMedians(h.Loop, stopwatch(subject), stopwatch(reference))
	h.ReportMetric(0, "ns/op")
	h.ReportMetric(millis(medians[0]).value, "ms")
	h.ReportMetric(millis(medians[1]).value, "reference-ms")
	h.ReportMetric(float64(medians[0])/float64(medians[1]), "ratio")
	return millis(medians[0]), millis(medians[1])
}

// buildProgram compiles source with the same flags as reanchor, since scripts/bench sets both.
func buildProgram(t testing.TB, path, source string) {
	file := filepath.Join(t.TempDir(), "main.go")
	fixture.Write(t, file, source)
	if out, err := exec.Command("go", "build", "-o", path, file).CombinedOutput(); err != nil {
		t.Fatalf("cannot build %s: %v\n%s", path, err, out)
	}
}

// copyInPlace writes a program anew, as installing it does. Linux caches the file that the linker wrote in small
// pieces, from which any program starts more slowly.
func copyInPlace(t testing.TB, path string) {
	fixture.Must(t, os.WriteFile(path+".copy", []byte(fixture.ReadFile(t, path)), 0o700))
	fixture.Must(t, os.Rename(path+".copy", path))
}

func (h *hookBench) emptyProgram() func() {
	empty := filepath.Join(h.TempDir(), "empty")
	buildProgram(h, empty, "package main\nfunc main() {}\n")
	copyInPlace(h, empty)
	return func() { h.run("{}", empty) }
}

func (h *hookBench) commandEvents(id, command string) []protocol.Event {
	return []protocol.Event{
		{Kind: protocol.CommandStarted, Session: "s", ID: id, Text: command, Dir: h.dir},
		{Kind: protocol.CommandEnded, Session: "s", ID: id, Exit: new(0)},
	}
}

func (h *hookBench) addEvents(events int) {
	batch := make([]protocol.Event, 0, events)
	for i := range events / 2 {
		batch = append(batch, h.commandEvents(fmt.Sprint("old", i), "go build ./...")...)
	}
	fixture.Must(h, h.launch.Record(batch...))
	h.hook("SessionStart", `"source":"compact"`)
}

func (h *hookBench) heldPush() {
	h.calls = 0
	if !strings.Contains(h.toolHook("git push origin main"), heldNotice) {
		h.Fatal("the push was not held")
	}
}

// commitCopies commits many identical files, so that git stores only one object.
func (h *hookBench) commitCopies(dir string, files int, content string) (paths []string) {
	for i := range files {
		paths = append(paths, filepath.Join(h.dir, dir, strconv.Itoa(i/100), fmt.Sprintf("file%d.go", i)))
		fixture.Write(h, paths[i], content)
		// Git rereads a file that is no older than the index.
		fixture.Must(h, os.Chtimes(paths[i], time.Time{}, time.Now().Add(-time.Hour)))
	}
	fixture.Git(h, h.dir, "add", dir)
	fixture.Git(h, h.dir, "commit", "-qm", "Grow")
	return paths
}

// resetPayload begins a turn, and returns the payload of a SessionStart that interrupts it.
func (h *hookBench) resetPayload(source string) string {
	fixture.Must(h, h.launch.Record(protocol.Event{Kind: protocol.TurnBegan, Session: "s"}, protocol.Event{Kind: protocol.ToolUsed, Session: "s"}))
	return h.payload("SessionStart", fmt.Sprintf(`"source":%q`, source))
}

func (h *hookBench) wantDiffInBrief(answer string) {
	if !strings.Contains(answer, "+package changed") {
		h.Fatalf("no diff in the brief: %s", answer)
	}
}

// recordTest records a test result, which a brief must then compare with the files.
func (h *hookBench) recordTest() {
	h.toolHook("go test ./...")
	h.toolHook("go test ./...")
}

// appendRawEvents appends the events of many commands as Record would, without its masking.
func (h *hookBench) appendRawEvents(run store.Run, events int) {
	var pair []byte
	for _, e := range h.commandEvents("old", "ls -l src") {
		e.Version, e.Time = protocol.Version, time.Now().UTC().Truncate(time.Millisecond)
		line, err := json.Marshal(e)
		fixture.Must(h, err)
		pair = append(append(pair, line...), '\n')
	}
	appendTo(h, run.Journal().Path, strings.Repeat(string(pair), events/2))
}
