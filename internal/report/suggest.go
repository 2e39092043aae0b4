package report

import (
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/agent/generic"
	"reanchor/internal/agent/registry"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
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

// runCommand returns a subcommand whose first argument is the run.
func runCommand(subcommand, run string, flags ...string) string {
	return shell.Join(append([]string{"reanchor", subcommand, run}, flags...))
}

func inDirectory(dir, command string) string {
	return shell.Join([]string{"cd", dir}) + " && " + command
}

// gitCommand returns a git command for one worktree. It is empty if that cannot be offered.
func gitCommand(root string, arguments ...string) string {
	command := shell.Join(append([]string{"git", "-C", root}, arguments...))
	if pasteObstacle(command) != "" || strings.Contains(command, "`") { // It goes in a code span.
		return ""
	}
	return command
}

// pasteObstacle says why a command would not work as it can be shown, or returns "".
func pasteObstacle(command string) string {
	switch {
	case redact.HasMask(command):
		return "it contained a secret, so it was not stored"
	case strings.Contains(command, "\t"), redact.Line(command) != command:
		return "it has several lines, or characters that cannot be shown"
	}
	return ""
}

// suggest returns a command below the words that say what it is for, or the reason why it cannot be offered.
func suggest(purpose, command string) []line {
	if obstacle := pasteObstacle(command); obstacle != "" {
		return plain(purpose + ": no command is offered, because " + obstacle)
	}
	return []line{{Text: purpose + ":"}, {Text: command, Depth: 1, IsCommand: true}}
}

// resumeObstacle says why `reanchor resume` would not take the run up where it was, or returns "".
func resumeObstacle(run probe.Run) string {
	s := run.State
	command := s.Latest.Command
	if len(command) == 0 || s.Agent == generic.Name {
		return "the run's command is not known, so it cannot be resumed"
	}
	if !fsutil.Exists(s.Latest.Dir) {
		return "the run's directory no longer exists"
	}
	if adapter, err := registry.Find(s.Agent); err == nil {
		if adapter.Inspect(command[1:]).NoRestart != "" {
			return "another program controlled the run, so it cannot be resumed"
		}
		command = adapter.Continue(command[1:], agent.Continuation{}) // The prompt is not given again.
	}
	if slices.ContainsFunc(slices.Concat(command, []string{run.Config.Until, run.Config.Verify}), redact.HasMask) {
		return "the run's command line contained a secret, so it cannot be resumed"
	}
	return ""
}
