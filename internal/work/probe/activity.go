package probe

import (
	"context"
	"slices"

	"reanchor/internal/agent/registry"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// Activity is what is running, and what has stopped since the last brief.
type Activity struct {
	Processes      []protocol.Process   `json:"processes"`
	ProcessProblem string               `json:"process_problem,omitempty"`
	Services       []state.Service      `json:"services,omitempty"`
	Subagents      []state.Subagent     `json:"subagents,omitempty"`
	Running        []state.Command      `json:"running_commands,omitempty"`
	CutOff         []state.Command      `json:"cut_off_commands,omitempty"`
	Finished       []state.Command      `json:"finished_commands,omitempty"`
	Ended          []state.EndedProcess `json:"ended_processes,omitempty"`
}

// ReadActivity lists a run's processes and commands. If its host is gone, running commands count as cut off.
func ReadActivity(ctx context.Context, run store.Run, s *state.State) Activity {
	a := Activity{Services: s.Services, CutOff: s.CutOff, Finished: s.Finished, Ended: slices.Clone(s.Ended)}
	if s.Hosted() && !run.Live(&s.Current) {
		a.CutOff = slices.Concat(a.CutOff, s.Running())
	} else {
		a.Subagents, a.Running = s.ActiveSubagents(), s.Running()
	}
	scope := Scope(&s.Current)
	for _, id := range s.LaunchIDs {
		scope.Markers = append(scope.Markers, run.Launch(id).Marker())
	}
	live, err := procs.Snapshot(ctx, scope)
	if err != nil {
		a.ProcessProblem = err.Error()
	}
	a.Processes = []protocol.Process{}
	for _, process := range live {
		process.Command = redact.Sanitize(process.Command)
		a.Processes = append(a.Processes, process)
	}
	for _, process := range s.Seen {
		if !procs.Alive(process.ProcessID) {
			a.Ended = append(a.Ended, state.EndedProcess{Process: process})
		}
	}
	return a
}

// Scope tells package procs how to find a run's processes.
func Scope(current *state.Current) procs.Scope {
	scope := procs.Scope{
		Host: current.Host, Agent: current.AgentProcess, KnownAgent: current.Agent != "", Known: current.Processes,
		Sessions:   text.Map(current.Contexts, func(c state.Context) string { return c.Session }),
		Signatures: registry.Signatures(),
	}
	if scope.KnownAgent && scope.Agent.PID != 0 {
		scope.Worker = current.HookProcess
	}
	return scope
}

// ProcessChanges returns an event for each process that has started or ended.
func ProcessChanges(current *state.Current, live []protocol.Process) []protocol.Event {
	var events []protocol.Event
	for _, id := range current.Processes {
		if !procs.Alive(id) {
			events = append(events, event.ProcessEnded(protocol.Process{ProcessID: id}))
		}
	}
	room := state.MaxProcesses - len(current.Processes) + len(events)
	for _, process := range live {
		if room > 0 && !slices.Contains(current.Processes, process.ProcessID) {
			events = append(events, event.ProcessSeen(process))
			room--
		}
	}
	return events
}

// SelfCommand returns self.Command, quoted for the agent's shell. The bare name is only a
// fallback, because a login shell may have reset PATH.
func SelfCommand() string {
	program, err := self.Command()
	if err != nil {
		return "reanchor"
	}
	return shell.Join([]string{program})
}
