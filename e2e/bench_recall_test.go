package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/protocol"
)

// The rows of one command, with the operands time, id, command and output. Each agent stores an output more than once.
const (
	claudeCommandRows = `{"parentUuid":"4d506fc2","message":{"role":"assistant","model":"m","content":[{"type":"tool_use","id":"%[2]s","name":"Bash",` +
		`"input":{"command":%[3]s}}],"usage":{"input_tokens":1000,"output_tokens":10}},"type":"assistant","timestamp":"%[1]s","cwd":"/app","gitBranch":"main"}
{"parentUuid":"85917541","type":"user","message":{"role":"user","content":[{"tool_use_id":"%[2]s","type":"tool_result","content":%[4]s}]},` +
		`"timestamp":"%[1]s","toolUseResult":{"stdout":%[4]s,"interrupted":false},"cwd":"/app","gitBranch":"main"}
`
	codexCommandRows = `{"timestamp":"%[1]s","type":"response_item","payload":{"type":"custom_tool_call","call_id":"%[2]s","name":"exec","input":%[3]s}}
{"timestamp":"%[1]s","type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"exec-%[2]s",` +
		`"command":["/bin/bash","-lc",%[3]s],"cwd":"file:///app","status":"completed","aggregated_output":%[4]s,"exit_code":0}}}
{"timestamp":"%[1]s","type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"%[2]s","output":[{"type":"input_text","text":%[4]s}]}}
`
)

// addHistory adds a session of about size bytes to the run. Its outputs are source code of 100 bytes to 16 kB.
func (h *hookBench) addHistory(name, rows string, size int) {
	source := fixture.ReadFile(h, "../internal/agent/claude/transcript.go") + fixture.ReadFile(h, "../internal/agent/claude/tools.go")
	file, err := os.Create(filepath.Join(h.TempDir(), "transcript.jsonl"))
	fixture.Must(h, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	started := event.SessionStarted(file.Name())
	started.Session = file.Name()
	events := event.List(event.Launched(&protocol.Launch{ID: h.launch.ID(), Agent: name, Dir: h.dir, Config: []byte("{}")}), started)
	for written := 0; written < size; h.calls++ {
		at, id, command := time.Unix(1.8e9+int64(h.calls), 0).UTC(), fmt.Sprint("call", h.calls), fmt.Sprintf("go doc -src step_%d_", h.calls)
		output := source[:[]int{100, 300, 1000, 2000, 4000, 16000}[h.calls%6]]
		n, err := fmt.Fprintf(out, rows, at.Format(time.RFC3339), id, agent.QuoteJSON(command), agent.QuoteJSON(output))
		fixture.Must(h, err)
		written += n
		for _, e := range event.List(event.CommandStarted(id, command, h.dir), event.CommandEnded(id, "")) {
			e.Session = started.Session
			events = append(events, e)
		}
	}
	fixture.Must(h, out.Flush())
	fixture.Must(h, h.launch.Record(events...))
}

func BenchmarkRecallOn200MB(b *testing.B) {
	h := newHookBench(b, 10)
	peak := filepath.Join(b.TempDir(), "peak")
	buildProgram(b, peak, peakProgram)
	h.addHistory("claude", claudeCommandRows, 100e6)
	h.addHistory("codex", codexCommandRows, 100e6)
	// This also writes the snapshots, which a real run has.
	oldest := regexp.MustCompile(`(?m)^\d{9}`).FindString(h.run("", reanchorPath(), "recall", "step_0_"))

	var most float64
	measure := func(what string, more func() bool, want string, args ...string) {
		median := alternatingMedians(more, stopwatch(func() {
			answer := h.run("", peak, append([]string{reanchorPath(), "recall"}, args...)...)
			if !strings.Contains(answer, want) {
				b.Fatalf("recall %q printed\n%s", args, answer)
			}
			rss, err := strconv.ParseFloat(answer[strings.LastIndexByte(answer, '\n')+1:], 64)
			fixture.Must(b, err)
			most = max(most, rss)
		}))[0]
		tableRow{what: what, result: millis(median), goal: below(millis(time.Second))}.report(b)
	}
	measure("`recall` on 200 MB of transcripts, with no match", b.Loop, "Nothing has", "round_half_even")
	measure("the same, with a match in every entry", rounds(9), "older results", "e")
	measure("the same, with a common word and one that only the oldest entry has", rounds(9), oldest, "package", "step_0_")
	measure("the same, with a word that is not in ASCII", rounds(9), "Nothing has", "ошибка")
	measure("`--show` of the oldest entry", rounds(9), "step_0_", "--show", oldest)
	tableRow{what: "the peak RSS of all these", result: megabytes(most), goal: below(megabytes(50e6))}.report(b)
}
