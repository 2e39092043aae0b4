package subprocess

import (
	"strings"
	"testing"
	"time"
)

func TestRun(t *testing.T) {
	for command, want := range map[string]Result{
		"cat; echo err >&2; exit 3":         {Exit: 3, Output: "in err"},
		"echo first; seq 300000; echo last": {Exit: 0, Output: "first … last"},
		"kill -9 $$":                        {Exit: 137, Output: ""},
	} {
		got := Task{Command: command, Input: "in ", Limit: time.Minute}.Run(t.Context())
		start, end, _ := strings.Cut(want.Output, " … ")
		output := strings.TrimSpace(got.Output)
		hasEnds := strings.HasPrefix(output, start) && strings.HasSuffix(output, end)
		if got.Exit != want.Exit || !hasEnds || len(output) > maxOutput {
			t.Errorf("%s: got %+v, want %+v", command, got, want)
		}
	}
	got := Task{Command: "sleep 600 | cat", Limit: 100 * time.Millisecond}.Run(t.Context())
	if got.Exit != exitTimedOut || !strings.Contains(got.Output, "time limit") {
		t.Errorf("got %+v, want a timeout", got)
	}
}
