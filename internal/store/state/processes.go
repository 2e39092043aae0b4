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
	Exit *int `json:"exit,omitempty"`
}

// Service is something that a command started outside the process tree, such as a container.
type Service struct {
	Type    string    `json:"sort"`
	Name    string    `json:"name,omitempty"`
	Command string    `json:"command"`
	Started time.Time `json:"started"`
}

func (s *State) applyToProcesses(e protocol.Event) {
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
	if ended.Command != "" {
		s.Ended = keepLast(append(s.Ended, ended), maxEnded)
	}
}

func (s *State) applyToServices(e protocol.Event) {
	stopsAll := e.Kind == protocol.ServiceStopped && e.ID == ""
	s.Services = slices.DeleteFunc(s.Services, func(service Service) bool {
		return service.Type == e.Name && (stopsAll || e.ID != "" && service.Name == e.ID)
	})
	if e.Kind == protocol.ServiceStarted {
		s.Services = keepLast(append(s.Services, Service{e.Name, e.ID, text.Short(e.Text, maxCommand), e.Time}), maxServices)
	}
}
