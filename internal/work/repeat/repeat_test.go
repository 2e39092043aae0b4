package repeat

import (
	"strings"
	"testing"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/protocol"
)

func command(line, output string) protocol.Event {
	return Returned(agent.Tool{Name: "Bash", Command: line}, "/r", event.CommandEnded("1", output))
}

func TestWhichResultsAreTheSame(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"ok  \tshop/cart\t0.012s", "ok  \tshop/cart\t1.340s", true},
		{"=== 12 passed in 61.20s (0:01:01) ===", "=== 12 passed in 62.31s (0:01:02) ===", true},
		{"Start at  10:01:02\nDuration  980ms (transform 20ms)", "Start at  10:01:09\nDuration  1.10s (transform 31ms)", true},
		{"real\t0m1.204s", "real\t0m0.998s", true},
		{"Wall time: 0.4 seconds\nOutput:\nclean", "Wall time: 1.25 seconds\nOutput:\nclean", true},
		{"# duration_ms 41.2", "# duration_ms 39.75", true},
		{"Randomized with seed 4711", "Randomized with seed 12", true},
		{`{"numFiles":2,"durationMs":14}`, `{"numFiles":2,"durationMs":9}`, true},
		{"12 passed in 1s", "13 passed in 1s", false},
		{"copied 41%", "copied 42%", false},
		{"3 steps", "4 steps", false},
		{"commit 3a9s41f", "commit 3a8s41f", false},
		{"duration 5, rows 10", "duration 5, rows 11", false},
		{"10:01:02 compiling", "10:01:09 compiling", false},
	} {
		if same := command("make", c.a).Digest == command("make", c.b).Digest; same != c.same {
			t.Errorf("%q and %q: same = %v", c.a, c.b, same)
		}
	}
	read := func(input string) string {
		return Returned(agent.Tool{Name: "Read", Input: input, Result: "x"}, "/r", protocol.Event{}).Digest
	}
	if command("ls a", "").Digest == command("ls b", "").Digest || read("a") == read("b") || read("") != "" {
		t.Error("different or unknown calls count as the same")
	}
}

func TestWhichCallsAreWaits(t *testing.T) {
	for line, want := range map[string]bool{
		"sleep 30; test -f done":                        true,
		"until test -f done; do /bin/sleep 1; done":     true,
		"bash -c 'sleep 5 && tail -1 build.log'":        true,
		"wait $pid":                                     true,
		"timeout 60 tail -f build.log":                  true,
		"timeout 60 watch -n5 ls":                       true,
		"python3 -c 'import time; time.sleep(5)'":       true,
		"./scripts/wait-for-db.sh":                      true,
		"sh scripts/poll_ci.sh":                         true,
		"gh run watch 12":                               true,
		"gh run view 12":                                true,
		"gh pr checks --watch":                          true,
		"kubectl rollout status deploy/web":             true,
		"aws cloudformation wait stack-create-complete": true,
		"gh run view 12 --log-failed":                   false,
		"grep -rn sleep src":                            false,
		"grep -rn 'sleep(' src":                         false,
		"git log --grep wait":                           false,
		"go test ./wait -run TestWait":                  false,
		"tail -5 build.log":                             false,
		"git status":                                    false,
	} {
		if got := event.IsWait(command(line, "")); got != want {
			t.Errorf("%s: wait = %v", line, got)
		}
	}
	tool := func(name, result string) protocol.Event {
		return Returned(agent.Tool{Name: name, Input: "{}", Result: result}, "/r", protocol.Event{})
	}
	for name, c := range map[string]struct {
		returned protocol.Event
		want     bool
	}{
		"pending checks":    {command("gh pr checks 7 | head", "build\tpending\t0"), true},
		"failed checks":     {command("gh pr checks 7 | head", "build\tfail\t1m"), false},
		"a word in a file":  {command("cat TODO.md", "pending"), false},
		"a tool that waits": {tool("mcp__browser__waitForSelector", ""), true},
		"a remote status":   {tool("mcp__ci__get_build", `{"status":"IN_PROGRESS"}`), true},
		"a remote result":   {tool("mcp__ci__get_build", `{"status":"SUCCESS"}`), false},
		"a file":            {tool("Read", "pending"), false},
	} {
		if got := event.IsWait(c.returned); got != c.want {
			t.Errorf("%s: wait = %v", name, got)
		}
	}
}

func BenchmarkReturned(b *testing.B) {
	output := strings.Repeat("src/cart/total_2.go:114: got 12.50, want 12.05 after 3 items (0.02s)\n", 400)
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		command("grep -rn total src | head -400", output)
	}
}
