package recovery

import (
	"reanchor/internal/agent"
	"reanchor/internal/sys/git"
	"reanchor/internal/work/checkpoint"
	"reanchor/protocol"
)

// onSessionStart records the session and any reset, and greets a new session. After a reset, the
// responder sends the brief instead.
func onSessionStart(c call) outcome {
	if c.resetReason() != "" {
		go git.ReadSettings(c.ctx, c.Dir) // The brief needs them before its first look at the worktree, and recording the reset waits for the disk.
	}
	// These are recorded first, because the transcript's events are added to the session.
	c.record(observer{call: c, fromPast: true}.events()...)
	syncTranscript(c)
	adoptHistory(c)
	result := outcome{delivery: asGreeting}
	if c.Subagent == "" && c.resetReason() != protocol.Compaction { // A /goal may start work without a prompt.
		result.events = windowChanges(c, c.log.state())
	}
	isNew := c.resetReason() == "" && c.own().PendingBrief == ""
	if isNew && c.Subagent == "" && !c.log.current.Supervision.Reviewing {
		result.answer.Context = greeting(c)
	}
	if briefFollows := c.own().PendingBrief != "" && c.CanInjectContext && !c.DeferBrief; !briefFollows {
		c.takeCheckpoint(c.ctx, occasionOf(c.resetReason()))
	}
	if isNew {
		pruneWithoutHost(c)
	}
	return result
}

func occasionOf(reset protocol.Reason) string {
	if reset == "" || reset == protocol.Resume {
		return checkpoint.AtLaunch
	}
	return checkpoint.AtReset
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
	result := onOther(c)
	result.endsLaunch = c.log.unsupervised
	return result
}

// onFailure is the end of a turn that has no Stop hook.
func onFailure(c call) outcome {
	result := onOther(c)
	c.takeCheckpoint(c.ctx, checkpoint.AtEndOfTurn)
	return result
}

// onOther only records what the hook reports, such as the reset after a compaction.
func onOther(c call) outcome {
	syncTranscript(c)
	return outcome{events: observer{call: c}.events()}
}
