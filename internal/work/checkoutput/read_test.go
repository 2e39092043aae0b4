package checkoutput

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/sys/shell"
)

type testCase struct{ want, exit, command, output string }

func loadCases(t testing.TB) (cases []testCase) {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		switch fields := strings.SplitN(strings.TrimSpace(line), " ", 4); fields[0] {
		case "//":
		case "@":
			cases = append(cases, testCase{want: fields[1], exit: fields[2], command: fields[3]})
		default:
			cases[len(cases)-1].output += strings.NewReplacer(`\e`, "\x1b", `\r`, "\r").Replace(line)
		}
	}
	return cases
}

func TestRead(t *testing.T) {
	for _, c := range loadCases(t) {
		run := Run{Facts: shell.Observe(c.command, "/r"), Output: c.output, Elapsed: time.Minute}
		if exit, err := strconv.Atoi(c.exit); err == nil {
			run.Exit = &exit
		}
		reading := Read(run)
		if got := cmp.Or(reading.Result, string(reading.ExitMeans), "unknown"); got != c.want || !run.Check {
			t.Errorf("%s (a check: %t)\n%sgot %s, want %s", c.command, run.Check, c.output, got, c.want)
		}
	}
}

func TestAPassFarFromTheEndOfALongOutputDoesNotCount(t *testing.T) {
	output := "ok  \tshop/a\t0.01s\n" + strings.Repeat("=== RUN   TestSum\n", 2000)
	if got := Read(Run{Facts: shell.Observe("go test -v ./...; true", "/r"), Exit: new(0), Output: output}); got.Result != "" {
		t.Errorf("got %q, but the agent may have cut the rest", got.Result)
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range loadCases(f)[:4] {
		f.Add(c.command, c.output)
	}
	f.Add("'\xff/test' | grep '('; echo \"\xff $?\"", "\xff")
	f.Fuzz(func(t *testing.T, command, output string) {
		facts := shell.Observe(command, "/r")
		facts.Rerun("/r")
		Read(Run{Facts: facts, Exit: new(1), Output: output})
		if len(output) < mayBeCutAt && Read(Run{Facts: facts, Exit: new(0), Output: "FAIL\n" + output}).Result == event.ResultPassed {
			t.Error("a failure was read as a pass")
		}
	})
}
