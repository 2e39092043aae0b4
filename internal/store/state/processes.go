package state

import (
	"slices"
	"time"

	"reanchor/internal/text"
	"reanchor/protocol"
)

// EndedProcess is a process that is gone.
type EndedProcess struct {
	protocol.Process
	Exit *int `json:"exit,omitempty"`
}

// Service is something that a command started outside the process tree.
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
	process, seen := take(&s.Seen, func(p protocol.Process) bool { return p.ProcessID == e.Process.ProcessID })
	if e.Kind == protocol.ProcessSeen {
		s.Seen = last(append(s.Seen, *e.Process), MaxProcesses)
		return
	}
	// The host and a hook may both report one end; only the host knows the status.
	ended, again := take(&s.Ended, func(p EndedProcess) bool { return p.ProcessID == e.Process.ProcessID })
	switch {
	case seen:
		ended.Process = process
	case !again:
		ended.Process = *e.Process
	}
	if e.Exit != nil {
		ended.Exit = e.Exit
	}
	if ended.Command != "" {
		s.Ended = last(append(s.Ended, ended), maxEnded)
	}
}

func (s *State) applyToServices(e protocol.Event) {
	stopsAll := e.Kind == protocol.ServiceStopped && e.ID == ""
	s.Services = slices.DeleteFunc(s.Services, func(service Service) bool {
		return service.Type == e.Name && (stopsAll || e.ID != "" && service.Name == e.ID)
	})
	if e.Kind == protocol.ServiceStarted {
		s.Services = last(append(s.Services, Service{e.Name, e.ID, text.Short(e.Text, maxCommand), e.Time}), maxServices)
	}
}
