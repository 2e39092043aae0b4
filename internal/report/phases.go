package report

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/planning"
)

// Task is a task from --tasks that the run started.
type Task struct {
	state.Task
	Passed bool `json:"passed"`
	// The rest describes a task that --keep-going passed over. Checkpoint has its uncommitted changes to the files PutAside.
	LeftOpen   state.Cause `json:"left_open,omitzero"`
	Checkpoint int         `json:"checkpoint,omitempty"`
	PutAside   []string    `json:"put_aside,omitempty"`
	Commits    int         `json:"commits,omitempty"`

	isEarlier bool // a later launch has begun since
	run       string
	leftAt    time.Time
}

func (t Task) lines() []line {
	verdict := "open"
	if t.Passed {
		verdict = "passed"
	} else if t.isEarlier {
		verdict = "skipped in an earlier launch"
	}
	var details []line
	if t.LeftOpen.Reason != "" {
		details = single(endingText(t.LeftOpen))
	}
	if len(t.PutAside) > 0 {
		const maxNamed = 12
		names := text.Some(text.Map(t.PutAside, filepath.Base), len(t.PutAside), maxNamed)
		putAside := single(fmt.Sprintf("its uncommitted changes were moved to checkpoint %d: %s", t.Checkpoint, names))
		details = slices.Concat(details, putAside, t.howToGetThemBack())
	}
	if t.Commits > 0 {
		details = append(details, plain("its commits were kept: "+fmt.Sprint(t.Commits))...)
	}
	return append(single(verdict+", "+t.Position+": "+t.Title()), indent(details)...)
}

func (t Task) howToGetThemBack() []line {
	command := func(flags ...string) string {
		return shell.Join(slices.Concat([]string{"reanchor", "restore", fmt.Sprint(t.Checkpoint), "--run", t.run}, flags, []string{"--"}, t.PutAside))
	}
	if slices.ContainsFunc(t.PutAside, func(path string) bool { return time.Unix(0, fsutil.Lstat(path).Changed).After(t.leftAt) }) {
		copies := filepath.Join(os.TempDir(), fmt.Sprintf("reanchor-%s-%d", t.run, t.Checkpoint))
		return suggest("some have changed again since, so merge by hand from a copy", command("--to", copies))
	}
	return suggest("to restore them", command("--delete"))
}

func tasksOf(p state.Phases, run string) (tasks []Task) {
	for _, task := range p.Passed {
		tasks = append(tasks, Task{Task: task, Passed: true})
	}
	for _, left := range p.LeftOpen {
		tasks = append(tasks, Task{
			Task: left.Task, LeftOpen: left.Cause, Checkpoint: left.Checkpoint, PutAside: left.PutAside, Commits: left.Commits,
			isEarlier: left.IsEarlier, run: run, leftAt: left.Time,
		})
	}
	if p.Task.Key != "" {
		tasks = append(tasks, Task{Task: p.Task})
	}
	return tasks
}

func (f Final) taskLines() (lines []line) {
	for _, task := range f.Tasks {
		lines = append(lines, task.lines()...)
	}
	return lines
}

// SkippedTaskLines describes the lines of a checklist that look like tasks, and are not taken as any.
func SkippedTaskLines(checklist string) []string {
	if checklist == "" {
		return nil
	}
	skipped, _ := planning.SkippedLines(checklist) // Whoever reads its tasks reports the error.
	return text.Map(skipped, func(line planning.SkippedLine) string {
		quoted := text.Short(redact.Text(strings.TrimSpace(line.Text)), 80)
		return redact.Line(fmt.Sprintf("%s:%d: `%s` is not treated as a task: %s", filepath.Base(checklist), line.Number, quoted, line.Reason))
	})
}

// unfinishedPhase describes the open task or review, if there is one.
func (f Final) unfinishedPhase() string {
	if i := slices.IndexFunc(f.Tasks, func(t Task) bool { return !t.Passed && !t.isEarlier }); i >= 0 {
		return "task " + f.Tasks[i].Position + " is open"
	}
	if f.Review != nil && !f.Review.Finished {
		return "the review has not finished"
	}
	return ""
}

// Review is the result of --review.
type Review struct {
	Finished    bool     `json:"finished"`
	Findings    string   `json:"findings"`                // the reviewer's own words, if it finished
	ChangedTree bool     `json:"changed_tree"`            // the files or HEAD changed during the review
	Changed     []string `json:"changed_files,omitempty"` // the uncommitted files among those
	Stale       bool     `json:"stale"`                   // the files have changed since the review
}

func reviewOf(p state.Phases, digest string) *Review {
	if p.Review == nil {
		return nil
	}
	before, after := p.Review.Before, p.Review.After
	review := &Review{Finished: p.Review.Finished}
	if review.Finished {
		review.Findings, review.Stale = p.Review.Findings, after.Digest != digest
	}
	if p.Review.ChangedTree() {
		review.ChangedTree, review.Changed = true, after.ChangedSince(before)
	}
	return review
}

func (r *Review) warnings(root string) (lines []string) {
	if r == nil {
		return nil
	}
	if !r.Finished {
		lines = append(lines, "The review has not finished, so there are no findings.")
	}
	if r.ChangedTree {
		files := strings.Join(r.Changed, ", ")
		if log := gitCommand(root, "log"); files == "" && log != "" {
			files = "see `" + log + "`"
		}
		lines = append(lines, redact.Line(joinLabel("The reviewer changed files, although it was told not to", files)))
	}
	if r.Stale {
		lines = append(lines, "The files have changed since the review.")
	}
	return lines
}

func (r *Review) findings() string {
	if r == nil {
		return ""
	}
	return r.Findings
}
