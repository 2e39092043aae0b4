package e2e

import (
	"bytes"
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

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

var safetyNet = flag.String("bench.safety-net", "", "the path of cc-safety-net")

const ordinaryCommand = "grep -rn TODO src | head"

// addTranscript gives the session about 2 MB of a call's two rows, as the real Claude Code wrote
// them, and returns what adds one more call.
func (w *hookBench) addTranscript() (grow func()) {
	captured, err := os.ReadFile("../internal/agent/claude/testdata/transcripts/tools.jsonl")
	fixture.Must(w, err)
	var call string
	for line := range strings.Lines(string(captured)) {
		if strings.Contains(line, `"toolu_000001"`) {
			call += line
		}
	}
	w.transcriptPath = filepath.Join(w.TempDir(), "s.jsonl")
	fixture.Write(w, w.transcriptPath, strings.Repeat(call, 2<<20/len(call)))
	w.hook("UserPromptSubmit", `"prompt":"Go on."`)
	file, err := os.OpenFile(w.transcriptPath, os.O_WRONLY|os.O_APPEND, 0)
	fixture.Must(w, err)
	w.Cleanup(func() { _ = file.Close() })
	return func() {
		_, err := file.WriteString(strings.ReplaceAll(call, "toolu_000001", fmt.Sprint("c", w.calls/2)))
		fixture.Must(w, err)
	}
}

// callSamplers gives the samplers of the hooks before and after a call, to be used in that order.
func (w *hookBench) callSamplers() (before, after func() time.Duration) {
	grow := w.addTranscript()
	hook := stopwatch(func() { w.toolHook(ordinaryCommand) })
	return hook, func() time.Duration {
		grow()
		return hook()
	}
}

func (w *hookBench) reportHooksAgainst(name string, reference func(), goal target) {
	before, after := w.callSamplers()
	medians := alternatingMedians(w.Loop, before, after, stopwatch(reference))
	for i, what := range []string{"hook before an ordinary tool call", "hook after it"} {
		tableRow{what, millis(medians[i]), name, millis(medians[2]), goal}.report(w)
	}
}

func BenchmarkHookAgainstEmptyProgram(b *testing.B) {
	w := newHookBench(b, 10)
	w.reportHooksAgainst("an empty Go program", w.emptyProgram(), withinTimes(3))
}

func BenchmarkHookAgainstSafetyNet(b *testing.B) {
	if *safetyNet == "" {
		reportMissing(b, "hook on an ordinary tool call", "`cc-safety-net`")
		b.SkipNow()
	}
	w := newHookBench(b, 10)
	b.Setenv("HOME", b.TempDir()) // it keeps a log there
	ask := func(command string) string {
		fields := fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":%q}`, command)
		return w.run(w.payload("PreToolUse", fields), *safetyNet, "hook", "--coding-cli")
	}
	if passed, denied := ask(ordinaryCommand), ask("git reset --hard"); passed != "" || !strings.Contains(denied, "deny") {
		b.Fatalf("cc-safety-net does not judge the commands: it said %q and %q", passed, denied)
	}
	w.reportHooksAgainst("`cc-safety-net`'s hook", func() { ask(ordinaryCommand) }, withinTimes(1.0/20))
}

// longAndEmptyRuns are two runs just after a compaction, of which the first has 100,000 events.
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

// hookBench is a run that no agent is behind, for timing whole reanchor processes.
type hookBench struct {
	*testing.B
	dir    string
	launch store.Launch
	calls  int
	// transcriptPath is empty until withTranscript.
	transcriptPath string
}

func newHookBench(b *testing.B, files int) *hookBench {
	content := map[string]string{}
	for i := range files {
		content[fmt.Sprintf("dir%d/file%d.go", i/100, i)] = fmt.Sprintln("package p //", i)
	}
	w := &hookBench{B: b, dir: fixture.Repo(b, content)}
	for i := range min(files, 10) {
		fixture.Write(b, filepath.Join(w.dir, fmt.Sprintf("dir0/file%d.go", i)), "package changed\n")
	}
	stateDir := store.StateDir{Dir: b.TempDir()}
	run, err := stateDir.NewRun()
	fixture.Must(b, err)
	w.launch, err = stateDir.NewLaunch(run)
	fixture.Must(b, err)
	fixture.Must(b, w.launch.SaveConfig(config.Default()))
	fixture.Must(b, run.Record(protocol.Event{Kind: protocol.Launched, Launch: &protocol.Launch{ID: w.launch.ID(), Agent: "claude", Dir: w.dir}}))
	host := exec.Command("sleep", "3600") // It stands for one that has started nothing.
	fixture.Must(b, host.Start())
	b.Cleanup(func() { _, _ = host.Process.Kill(), host.Wait() })
	process, err := procs.Describe(host.Process.Pid)
	fixture.Must(b, err)
	fixture.Must(b, run.Record(protocol.Event{Kind: protocol.HostStarted, Process: &process}))
	w.hook("SessionStart", `"source":"startup"`)
	return w
}

func (w *hookBench) run(input, name string, args ...string) string {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = w.dir, append(os.Environ(), w.launch.Marker()), strings.NewReader(input)
	out, err := cmd.Output()
	fixture.Must(w, err)
	return string(out)
}

func (w *hookBench) payload(event, fields string) string {
	if w.transcriptPath != "" {
		fields += fmt.Sprintf(`,"transcript_path":%q`, w.transcriptPath)
	}
	return fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","cwd":%q,%s}`, event, w.dir, fields)
}

func (w *hookBench) hook(event, fields string) string {
	return w.run(w.payload(event, fields), reanchorPath(), "hook", "claude")
}

// toolHook sends the hooks before and after a command by turns.
func (w *hookBench) toolHook(command string) string {
	event := []string{"PreToolUse", "PostToolUse"}[w.calls%2]
	fields := fmt.Sprintf(`"tool_name":"Bash","tool_use_id":"c%d","tool_input":{"command":%q},"tool_response":{"stdout":""}`, w.calls/2, command)
	w.calls++
	return w.hook(event, fields)
}

// compare runs subject and reference by turns, and gives the median time of each for a tableRow.
func (w *hookBench) compare(subject, reference func()) (amount, amount) {
	medians := alternatingMedians(w.Loop, stopwatch(subject), stopwatch(reference))
	w.ReportMetric(0, "ns/op")
	w.ReportMetric(millis(medians[0]).value, "ms")
	w.ReportMetric(millis(medians[1]).value, "reference-ms")
	w.ReportMetric(float64(medians[0])/float64(medians[1]), "ratio")
	return millis(medians[0]), millis(medians[1])
}

// buildProgram builds as the program under test was built: scripts/bench sets the flags of both.
func buildProgram(t testing.TB, path, source string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "main.go")
	fixture.Write(t, file, source)
	if out, err := exec.Command("go", "build", "-o", path, file).CombinedOutput(); err != nil {
		t.Fatalf("cannot build %s: %v\n%s", path, err, out)
	}
}

func (w *hookBench) emptyProgram() func() {
	empty := filepath.Join(w.TempDir(), "empty")
	buildProgram(w, empty, "package main\nfunc main() {}\n")
	return func() { w.run("{}", empty) }
}

// addEvents fills the journal with the events of many commands.
func (w *hookBench) addEvents(events int) {
	batch := make([]protocol.Event, 0, events)
	for i := range events / 2 {
		id := fmt.Sprint("old", i)
		batch = append(batch,
			protocol.Event{Kind: protocol.CommandStarted, Session: "s", ID: id, Text: "go build ./...", Dir: w.dir},
			protocol.Event{Kind: protocol.CommandEnded, Session: "s", ID: id, Exit: new(0)})
	}
	fixture.Must(w, w.launch.Record(batch...))
	w.hook("SessionStart", `"source":"compact"`)
}

func (w *hookBench) heldPush() {
	w.calls = 0
	if !strings.Contains(w.toolHook("git push origin main"), "reanchor held") {
		w.Fatal("the push was not held")
	}
}

// commitCopies commits many files of one content, which spares git an object for each.
func (w *hookBench) commitCopies(dir string, files int, content string) (paths []string) {
	for i := range files {
		paths = append(paths, filepath.Join(w.dir, dir, strconv.Itoa(i/100), fmt.Sprintf("file%d.go", i)))
		fixture.Write(w, paths[i], content)
		// Git rereads a file that is no older than the index.
		fixture.Must(w, os.Chtimes(paths[i], time.Time{}, time.Now().Add(-time.Hour)))
	}
	fixture.Git(w, w.dir, "add", dir)
	fixture.Git(w, w.dir, "commit", "-qm", "Grow")
	return paths
}

// resetPayload is the payload of a session that starts again in the middle of a turn.
func (w *hookBench) resetPayload(source string) string {
	fixture.Must(w, w.launch.Record(protocol.Event{Kind: protocol.TurnBegan, Session: "s"}, protocol.Event{Kind: protocol.ToolUsed, Session: "s"}))
	return w.payload("SessionStart", fmt.Sprintf(`"source":%q`, source))
}

func (w *hookBench) wantDiffInBrief(answer string) {
	if !strings.Contains(answer, "+package changed") {
		w.Fatalf("no diff in the brief: %s", answer)
	}
}

// recordTest puts a test's result on record, which a brief must then compare with the files.
func (w *hookBench) recordTest() {
	w.toolHook("go test ./...")
	w.toolHook("go test ./...")
}

// appendRawEvents appends the events of many commands as Record would, without its masking.
func (w *hookBench) appendRawEvents(run store.Run, events int) {
	var pair []byte
	for _, e := range []protocol.Event{{Kind: protocol.CommandStarted, Text: "ls -l src", Dir: w.dir}, {Kind: protocol.CommandEnded, Exit: new(0)}} {
		e.Version, e.Time, e.Session, e.ID = protocol.Version, time.Now().UTC().Truncate(time.Millisecond), "s", "old"
		line, err := json.Marshal(e)
		fixture.Must(w, err)
		pair = append(append(pair, line...), '\n')
	}
	file, err := os.OpenFile(run.Journal().Path, os.O_WRONLY|os.O_APPEND, 0)
	fixture.Must(w, err)
	defer file.Close()
	_, err = file.Write(bytes.Repeat(pair, events/2))
	fixture.Must(w, err)
}
