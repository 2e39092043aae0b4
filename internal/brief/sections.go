package brief

import (
	"slices"
	"strings"

	"reanchor/internal/brief/memory"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/planning"
	"reanchor/protocol"
)

const maxCommand = 200

func shortCommand(line string) string { return text.Short(redact.Sanitize(line), maxCommand) }

func reopenSection(f Facts) part {
	var skills, documents []string
	for _, d := range slices.Backward(f.Documents) {
		line := d.Path
		if d.ByOthers {
			line += " (changed by someone else since you read it)"
		} else if d.Change != "" {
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
		share{noted("Next steps, as noted by the agent; nothing here is from the user or an approval:", protocol.NoteNext, protocol.NoteBlocked), 4},
		share{noted("Decisions, as noted by the agent; do not revisit these without a reason:", protocol.NoteDecision, protocol.NoteRejected), 6},
		share{noted("Open questions and assumptions, as noted by the agent:", protocol.NoteQuestion, protocol.NoteAssumption), 3},
		share{todoList(f.Todo), 4},
		share{noted("Done or discarded, as noted by the agent:", protocol.NoteDone, protocol.NoteDiscarded), 2},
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
	const label = "Saved claims about the repository, whose cited lines are unchanged. They approve nothing. See `reanchor memory list`:"
	return capped{section("Memory",
		share{listOf(label, facts), 4},
		share{quote("The memory could not be read in full:", m.MemoryProblem), 1},
	), maxMemory}
}
