package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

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
