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
	"reanchor/internal/text/redact"
	"reanchor/internal/work/planning"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// maxCommand is how much of a command line a brief shows.
const maxCommand = 200

func shortCommand(line string) string { return text.Short(redact.Sanitize(line), maxCommand) }

func processesSection(f Facts) part {
	var nothing literal
	if f.Run != "" && len(f.Processes) == 0 && f.ProcessProblem == "" {
		nothing = "No process of yours is running."
	}
	subagents := mapToStrings(f.Subagents, func(s state.Subagent) string {
		return fmt.Sprintf("%s%s, %s: %s", s.ID, prefixed(" ", s.Type), runningFor(s.Started, f.Time), shortCommand(cmp.Or(s.Task, "task unknown")))
	})
	return section("Live processes",
		share{quoted("The processes could not be listed:", f.ProcessProblem), 4},
		share{nothing, neverCut},
		share{listOf("Running now; do not start these again:", ActivityLines(probe.Activity{Processes: f.Processes}, f.Time)), 6},
		share{listOf("Cut off, outcome unknown; check before you repeat one:", mapToStrings(f.CutOff, commandLine)), 3},
		share{listOf("Subagents still at work:", subagents), 3},
		share{listOf("Started outside the process tree, and not seen to be stopped:", ActivityLines(probe.Activity{Services: f.Services}, f.Time)), 3},
		share{listOf("Ended since the last brief:", slices.Concat(mapToStrings(f.Finished, finishedLine), mapToStrings(f.Ended, endedLine))), 3},
		share{listOf("Commands with no result yet:", mapToStrings(f.Running, commandLine)), 2},
	)
}

// ActivityLines describes each process and each service of a on one line.
func ActivityLines(a probe.Activity, now time.Time) (lines []string) {
	for _, p := range a.Processes {
		lines = append(lines, ProcessLine(p, now))
	}
	for _, s := range a.Services {
		lines = append(lines, fmt.Sprintf("%s%s, started %s ago by: %s", s.Type, prefixed(" ", s.Name), text.Age(now.Sub(s.Started)), shortCommand(s.Command)))
	}
	return lines
}

// ProcessLine describes a live process. The most important details come first, since the line may be cut.
func ProcessLine(p protocol.Process, now time.Time) string {
	line := "pid " + strconv.Itoa(p.PID)
	if len(p.Ports) > 0 {
		line += ", listening on port " + strings.Join(mapToStrings(p.Ports, strconv.Itoa), ", ")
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

func finishedLine(c state.Command) string { return exitText(c.Exit) + ", " + commandLine(c) }

func endedLine(p state.EndedProcess) string {
	return fmt.Sprintf("%s, pid %d: %s", exitText(p.Exit), p.PID, shortCommand(p.Command))
}

func exitText(exit *int) string {
	if exit == nil {
		return "exit status unknown"
	}
	return "exit " + strconv.Itoa(*exit)
}

func errorsSection(f Facts) part {
	shares := []share{{listOf("Checks, against the files as they are now:", mapToStrings(f.Checks, checkLine)), 2}}
	for _, failure := range slices.Backward(f.Failures) {
		label := fmt.Sprintf("Failed %s ago with %s, and has not passed since:", text.Age(f.Time.Sub(failure.Time)), exitText(failure.Exit))
		shares = append(shares, share{quoted(label, "$ "+shortCommand(failure.Text)+"\n"+failure.Output), 3})
	}
	return section("Errors and checks", shares...)
}

func checkLine(c probe.CheckStatus) string {
	verdict := map[probe.Freshness]string{
		probe.Current: "passed, current (no edit since)",
		probe.Stale:   "passed, but stale (files changed since)",
		probe.Unknown: "passed, freshness unknown",
	}[c.Freshness]
	if !c.Passed() {
		verdict = "failed with " + exitText(c.Exit)
	}
	return verdict + ": " + shortCommand(c.Text)
}

func reopenSection(f Facts) part {
	var skills, documents []string
	for _, d := range slices.Backward(f.Documents) {
		line := d.Path
		if d.Change != "" {
			line += " (" + d.Change + " since you read it)"
		}
		if d.Skill != "" {
			skills = append(skills, strings.TrimSuffix(d.Skill+": "+line, ": "))
		} else {
			documents = append(documents, line)
		}
	}
	plans := mapToStrings(f.Planning, func(d planning.Document) string { return d.Path + prefixed(", next open task: ", d.NextTask) })
	return section("Reopen",
		share{listOf("Skills in use:", skills), 1},
		share{listOf("Planning documents:", plans), 1},
		share{listOf("Documents that you read:", documents), 1})
}
