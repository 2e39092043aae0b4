package recent

import (
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const maxOutput, maxResult = 2000, 120 // bytes

// Step is a command or another tool call that had an effect, was refused, or worked where another form had failed.
type Step struct {
	Command string    `json:"command"`
	Dir     string    `json:"dir,omitempty"` // if it is not the root
	Time    time.Time `json:"time"`
	Outcome string    `json:"outcome"`
	Result  string    `json:"result,omitempty"` // a line of its output
	// Runs counts it with its earlier runs.
	Runs int `json:"runs"`
	// Replaces is the earlier form of the command, which failed.
	Replaces string `json:"replaces,omitempty"`
	// Rank is higher for a step that nothing else in a brief would show.
	Rank int `json:"-"`
}

func (p Place) steps(calls []call) (steps []Step) {
	for i, c := range calls {
		step := Step{Command: c.Text, Time: c.Time, Outcome: outcome(c), Runs: 1, Replaces: failedForm(c, calls[i+1:]), Rank: int(c.changes)}
		if dir := p.relative(c.Dir); c.Dir != "" && dir != "." {
			step.Dir = redact.Text(dir)
		}
		switch {
		case step.Replaces != "":
			step.Rank = int(shell.ChangesAnything)
		case c.Outcome == agent.Refused && c.Kind == agent.ShellCall:
			step.Rank = min(step.Rank, int(shell.ChangesGit))
		case c.changes == shell.ChangesNothing, c.Outcome == agent.Failed && !c.mayHaveWorkedInPart(), p.isListedElsewhere(c):
			continue
		case c.Kind == agent.OtherCall:
			step.Command = c.Tool + " " + c.Text
		}
		later := slices.IndexFunc(steps, func(s Step) bool { return s.Command == step.Command && s.Dir == step.Dir })
		replaced := slices.ContainsFunc(steps, func(s Step) bool { return s.Replaces == step.Command })
		switch {
		case later >= 0 && c.Outcome != agent.Refused:
			steps[later].Runs++
		case later < 0 && !replaced:
			step.Result = c.result
			steps = append(steps, step)
		}
	}
	return steps
}

// isListedElsewhere recognizes a command that is among the processes, or a commit or a push that is among the actions.
func (p Place) isListedElsewhere(c call) bool {
	if c.Kind == agent.ShellCall && c.Outcome == agent.NoResult && !c.ByPerson {
		return !p.TrackedSince.IsZero() && c.Time.After(p.TrackedSince)
	}
	return c.changes == shell.ChangesGit && slices.ContainsFunc(p.CarriedOut, func(done state.Command) bool { return done.ID == c.ID })
}

func outcome(c call) string {
	switch {
	case c.Outcome == agent.Refused:
		return "refused, did not run"
	case c.ByPerson && c.Exit != nil:
		return "run by the user, " + state.ExitText(c.Exit)
	case c.ByPerson:
		return "run by the user"
	case c.Exit != nil:
		return state.ExitText(c.Exit)
	case c.Background:
		return "started in the background"
	case c.Outcome == agent.NoResult:
		return "outcome unknown"
	}
	return string(c.Outcome)
}

// failedForm returns the failed command, shortly before one that worked, which was meant to do the same.
func failedForm(worked call, earlier []call) string {
	const near = 8 // calls
	if worked.Kind != agent.ShellCall || worked.Outcome != agent.Succeeded || worked.changes == shell.ChangesNothing && !worked.facts.Check {
		return ""
	}
	for _, c := range earlier[:min(len(earlier), near)] {
		switch {
		case c.Kind == agent.EditCall, c.Text == worked.Text:
			return "" // The edit may be why it works now.
		case c.Kind == agent.ShellCall && c.Outcome == agent.Failed && !c.facts.Probe && shell.IsAnotherForm(c.attempt(), worked.attempt()):
			return c.Text
		}
	}
	return ""
}

// result picks the last line of the output that has a link or a hash, or else the last line.
func result(c call) string {
	if c.Outcome != agent.Succeeded && !c.ByPerson { // Whether an error still matters is decided elsewhere.
		return ""
	}
	var last string
	for _, line := range slices.Backward(strings.Split(redact.Masked(c.Output, maxOutput), "\n")) {
		if strings.HasPrefix(line, "?? ") { // git status names an untracked file, which may be the person's.
			continue
		}
		line = strings.Join(strings.Fields(line), " ")
		if last == "" && strings.ContainsFunc(line, isWordRune) {
			last = line
		}
		if len(line) <= 2*maxResult && slices.ContainsFunc(Details(line), isReference) {
			return text.Short(line, maxResult)
		}
	}
	return text.Short(last, maxResult)
}
