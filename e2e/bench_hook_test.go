package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reanchor/internal/testkit/fixture"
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
