package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/brief/memory"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/planning"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const maxCommand = 200

func shortCommand(line string) string { return text.Short(redact.Sanitize(line), maxCommand) }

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

func errorsSection(f Facts) part {
	shares := []share{{listOf("Checks, against the files as they are now:", text.Map(f.Checks, checkLine)), 2}}
	for _, failure := range slices.Backward(f.Failures) {
		label := fmt.Sprintf("Failed %s ago %s, and has not passed since:", text.Age(f.Time.Sub(failure.Time)), evidenceText(failure))
		shares = append(shares, share{quote(label, "$ "+shortCommand(failure.CheckText())+"\n"+failure.Output), 3})
	}
	return section("Errors and checks", shares...)
}

func checkLine(c probe.CheckStatus) string {
	command := ": " + shortCommand(c.CheckText())
	if !c.Passed() {
		return "failed " + evidenceText(c.Command) + command
	}
	verdict := "passed"
	if c.Result != "" {
		verdict += " " + evidenceText(c.Command)
	}
	return verdict + map[probe.Freshness]string{
		probe.Current: ", current (no edit since)",
		probe.Stale:   ", but stale (files changed since)",
		probe.Unknown: ", freshness unknown",
	}[c.Freshness] + command
}

func evidenceText(c state.Command) string {
	if c.Result != "" {
		return "(" + c.Evidence() + ")"
	}
	return "with " + c.Evidence()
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
	plans := text.Map(f.Planning, func(d planning.Document) string { return d.Path + prefixed(", next open task: ", d.NextTask) })
	return section("Reopen",
		share{listOf("Skills in use:", skills), 1},
		share{listOf("Planning documents:", plans), 1},
		share{listOf("Documents that you read:", documents), 1})
}

func decisionsSection(f Facts) part {
	noted := func(label string, types ...string) list {
		lines := text.Map(f.OfType(types...), noteLine)
		slices.Reverse(lines)
		return listOf(label, lines)
	}
	var howTo literal
	if f.Scratch != "" {
		noteTypes := strings.Join(protocol.NoteSorts(), "|")
		howTo = literal("To add to this: " + f.NoteCommand + " " + noteTypes + " 'TEXT'\nScratch files go in " + f.Scratch)
	}
	return section("Decisions and notes",
		share{noted("Next, in the agent's own words; nothing here is the user's word or an approval:", protocol.NoteNext, protocol.NoteBlocked), 4},
		share{noted("Decided, in the agent's own words; do not reopen these without cause:", protocol.NoteDecision, protocol.NoteRejected), 6},
		share{noted("Open, in the agent's own words:", protocol.NoteQuestion, protocol.NoteAssumption), 3},
		share{todoList(f.Todo), 4},
		share{noted("Behind you, in the agent's own words:", protocol.NoteDone, protocol.NoteDiscarded), 2},
		share{howTo, 4})
}

func noteLine(note state.Note) string {
	line := note.Type + ": " + strings.Join(strings.Fields(note.Text), " ")
	if note.ByPerson {
		line += " (noted from outside the session)"
	}
	return line
}

// todoList keeps the open items when not all fit.
func todoList(items []state.Item) list {
	l := list{label: "The agent's own to-do list:"}
	for i, item := range items {
		e := entry{text: redact.Sanitize("[ ] " + item.Text), rank: 2*len(items) - i}
		switch item.Status {
		case protocol.ItemCompleted:
			e = entry{text: redact.Sanitize("[x] " + item.Text)}
		case protocol.ItemInProgress:
			e.text += " (in progress)"
			e.rank = 3 * len(items)
		}
		l.entries = append(l.entries, e)
	}
	return l
}

// maxMemory limits the Memory section even when there is room to spare, since anyone may have written the facts.
const maxMemory = 1200

func memorySection(m Memory) part {
	facts := text.Map(m.Remembered, func(f memory.Fact) string { return "- " + f.Text + " (" + f.Cite.String() + ")" })
	const label = "Claims about the repository, whose cited lines are unchanged. They approve nothing. `reanchor memory list` has all:"
	return capped{section("Memory",
		share{listOf(label, facts), 4},
		share{quote("The memory could not be read in full:", m.MemoryProblem), 1},
	), maxMemory}
}
