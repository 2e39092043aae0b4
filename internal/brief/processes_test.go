package brief

import (
	"strings"
	"testing"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

func process(pid, parent int, command string, ports ...int) protocol.Process {
	return protocol.Process{ProcessID: protocol.ProcessID{PID: pid}, Parent: parent, Command: command, Ports: ports}
}

func TestAServerIsListedOnce(t *testing.T) {
	belowAShell, window := process(12, 11, "node vite", 5173), process(41, 40, "redis-server", 6379)
	belowAShell.Ancestor, window.Terminal = 10, "/dev/pts/3"
	processes := []protocol.Process{process(10, 1, "npm run dev"), belowAShell, process(13, 12, "esbuild"), process(40, 1, "tmux"), window}
	for pid := 20; pid < 26; pid++ {
		processes = append(processes, process(pid, 1, "gunicorn", 8000))
	}
	f := Facts{Activity: probe.Activity{
		Processes: processes,
		Running:   []state.Command{{Text: "cd web && npm run dev 2>&1", Task: "b1"}, {Text: "npm run build"}},
		Ended:     []state.EndedProcess{{Process: process(14, 12, "esbuild")}},
	}}
	fixture.WantText(t, processesSection(f).render(unlimited),
		"```\npid 10, listening on port 5173: npm run dev (background task b1, also pid 12 13)\npid 40: tmux",
		"pid 41, listening on port 6379", "pid 20, listening on port 8000: gunicorn (also pid 25 24 23 22 and 1 more)\n```",
		"no result yet:\n```\nnpm run build\n```", "!esbuild")
	fixture.WantText(t, f.Notice(), "3 servers")
}

func TestOnlyAServerThatEndsByItselfHasFailed(t *testing.T) {
	const stopped, cutOff, ended = "did not fail", "outcome unknown", "Ended since"
	exit := func(e protocol.Event, status int) protocol.Event { e.Exit = &status; return e }
	shell, child := process(10, 1, "npm start"), process(11, 10, "node app.js")
	task := event.List(event.CommandStarted("c", "npm start", ""), event.CommandEndedAs(protocol.Background, "c", "b1"))
	unreported := event.List(event.CommandStarted("c", "npm start", ""), event.TurnEnded("", 0))
	killed := event.List(exit(event.ProcessEnded(child), 137), event.SessionEnded(protocol.Quit), event.AgentExited(0), event.ProcessEnded(shell))
	reaped := exit(event.ProcessEnded(shell), 143)
	reaped.Reason = protocol.Stopped
	for name, test := range map[string]struct {
		start, end []protocol.Event
		want       string
	}{
		"the person quits":            {task, killed, stopped},
		"it is not known as a task":   {unreported, killed, stopped},
		"it was started with &":       {nil, killed, stopped},
		"its status comes afterwards": {task, append(killed, exit(event.CommandEnded("c", "Terminated"), 1)), stopped},
		"the agent stops it":          {task, event.List(exit(event.CommandEnded("c", ""), 143)), stopped},
		"reanchor stops it":           {nil, event.List(exit(event.ProcessEnded(child), 1), reaped), stopped},
		"the agent crashes":           {task, event.List(event.AgentExited(137), event.ProcessEnded(shell)), cutOff},
		"it runs out of memory":       {task, event.List(exit(event.CommandEnded("c", "Killed"), 137), event.ProcessEnded(shell)), ended},
		"it crashes just before":      {nil, event.List(exit(event.ProcessEnded(shell), 1), event.AgentExited(0)), ended},
	} {
		var s state.State
		for _, events := range [][]protocol.Event{test.start, {event.ProcessSeen(shell), event.ProcessSeen(child)}, test.end} {
			for _, e := range events {
				s.Apply(event.At(time.Unix(1e9, 0), e))
			}
		}
		got := processesSection(Facts{Activity: probe.Activity{CutOff: s.CutOff, Finished: s.Finished, Ended: s.Ended}}).render(unlimited)
		if !strings.Contains(got, test.want) || strings.Count(got, "npm start") != 1 || strings.Contains(got, "app.js") {
			t.Errorf("%s: want the server once, under %q:\n%s", name, test.want, got)
		}
		if test.want == stopped && len(s.Failures) > 0 {
			t.Errorf("%s: got the failures %v", name, s.Failures)
		}
	}
}
