package state

import (
	"cmp"
	"slices"
	"time"

	"reanchor/internal/text"
	"reanchor/protocol"
)

type EndedProcess struct {
	protocol.Process
	Exit *int      `json:"exit,omitempty"`
	Time time.Time `json:"ended,omitzero"` // when its end was noticed
	// Stopped is set if it was ended by reanchor or with the agent's session, and so has not failed.
	Stopped bool `json:"stopped,omitempty"`
}

// shutdownTime is how long before or after the end of its session an agent may be ending its commands.
const shutdownTime = 5 * time.Second

// markStopped marks the processes that ended with the latest session, and not by themselves.
func (s *State) markStopped() {
	for i, p := range s.Ended {
		const signalled = 128
		if !s.SessionEnded.IsZero() && p.Time.Sub(s.SessionEnded).Abs() < shutdownTime && (p.Exit == nil || *p.Exit > signalled) {
			s.Ended[i].Stopped = true
		}
	}
}

// Service is something that a command started outside the process tree, such as a container.
type Service struct {
	Type    string    `json:"sort"`
	Name    string    `json:"name,omitempty"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
}

func (s *State) applySessionToProcesses(e *protocol.Event) {
	switch e.Kind {
	case protocol.SessionEnded, protocol.AgentExited:
		s.SessionEnded = e.Time
		s.markStopped()
	case protocol.SessionStarted, protocol.AgentStarted:
		s.SessionEnded = time.Time{}
	}
}

func (s *State) applyToProcesses(e *protocol.Event) {
	if e.Process == nil {
		return
	}
	process, seen := removeFirst(&s.Seen, func(p protocol.Process) bool { return p.ProcessID == e.Process.ProcessID })
	if e.Kind == protocol.ProcessSeen {
		s.Seen = keepLast(append(s.Seen, *e.Process), MaxProcesses)
		return
	}
	// The host and a hook may both report one end. Only the host knows the exit status.
	ended, reported := removeFirst(&s.Ended, func(p EndedProcess) bool { return p.ProcessID == e.Process.ProcessID })
	if seen {
		ended.Process = process
	} else if !reported {
		ended.Process = *e.Process
	}
	ended.Exit = cmp.Or(e.Exit, ended.Exit)
	ended.Time, ended.Stopped = e.Time, ended.Stopped || e.Reason == protocol.Stopped
	if ended.Command != "" {
		s.Ended = keepLast(append(s.Ended, ended), maxEnded)
		s.markStopped()
	}
}

func (s *State) applyToServices(e *protocol.Event) {
	stopsAll := e.Kind == protocol.ServiceStopped && e.ID == ""
	s.Services = slices.DeleteFunc(s.Services, func(service Service) bool {
		return service.Type == e.Name && (stopsAll || e.ID != "" && service.Name == e.ID)
	})
	if e.Kind == protocol.ServiceStarted {
		s.Services = keepLast(append(s.Services, Service{e.Name, e.ID, text.Short(e.Text, maxCommand), e.Time}), maxServices)
	}
}
