package recovery

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/brief"
	"reanchor/internal/store"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// answer decides what the hook is told, beside what the guard or the gate has said. A brief
// takes the place of a turn's few lines.
func (c *call) answer(verdict agent.Answer) {
	switch {
	case c.Point == agent.BeforeCompaction:
		verdict.SummaryGuidance = protocol.SummaryGuidance()
		c.say(verdict)
	case c.DeferBrief && (c.Point == agent.SessionStart || c.own().PendingBrief != ""):
		c.putOff(verdict)
	case c.CanInjectContext && c.own().PendingBrief != "":
		c.deliverBrief(verdict)
	case c.Request != nil:
		c.say(c.repeated(verdict))
	case c.CanInjectContext && (c.Point == agent.SubagentStart || c.WantsBrief):
		c.say(agent.Answer{Context: c.facts().Text()})
	case c.CanInjectContext && c.Subagent == "" && len(c.now.PendingMessages) > 0:
		c.deliverMail(verdict)
	default:
		c.say(verdict)
	}
}

// deliverMail gives as many letters as fit in an answer. The rest come with the next hook.
func (c *call) deliverMail(answer agent.Answer) {
	// Parallel tool calls each find the letters waiting; only the first may give them.
	current, unlock := c.lockAndReload("mail.lock")
	defer unlock()
	delivered := protocol.Event{Kind: protocol.Delivered}
	for _, letter := range current.PendingMessages {
		line := text.Ends(agent.OwnPrefix+" "+redact.Plain(letter.Text), brief.Budget-1) + "\n"
		if len(answer.Context)+len(line) > brief.Budget {
			break
		}
		answer.Context += line
		delivered.Count, delivered.ID = delivered.Count+1, strconv.Itoa(letter.Number)
	}
	if c.say(answer) && delivered.Count > 0 {
		c.record(delivered)
	}
}

// lockAndReload takes one of the run's locks, and returns where the run stands once it is held.
// After a fault the call's own copy is the better one. A lock that cannot be taken is done without,
// since to say something twice is better than never.
func (c *call) lockAndReload(lock string) (current *state.Current, unlock func()) {
	if c.faults != nil {
		return c.now, func() {}
	}
	unlock, err := fsutil.Lock(c.run.File(lock), 2*probeTime)
	if err != nil {
		unlock = func() {}
	}
	current, err = c.run.Current()
	if err != nil {
		current = c.now
	}
	return current, unlock
}

// deliverBrief answers first and records after, so a hook that dies leaves the brief owed.
func (c *call) deliverBrief(answer agent.Answer) {
	// Parallel tool calls each find the brief owed; only the first may give it.
	current, unlock := c.lockAndReload("brief.lock")
	defer unlock()
	if current.Context(c.Session, c.Subagent).PendingBrief == "" {
		c.say(c.repeated(answer))
		return
	}
	facts := c.facts()
	path := c.keepWhole(&facts)
	answer.Context = facts.Text()
	if kept := c.Request == nil || c.keep(&answer, c.Request.LastMessageIndex); !c.say(answer) || !kept {
		return
	}
	briefed := protocol.Event{Kind: protocol.Briefed, Reason: facts.Reason, Path: path, Count: int64(len(answer.Context)), ID: brief.Checksum(answer.Context)}
	if c.Subagent == "" && (!c.now.InTurn || facts.Reason != protocol.Compaction) && len(facts.Repositories) > 0 {
		// The next prompt may be hours away.
		briefed = probe.WithTree(briefed, probe.Worktree(c.ctx, facts.Repositories[0].Root))
	}
	c.record(append(probe.ProcessChanges(c.now, facts.Processes), briefed)...)
}

func (c *call) facts() brief.Facts {
	s := c.state()
	facts := brief.Gather(c.subject(s))
	facts.Reason = c.own().PendingBrief
	if c.Subagent == "" {
		facts.Scratch, facts.NoteCommand = inbox.Scratch(c.Session), c.noteCommand()
		return facts
	}
	self := func(a state.Subagent) bool { return a.ID == c.Subagent }
	facts.Subagent = &state.Subagent{ID: c.Subagent, Started: time.Now()}
	if i := slices.IndexFunc(s.Subagents, self); i >= 0 {
		facts.Subagent = &s.Subagents[i]
	}
	facts.Subagents = slices.DeleteFunc(slices.Clone(facts.Subagents), self)
	if facts.Reason == "" {
		facts.Failures, facts.Documents, facts.Ended, facts.Finished, facts.Running = nil, nil, nil, nil, nil
		facts.Notebook = state.Notebook{Notes: facts.OfType(protocol.NoteDecision, protocol.NoteRejected)}
	} else {
		facts.Expired, facts.Granted = true, nil
	}
	return facts
}

// keepWhole writes the uncut brief to a file for the cut one to name.
func (c *call) keepWhole(facts *brief.Facts) (path string) {
	if c.run == (store.Run{}) {
		return ""
	}
	path = c.run.File("brief.md")
	if c.Subagent != "" {
		path = c.launch.File("brief-" + strings.ReplaceAll(c.Subagent, "/", "-") + ".md")
	}
	if err := os.WriteFile(path, []byte(facts.Whole()), 0o600); err != nil {
		c.fault(err)
		return ""
	}
	facts.WholeAt = path
	return path
}
