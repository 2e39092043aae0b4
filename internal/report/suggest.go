package report

import (
	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// Each of these commands names its run, so that it can be pasted in any directory.

const answerPlaceholder = "YOUR ANSWER"

// SayCommand returns the command that answers a run's question.
func SayCommand(run string) string {
	return shell.Join([]string{"reanchor", "say", "--run", run, answerPlaceholder})
}

// ResumeWithAnswerCommand returns the command that answers a run that has ended, and takes it up again.
func ResumeWithAnswerCommand(run string) string {
	return shell.Join([]string{"reanchor", "resume", run, "--say", answerPlaceholder})
}

// ApproveCommand returns the command that approves a step, in a run that is live or has ended.
func ApproveCommand(step protocol.Step, run string) string {
	return shell.Join([]string{"reanchor", "approve", step.String(), run})
}
