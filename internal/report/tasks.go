package report

import (
	"slices"

	"reanchor/internal/store/state"
	"reanchor/internal/text/redact"
)

// Task is one of --tasks that the run took up.
type Task struct {
	state.Task
	Passed bool `json:"passed"`
}

func tasksOf(p state.Phases) (tasks []Task) {
	for _, task := range p.Passed {
		tasks = append(tasks, Task{task, true})
	}
	if p.Task.Key != "" {
		tasks = append(tasks, Task{p.Task, false})
	}
	return tasks
}

func (f Final) taskLines() (lines []string) {
	for _, task := range f.Tasks {
		verdict := "open"
		if task.Passed {
			verdict = "passed"
		}
		lines = append(lines, redact.Line(verdict+", "+task.Place+": "+task.Title()))
	}
	return lines
}

// unfinishedPhase says which phase keeps the run from being complete, if any.
func (f Final) unfinishedPhase() string {
	if i := slices.IndexFunc(f.Tasks, func(t Task) bool { return !t.Passed }); i >= 0 {
		return "task " + f.Tasks[i].Place + " is open"
	}
	if f.Review != nil && !f.Review.Finished {
		return "the review has not finished"
	}
	return ""
}
