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
)

func processesSection(f Facts) part {
	var nothing literal
	if f.Run != "" && len(f.Processes) == 0 && f.ProcessProblem == "" {
		nothing = "None of your processes is running."
	}
	subagents := text.Map(f.Subagents, func(s state.Subagent) string {
		return s.ID + prefixed(" ", s.Type) + ", " + runningFor(s.Started, f.Time) + ": " + shortCommand(cmp.Or(s.Task, "task unknown"))
	})
	jobs, a := f.WithoutRepeats()
	var cutOff, stopped []string
	ended := text.Map(a.Finished, finishedLine)
	for _, c := range a.CutOff {
		if c.Stopped {
			stopped = append(stopped, commandLine(c))
		} else {
			cutOff = append(cutOff, commandLine(c))
		}
	}
	for _, p := range a.Ended {
		if p.Stopped {
			stopped = append(stopped, shortCommand(p.Command))
		} else {
			ended = append(ended, endedLine(p))
		}
	}
	return section("Live processes",
		share{quote("The processes could not be listed:", f.ProcessProblem), 4},
		share{nothing, neverCut},
		share{listOf("Running now; do not start these again:", jobLines(jobs, f.Time)), 6},
		share{listOf("Interrupted, outcome unknown; check before you repeat one:", cutOff), 3},
		share{listOf("Subagents still running:", subagents), 3},
		share{listOf("Started outside your process tree, and possibly still running:", ActivityLines(probe.Activity{Services: f.Services}, f.Time)), 3},
		share{listOf("Ended since the last brief:", ended), 3},
		share{listOf("Stopped, or ended with the session; these did not fail, but their work may be unfinished:", stopped), 2},
		share{listOf("Commands with no result yet:", text.Map(a.Running, commandLine)), 2},
	)
}

// ActivityLines describes each job and each service of a on one line.
func ActivityLines(a probe.Activity, now time.Time) []string {
	lines := jobLines(probe.Jobs(a.Processes), now)
	for _, s := range a.Services {
		age := text.Age(now.Sub(s.Started))
		lines = append(lines, s.Type+prefixed(" ", s.Name)+", started "+age+" ago by: "+shortCommand(s.Command))
	}
	return lines
}

func jobLines(jobs []probe.Job, now time.Time) []string {
	return text.Map(jobs, func(job probe.Job) string { return jobLine(job, now) })
}

// jobLine puts the most important details first, since the line may be cut.
func jobLine(p probe.Job, now time.Time) string {
	line := "pid " + strconv.Itoa(p.PID)
	if len(p.Ports) > 0 {
		line += ", listening on port " + strings.Join(text.Map(p.Ports, strconv.Itoa), ", ")
	}
	details := slices.DeleteFunc([]string{
		prefixed("background task ", p.Task), otherPIDs(p.Others), runningFor(p.Started, now), prefixed("in ", p.Dir), prefixed("terminal ", p.Terminal),
	}, func(detail string) bool { return detail == "" })
	return fmt.Sprintf("%s: %s (%s)", line, shortCommand(p.Command), strings.Join(details, ", "))
}

func otherPIDs(pids []int) string {
	const shown = 4
	named := prefixed("also pid ", strings.Join(text.Map(pids[:min(len(pids), shown)], strconv.Itoa), " "))
	if len(pids) > shown {
		return fmt.Sprintf("%s and %d more", named, len(pids)-shown)
	}
	return named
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
	line := fmt.Sprintf("pid %d: %s", p.PID, shortCommand(p.Command))
	if p.Exit == nil {
		return line
	}
	return state.ExitText(p.Exit) + ", " + line
}
