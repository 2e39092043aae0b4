package policy

import (
	"slices"
	"time"

	"reanchor/protocol"
)

const (
	// subagentPause is how long a subagent may be silent, outside a command, and still be at work.
	subagentPause = 5 * time.Minute
	// idleJobTime is how long a job that uses no processor is taken to be at work, as one that waits for a remote build is.
	idleJobTime = 30 * time.Minute
)

// Job is a process that the agent has started, with its descendants.
type Job struct {
	ID      protocol.ProcessID
	Started time.Time
	CPU     time.Duration
	Listens bool // on a port
}

// backgroundWork tells whether a subagent or a job is at work, so that the agent has something to poll.
type backgroundWork struct {
	subagents map[string]subagentActivity
	// jobs are those of the latest look, whose time on Clock.Awake is lookedAt.
	jobs     []Job
	lookedAt time.Duration
	looked   bool
}

type subagentActivity struct {
	at        time.Time
	inCommand bool
}

type backgroundState int

const (
	notAtWork backgroundState = iota
	atWork
	notYetKnown
)

func (b *backgroundWork) apply(e protocol.Event) {
	switch e.Kind {
	case protocol.AgentExited:
		b.subagents = nil
	case protocol.ProcessSeen:
		b.looked = false // A new job needs two looks as well.
	case protocol.SubagentEnded:
		delete(b.subagents, e.Subagent)
	case protocol.SubagentStarted, protocol.CommandStarted, protocol.CallReturned:
		b.subagents = withRoom(b.subagents)
		b.subagents[e.Subagent] = subagentActivity{e.Time, e.Kind == protocol.CommandStarted}
	}
}

// look leaves out the subagents that are repeating themselves. A call returns between two looks, so a job that both
// find is not the repeated command.
func (b *backgroundWork) look(obs Observation, repeating []string) backgroundState {
	for id, last := range b.subagents {
		silence := obs.Wall.Sub(last.at)
		if id != "" && !slices.Contains(repeating, id) && (silence < subagentPause || last.inCommand && silence < idleJobTime) {
			return atWork
		}
	}
	earlier, passed := b.jobs, obs.Awake-b.lookedAt
	isFirst := !b.looked
	b.jobs, b.lookedAt, b.looked = obs.Work().Jobs, obs.Awake, true
	if isFirst && len(b.jobs) > 0 {
		return notYetKnown
	}
	for _, job := range b.jobs {
		i := slices.IndexFunc(earlier, func(before Job) bool { return before.ID == job.ID })
		if i < 0 {
			continue
		}
		isBusy := (job.CPU - earlier[i].CPU).Abs() > passed/idleShare
		if isBusy || !job.Listens && obs.Wall.Sub(job.Started) < idleJobTime {
			return atWork
		}
	}
	return notAtWork
}
