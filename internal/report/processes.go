package report

import (
	"context"
	"fmt"
	"strings"
	"time"

	"reanchor/internal/brief"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
)

// probeTime bounds the probes of a view.
const probeTime = 10 * time.Second

// Processes is what a run has running.
type Processes struct{ probe.Activity }

// ProcessesOf looks at a run's processes.
func ProcessesOf(run probe.Run) Processes {
	ctx, cancel := context.WithTimeout(context.Background(), probeTime)
	defer cancel()
	return Processes{probe.ReadActivity(ctx, run.Run, run.State)}
}

// Text is a table, then what has no pid.
func (p Processes) Text(now time.Time) string {
	out := "No process of this run is running.\n"
	if len(p.Processes) > 0 {
		rows := [][]string{{"PID", "AGE", "PORTS", "TERMINAL", "DIRECTORY", "COMMAND"}}
		for _, process := range p.Processes {
			ports := strings.ReplaceAll(strings.Trim(fmt.Sprint(process.Ports), "[]"), " ", ",")
			rows = append(rows, []string{fmt.Sprint(process.PID), text.Age(now.Sub(process.Started)), ports, process.Terminal, process.Dir, text.Short(process.Command, 200)})
		}
		out = table(rows)
	}
	if p.ProcessProblem != "" {
		out += "The list may be incomplete: " + redact.Line(p.ProcessProblem) + "\n"
	}
	for _, line := range ActivityLines(probe.Activity{Services: p.Services}, now) {
		out += "outside the tree: " + line + "\n"
	}
	for _, subagent := range p.Subagents {
		out += redact.Line(fmt.Sprintf("subagent %s: %s", subagent.ID, text.Short(subagent.Task, 200))) + "\n"
	}
	return out
}

// ActivityLines words what is running, a line each.
func ActivityLines(activity probe.Activity, now time.Time) []string {
	lines := brief.ActivityLines(activity, now)
	for i, line := range lines {
		lines[i] = redact.Line(line)
	}
	return lines
}
