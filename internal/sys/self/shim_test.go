package self

import (
	"strings"
	"testing"
)

func TestForwards(t *testing.T) {
	for script, want := range map[string]bool{
		`exec reanchor claude "$@"`:                     true,
		`"/a b/reanchor" --pin 'x y' claude "${@}"`:     true,
		"reanchor -d \\\n  run -- claude --model m $*":  true,
		`reanchor claude $argv`:                         true,
		`# reanchor claude "$@"`:                        false,
		`reanchor hook claude "$@"`:                     false,
		`reanchor codex "$@"`:                           false,
		`reanchor note next x; exec /opt/claude "$@"`:   false,
		`exec /opt/reanchor/node_modules/claude a "$@"`: false,
	} {
		if got := forwardsToReanchor("#!/bin/sh\n"+script+"\n", "claude"); got != want {
			t.Errorf("%s: got %v, want %v", script, got, want)
		}
	}
}

func TestTried(t *testing.T) {
	_, trail, _ := strings.Cut(Trail([]string{"-p", "x"}, "/a/claude"), "=")
	t.Setenv(TrailVariable, trail)
	for args, want := range map[string]int{"-p x": 1, "--model m -p x": 1, "-p y": 0, "x": 0, "": 0} {
		if got := TriedPrograms(strings.Fields(args)); len(got) != want {
			t.Errorf("%q: got %q, want %d", args, got, want)
		}
	}
}
