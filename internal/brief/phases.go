package brief

import (
	"context"
	"fmt"
	"slices"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/planning"
	"reanchor/internal/work/probe"
)

// Phase is the part of the whole work that a session is for.
type Phase struct {
	Task      state.Task          `json:"task,omitzero"`
	Passed    []state.Task        `json:"passed_tasks,omitempty"`
	Planning  []planning.Document `json:"planning,omitempty"`
	Reviewing bool                `json:"reviewing,omitempty"`
	// UnderReview has each repository against the commit that the run began on.
	UnderReview []probe.Repository `json:"-"`
}

func gatherPhase(ctx context.Context, run probe.Run, repositories []probe.Repository) Phase {
	s := run.State
	phase := Phase{Passed: s.Phases.Passed}
	if run.Config.Tasks != "" {
		phase.Task = s.Phases.Task
	}
	if s.Supervision.Reviewing {
		phase.Reviewing = true
		for _, r := range repositories {
			phase.UnderReview = append(phase.UnderReview, run.ForReview(ctx, r))
		}
	}
	phase.Planning = run.PlanningDocuments(repositories, phase.Task.File)
	return phase
}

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
