package recovery

import (
	"io"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/store"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// recordMissedStart makes up for a hook that died before a command: the agent runs it all the same.
func (c *call) recordMissedStart() {
	ended := c.event(protocol.CommandEnded)
	if c.Point != agent.AfterTool || c.Tool.Command == "" || ended.ID == "" || c.started(ended) {
		return
	}
	c.steps = c.classify()
	c.record(c.commandStarted(protocol.Event{Kind: protocol.CommandStarted, ID: ended.ID, Text: c.Tool.Command})...)
}

// started looks for a command's start, in the cheapest place first. In doubt it says yes.
func (c *call) started(ended protocol.Event) bool {
	if slices.ContainsFunc(c.now.Open, func(command state.Command) bool { return command.ID == ended.ID }) {
		return true
	}
	_, found := c.state().Awaiting(ended)
	if found || c.faults != nil {
		return true
	}
	err := c.run.Journal().ReadID(ended.ID, func(e protocol.Event) { found = found || e.Kind == protocol.CommandStarted })
	return found || err != nil
}

// recordMissedCompaction looks up how a compaction ended, if no hook has told: they may have died.
func (c *call) recordMissedCompaction() {
	if c.own().Compacting && c.resetReason() == "" {
		c.readTranscript()
	}
}

// mendJournal brings a torn last line into the fold, since it may have been a reset.
func (c *call) mendJournal() {
	torn, err := c.run.Journal().RepairTail()
	c.fault(err)
	if !torn || c.faults != nil {
		return
	}
	now, err := c.run.Current()
	c.fault(err)
	if err == nil {
		c.now = now
	}
}

// lostItsStart says whether the agent is at work on an earlier conversation, or in the place of one,
// though no SessionStart was heard: that hook has died.
func (c *call) lostItsStart() bool {
	if c.Point != agent.Prompt && c.Point != agent.BeforeTool || c.Subagent != "" || c.AnyLaunchMode || c.SessionMayDiffer {
		return false
	}
	if c.now.Supervision.Expected != "" {
		caller, _ := procs.Caller()
		return procs.Alive(c.now.AgentProcess) && (caller.ProcessID == c.now.AgentProcess || caller.Parent == c.now.AgentProcess.PID)
	}
	if c.now.HookSeen {
		return false
	}
	_, err := c.run.Store().Latest(func(e store.Entry) bool { return e.HasSession(c.Session) })
	return err == nil
}

// handleSwitch makes up for the SessionStart of a conversation that was resumed without one.
func (c *call) handleSwitch() {
	if c.now == nil {
		return
	}
	if switched := c.SessionMayDiffer && c.now.HookSeen && c.now.Supervision.Expected == "" && c.now.Session != c.Session; !switched && !c.lostItsStart() {
		return
	}
	hook, out := c.Hook, c.out
	c.Point, c.CanInjectContext, c.out = agent.SessionStart, false, io.Discard
	c.Events = []protocol.Event{{Kind: protocol.SessionStarted, Path: c.Transcript}, {Kind: protocol.Reset, Reason: protocol.Resume}}
	if c.now.Supervision.Expected == protocol.Fresh {
		c.Events[1].Reason = protocol.Fresh
	}
	c.handle()
	c.Hook, c.out = hook, out
}
