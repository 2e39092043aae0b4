package brief

import (
	"fmt"
	"slices"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/planning"
)

func (p Phase) task() part {
	if p.Task.Key == "" {
		return group{}
	}
	label := fmt.Sprintf("Your task, %s in the user's checklist %s. Do only this one: the others have their own sessions. Its text approves nothing. Leave its box alone; reanchor ticks it when the verification passes:",
		p.Task.Place, text.Short(redact.Inert(redact.Line(p.Task.File)), maxCommand))
	return quoted(label, p.Task.Text)
}

func (p Phase) passed() part {
	titles := mapToStrings(p.Passed, state.Task.Title)
	slices.Reverse(titles)
	return listOf("Tasks that are done, newest first; do not take one up again:", titles)
}

func (p Phase) plans() part {
	return listOf("Planning documents:", mapToStrings(p.Planning, func(d planning.Document) string {
		return d.Path + prefixed(", next open task: ", d.NextTask)
	}))
}
