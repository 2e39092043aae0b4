package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

func processesSection(f Facts) part {
	var nothing literal
	if f.Run != "" && len(f.Processes) == 0 && f.ProcessProblem == "" {
		nothing = "No process of yours is running."
	}
	subagents := text.Map(f.Subagents, func(s state.Subagent) string {
		return s.ID + prefixed(" ", s.Type) + ", " + runningFor(s.Started, f.Time) + ": " + shortCommand(cmp.Or(s.Task, "task unknown"))
	})
	return section("Live processes",
		share{quote("The processes could not be listed:", f.ProcessProblem), 4},
		share{nothing, neverCut},
		share{listOf("Running now; do not start these again:", ActivityLines(probe.Activity{Processes: f.Processes}, f.Time)), 6},
		share{listOf("Cut off, outcome unknown; check before you repeat one:", text.Map(f.CutOff, commandLine)), 3},
		share{listOf("Subagents still at work:", subagents), 3},
		share{listOf("Started outside the process tree, and not seen to be stopped:", ActivityLines(probe.Activity{Services: f.Services}, f.Time)), 3},
		share{listOf("Ended since the last brief:", slices.Concat(text.Map(f.Finished, finishedLine), text.Map(f.Ended, endedLine))), 3},
		share{listOf("Commands with no result yet:", text.Map(f.Running, commandLine)), 2},
	)
}

// ActivityLines describes each process and each service of a on one line.
func ActivityLines(a probe.Activity, now time.Time) []string {
	lines := text.Map(a.Processes, func(p protocol.Process) string { return ProcessLine(p, now) })
	for _, s := range a.Services {
		age := text.Age(now.Sub(s.Started))
		lines = append(lines, s.Type+prefixed(" ", s.Name)+", started "+age+" ago by: "+shortCommand(s.Command))
	}
	return lines
}

// ProcessLine describes a live process. The most important details come first, since the line may be cut.
func ProcessLine(p protocol.Process, now time.Time) string {
	line := "pid " + strconv.Itoa(p.PID)
	if len(p.Ports) > 0 {
		line += ", listening on port " + strings.Join(text.Map(p.Ports, strconv.Itoa), ", ")
	}
	details := slices.DeleteFunc([]string{runningFor(p.Started, now), prefixed("in ", p.Dir), prefixed("terminal ", p.Terminal)},
		func(detail string) bool { return detail == "" })
	return fmt.Sprintf("%s: %s (%s)", line, shortCommand(p.Command), strings.Join(details, ", "))
}

func runningFor(start, now time.Time) string {
	if start.IsZero() {
		return ""
	}
	return "running " + text.Age(now.Sub(start))
}

func commandLine(c state.Command) string {
	if c.Task != "" {
		return "background task " + c.Task + ": " + shortCommand(c.Text)
	}
	return shortCommand(c.Text)
}

func finishedLine(c state.Command) string {
	return c.Outcome() + ", " + commandLine(c)
}

func endedLine(p state.EndedProcess) string {
	return fmt.Sprintf("%s, pid %d: %s", state.ExitText(p.Exit), p.PID, shortCommand(p.Command))
}
