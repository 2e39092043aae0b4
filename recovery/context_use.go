package recovery

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/host/policy"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// checkContextUse acts as the main context fills. First it asks for notes. At a later hook, so that
// the notes can be taken, it suggests a new session, or moves an unattended agent to one.
func checkContextUse(c call, answer agent.Answer, atBoundary func(call) bool) agent.Answer {
	own := c.own()
	if c.Subagent != "" || own.PendingBrief != "" || c.log.degraded || c.log.current.Supervision.Reviewing {
		return answer
	}
	marks := c.log.perCall().Context
	use := contextUse(c, marks)
	full := marks.ResetAt.Reached(use)
	notesDue := !own.Checkpointed && marks.CheckpointAt > 0 && (full || marks.CheckpointAt.Reached(use))
	switch {
	case compactsNext(use, marks) && !c.log.config().Fresh: // Whatever is said now would be read after the compaction.
	case notesDue && c.CanInjectContext:
		c.record(event.Pressed(protocol.Checkpoint, use))
		answer.Context += fmt.Sprintf(protocol.CheckpointText(), describeUse(use), noteCommand(c))
	case !full || own.Pressed:
	case !c.unattended() && answer.Notice == "":
		c.record(event.Pressed(protocol.Suggest, use))
		answer.Notice = "reanchor: the context is at " + describeUse(use) +
			". A new session will work better than a compacted one: run `reanchor handoff`, then start one."
	case c.unattended() && c.log.config().Fresh:
		renewSession(c, use, atBoundary)
	}
	return answer
}

// compactsNext reports whether the context is so full that the agent will compact before its next request, unless the
// person has set a later mark. A context beyond the person's own window shows that the agent does not compact there.
func compactsNext(use protocol.Tokens, marks config.Context) bool {
	limit := protocol.Tokens{Context: use.Window * 95 / 100, Window: use.Window}
	outgrown := marks.Window > 0 && use.Context > use.Window
	return use.Window > 0 && limit.Context <= use.Context && !outgrown && marks.ResetAt.Reached(limit)
}

// renewSession asks the host for a fresh session, if that interrupts no work. It then blocks until
// the host has ended the agent, so that no command starts in between.
func renewSession(c call, use protocol.Tokens, atBoundary func(call) bool) {
	current := c.log.current
	if ended := c.reported(protocol.CommandEnded); ended.ID != "" && ended.Exit == nil && len(current.Open) == 0 {
		syncTranscript(c) // Only the transcript has the command's exit status.
	}
	if atBoundary(c) && len(c.log.state().ActiveSubagents()) == 0 && procs.Alive(current.Host) {
		c.record(event.Pressed(protocol.Renew, use))
		procs.AwaitEnds(time.Now().Add(2*policy.RenewTime), current.AgentProcess)
	}
}

func contextUse(c call, settings config.Context) protocol.Tokens {
	usage := c.Usage
	if usage == (agent.Usage{}) {
		usage = c.adapter.ContextUsage(c.Transcript)
		if !usage.Time.IsZero() && usage.Time.Before(c.own().CompactedAt) {
			usage.Tokens = 0 // The transcript is written late, and still ends with the full context.
		}
	}
	if c.MaxWindow > 0 && c.MaxWindow != cmp.Or(c.log.current.Windows.Max, usage.MaxWindow) {
		c.record(event.WindowCapped(c.MaxWindow))
	}
	return settings.Sized(protocol.Tokens{Context: usage.Tokens, Window: usage.WindowInEffect(c.log.current.Windows)})
}

// windowChanges compares the sizes at which the agent is set to compact with those in the journal. The person may
// change them between two prompts.
func windowChanges(c call, s *state.State) (events []protocol.Event) {
	reader, canRead := c.adapter.(agent.WindowReader)
	if !canRead || len(s.Latest.Command) == 0 {
		return nil
	}
	known, set := s.Windows.Set, reader.Windows(agent.Setup{Args: s.Latest.Command[1:], Env: os.Environ(), Dir: c.workDir(s)})
	if set[""] == 0 {
		delete(set, "") // It only states the default.
	}
	for _, model := range slices.Sorted(maps.Keys(known)) {
		if _, remains := set[model]; !remains {
			events = append(events, event.WindowUnset(model))
		}
	}
	for _, model := range slices.Sorted(maps.Keys(set)) {
		if tokens, isKnown := known[model]; !isKnown || tokens != set[model] {
			events = append(events, event.WindowSet(model, set[model]))
		}
	}
	return events
}

func describeUse(use protocol.Tokens) string {
	if use.Window == 0 {
		return fmt.Sprintf("%d tokens", use.Context)
	}
	return fmt.Sprintf("%d%% of its window", use.Context*100/use.Window)
}
