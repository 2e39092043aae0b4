package recovery

import (
	"path/filepath"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/procs"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// How many bytes the journal keeps of a command, and of a failed command's output.
const maxCommand, maxOutput = 8 << 10, 4 << 10

// observer completes the events of a payload from the disk and the command lines. It records nothing.
type observer struct {
	call
	// steps are the actions in the command that starts.
	steps []protocol.Step
	// checkpoint was taken before it, if it can discard files.
	checkpoint int
	// fromPast is set if the messages were written earlier, and so approve nothing now.
	fromPast bool
}

func (o observer) events() (events []protocol.Event) {
	for _, e := range o.Events {
		events = append(events, o.expand(e)...)
	}
	return events
}

func (o observer) expand(e protocol.Event) []protocol.Event {
	switch e.Kind {
	case protocol.Prompted, protocol.Answered, protocol.GoalSet:
		return append(event.List(e), o.approvals(e)...)
	case protocol.SessionStarted:
		return o.sessionStarted(e)
	case protocol.Summarized:
		return summaryOf(o.own()).update(e)
	case protocol.Trimmed:
		return resultsTrimmed(o.call)
	case protocol.SummaryWritten:
		return o.summaryDetails(e)
	case protocol.TurnEnded:
		return nil // onStop decides whether the turn ends.
	case protocol.CommandStarted:
		return o.commandStarted(e)
	case protocol.CommandEnded:
		return o.commandEnded(e)
	case protocol.FileEdited:
		return append(o.enter(e.Path, []string{filepath.Dir(e.Path)}, true), o.fileEdited(e))
	case protocol.FileRead, protocol.SkillLoaded:
		return documentRead(e)
	}
	return event.List(e)
}

func (o observer) sessionStarted(e protocol.Event) (events []protocol.Event) {
	caller, _ := procs.Caller()
	e.Dir, e.Process = o.Dir, &protocol.Process{ProcessID: caller.ProcessID}
	if _, reportsCalls := o.adapter.(agent.CallReporter); reportsCalls {
		e.Reason = protocol.EveryCall
	}
	current, reason := o.log.current, o.resetReason()
	isNew := !current.HasSession(o.Session)
	if isNew && current.HasSession(e.Parent) {
		// A fork starts as a copy of the current conversation, so switch to its parent first.
		parent := event.SessionStarted("")
		parent.Session, parent.Dir = e.Parent, e.Dir
		events = append(events, parent)
	}
	events = append(events, e)
	if isNew && reason == "" && current.HookSeen && o.Subagent == "" && conversationBegan(o.log.state()) {
		// A second new conversation in one launch, as after Codex's /new, amounts to a clear.
		events = append(events, event.Reset(protocol.Clear))
	}
	if reason != protocol.Compaction && reason != protocol.Restart && o.Subagent == "" {
		events = append(events, o.placed(o.Dir)...)
	}
	return slices.Concat(events, unseenCalls(o.call), o.newRepositories("", o.Dir))
}

// conversationBegan is false while there is nothing to clear, as when Gemini CLI restarts itself once the folder is trusted.
func conversationBegan(s *state.State) bool {
	return s.Objective.Count > 0 || s.Resets > 0 || s.InTurn || !s.Turn.EndedAt.IsZero()
}

// lateEvents completes events that come from the transcript, or that end a command that is no longer
// open. It drops the results that nothing waits for.
func (o observer) lateEvents(events []protocol.Event) (kept []protocol.Event) {
	if len(events) == 0 {
		return nil
	}
	s, summary := o.log.state(), summaryOf(o.own())
	for _, e := range events {
		switch e.Kind {
		case protocol.CommandEnded:
			if command, awaited := s.Awaiting(e); awaited {
				kept = append(kept, o.unreportedBackground(command, e)...)
				kept = append(kept, o.withResult(e, command, o.checkFacts(command)))
			}
		case protocol.Summarized:
			kept = append(kept, summary.update(e)...)
		case protocol.Trimmed:
			if indexOfKind(kept, protocol.Trimmed) < 0 {
				kept = append(kept, resultsTrimmed(o.call)...)
			}
		case protocol.Answered:
			if e.Name == "" {
				e.Name = o.commandLine(e.Parent)
			}
			kept = append(kept, e)
		case protocol.Failed, protocol.Measured: // The host reads these as they are written.
		case protocol.FileRead, protocol.SkillLoaded:
			kept = append(kept, documentRead(e)...)
		default:
			kept = append(kept, e)
		}
	}
	return kept
}

// placed returns a Placed event if the directory or branch has changed. Only the person's prompt or
// the agent's own command may cause one: after any other change, a restart would be in the wrong place.
func (o observer) placed(dir string) []protocol.Event {
	if here := probe.Locate(o.ctx, dir); here.Dir != "" && here != o.log.current.Supervision.Place {
		return event.List(here.Event())
	}
	return nil
}

func (o observer) processChanges() []protocol.Event {
	live, _ := procs.Tree(probe.Scope(o.log.current)) // The brief scans again, and reports a failure.
	return probe.ProcessChanges(o.log.current, live)
}

// newRepositories returns the baseline of each repository that the agent enters for the first time.
// edited is a file that it has already changed.
func (o observer) newRepositories(edited string, dirs ...string) (events []protocol.Event) {
	if o.log.current.RootsFull() {
		return nil
	}
	roots := slices.Clone(o.log.current.Roots)
	for _, dir := range slices.Compact(dirs) {
		if e, isNew := probe.Baseline(o.ctx, dir, roots, edited, o.log.config); isNew {
			events, roots = append(events, e), append(roots, e.Repository.Root)
		}
	}
	return events
}

// documentRead adds the file's digest to the read of a document or skill, and drops any other read.
func documentRead(e protocol.Event) []protocol.Event {
	if e.Kind == protocol.FileRead && filepath.Base(e.Path) == "SKILL.md" {
		e.Kind, e.Name = protocol.SkillLoaded, filepath.Base(filepath.Dir(e.Path))
	}
	if e.Kind == protocol.FileRead && !risk.IsDoc(filepath.Base(e.Path)) {
		return nil
	}
	var err error
	e.Digest, err = probe.FileDigest(e.Path)
	if err != nil && e.Name == "" {
		return nil
	}
	return event.List(e)
}
