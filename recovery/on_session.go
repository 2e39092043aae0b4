package recovery

import (
	"fmt"
	"os"
	"path/filepath"

	"reanchor/internal/agent"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/store/inbox"
	"reanchor/internal/sys/shell"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// onSessionStart records the session and any reset, and greets a new session. After a reset, the
// responder sends the brief instead.
func onSessionStart(c call) outcome {
	// These are recorded first, because the transcript's events are added to the session.
	c.record(observer{call: c, fromPast: true}.events()...)
	syncTranscript(c)
	result := outcome{delivery: asGreeting}
	isNew := c.resetReason() == "" && c.own().PendingBrief == ""
	if isNew && c.Subagent == "" && !c.log.current.Supervision.Reviewing {
		result.answer.Context = greeting(c)
	}
	return result
}

// greeting explains how to take notes, and includes the last handoff if there is one.
func greeting(c call) string {
	text := fmt.Sprintf(protocol.NotesText(), noteCommand(c))
	if scratch := inbox.Scratch(c.Session); scratch != "" {
		text += "Put scratch files in " + scratch + ", not in the repository.\n"
	}
	return text + handoff.Greeting(c.ctx, c.prober(c.log.state()))
}

// noteCommand returns the command that takes a note. Without a host there is no inbox, so it prints.
func noteCommand(c call) string {
	switch {
	case !c.log.unsupervised:
		return probe.SelfCommand() + " note"
	case filepath.IsAbs(os.Args[0]): // The agent's permission to run it names the installed path.
		return shell.Join(os.Args[:1]) + " note --print"
	}
	return probe.SelfCommand() + " note --print"
}

// onBeforeCompaction says what the summary should keep. The reset is reported by a later hook.
func onBeforeCompaction(c call) outcome {
	result := onOther(c)
	result.answer, result.delivery = agent.Answer{SummaryGuidance: protocol.SummaryGuidance()}, answerOnly
	return result
}

// onSubagentStart gives a new subagent a brief of its own.
func onSubagentStart(c call) outcome {
	result := onOther(c)
	result.delivery = withBrief
	return result
}

// onSessionEnd also ends the launch, if there is no host to do that.
func onSessionEnd(c call) outcome {
	inbox.RemoveEmptyScratch(c.Session)
	result := onOther(c)
	result.endsLaunch = c.log.unsupervised
	return result
}

// onOther only records what the hook reports, such as the reset after a compaction.
func onOther(c call) outcome {
	syncTranscript(c)
	return outcome{events: observer{call: c}.events()}
}
