package report

import (
	"slices"
	"strings"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
)

// describeInput puts a message or an approval on one line.
func describeInput(in state.Input) string {
	switch {
	case in.IsPin:
		return "pin: " + shortDetail(oneLine(in.Text))
	case in.IsMessage():
		return "message: " + shortDetail(oneLine(in.Text))
	}
	return "approval: " + shortDetail(strings.Join(stepNames(in.Steps), ", "))
}

// unreadLines lists what the person has sent and the agent has not received.
func unreadLines(run probe.Run, isLive bool) []line {
	lines := plain(text.Map(run.State.Unread, describeInput)...)
	if len(lines) == 0 || isLive || resumeObstacle(run) != "" {
		return lines
	}
	return slices.Concat(lines, suggest("to deliver it", runCommand("resume", run.Run.ID())))
}
