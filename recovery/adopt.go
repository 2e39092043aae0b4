package recovery

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/text/english"
	"reanchor/protocol"
)

// maxPastEntries is how far back a conversation is read for what no hook saw.
const maxPastEntries = 4000

// pastEntries yields a conversation without its outputs, newest first. The brief reports a damaged transcript.
func pastEntries(c call) iter.Seq[agent.Entry] {
	return func(yield func(agent.Entry) bool) {
		reader, canRead := c.adapter.(agent.HistoryReader)
		if !canRead {
			return
		}
		path := cmp.Or(c.Transcript, c.reported(protocol.HistoryFound).Path, c.log.state().TranscriptOf(c.Session))
		count := 0
		for entry, err := range reader.History(agent.HistorySource{Path: path, Session: c.Session, NeedsOutput: func(agent.Entry) bool { return false }}) {
			count++
			if count > maxPastEntries || err == nil && !yield(entry) {
				return
			}
		}
	}
}

// messages yields what the person and the agent said, newest first.
func messages(c call) iter.Seq[agent.Entry] {
	return func(yield func(agent.Entry) bool) {
		for entry := range pastEntries(c) {
			if (entry.Kind == agent.FromAgent || entry.Kind == agent.FromPerson) && !yield(entry.Clone()) {
				return
			}
		}
	}
}

// adoptHistory completes the objective of a conversation that began without reanchor.
func adoptHistory(c call) {
	if reason := c.resetReason(); c.Subagent != "" || reason != protocol.Resume && reason != protocol.Fork {
		return
	}
	if objective := c.log.state().Objective; objective.Adopting {
		c.record(missingFromObjective(objective.Messages, slices.Collect(messages(c)))...)
	}
}

// adoptLateHistory is for an agent that names the transcript of a resumed conversation only at its first prompt.
func adoptLateHistory(c call) {
	if objective := c.log.state().Objective; objective.Adopting && len(objective.Messages) == 0 {
		c.record(append(missingFromObjective(nil, slices.Collect(messages(c))), callsSinceLastHook(c)...)...)
	}
}

// missingFromObjective returns the answers in dialogs, and the agent's messages that were replied to. It adds the
// prompts only if none is known, because the history also has those that were rewound.
func missingFromObjective(known []state.Message, newestFirst []agent.Entry) []protocol.Event {
	var said, replied []protocol.Event
	var previous agent.Entry
	for _, entry := range slices.Backward(newestFirst) {
		isKnown := func(m state.Message) bool {
			return m.Kind == protocol.Answered && m.Text == entry.Text && m.Question == entry.Question
		}
		switch {
		case entry.Kind == agent.FromAgent:
		case entry.InDialog && entry.Question != "" && !slices.ContainsFunc(known, isKnown):
			answer := event.ReadLate(state.MessageDigest(entry.Question), event.Answered(entry.Question, entry.Text))
			said = append(said, event.At(entry.Time, answer))
		case !entry.InDialog:
			if len(known) == 0 {
				said = append(said, event.At(entry.Time, event.Transcribed("", entry.Text, false)))
			}
			if previous.Kind == agent.FromAgent && english.IsReply(entry.Text, previous.Text) {
				replied = append(replied, saidEvent(previous))
			}
		}
		previous = entry
	}
	if previous.Kind == agent.FromAgent {
		replied = append(replied, saidEvent(previous)) // The next prompt may reply to it.
	}
	slices.Reverse(replied) // A prompt takes the first that it is offered, which must be the one just before it.
	return append(said, replied...)
}

func saidEvent(message agent.Entry) protocol.Event {
	return event.At(message.Time, event.Said(message.Text))
}

// interruptedMessage returns what a prompt replies to, if the turn before it never reached its Stop hook.
func interruptedMessage(c call, s *state.State) []protocol.Event {
	if !s.InTurn || s.Objective.AgentSaid != "" {
		return nil
	}
	var latestPrompt time.Time
	if n := len(s.Objective.Messages); n > 0 {
		latestPrompt = s.Objective.Messages[n-1].Time
	}
	for entry := range messages(c) {
		if entry.Time.Before(latestPrompt) {
			break
		}
		if entry.Kind != agent.FromAgent {
			continue
		}
		if english.IsReply(c.reported(protocol.Prompted).Text, entry.Text) {
			return event.List(saidEvent(entry))
		}
		break
	}
	return nil
}
