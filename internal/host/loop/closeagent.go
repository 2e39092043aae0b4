package loop

import (
	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/protocol"
)

// closeAgent lets the adapter tidy up after its agent's process, and say why that ended.
func (s *runLoop) closeAgent(status int) {
	closer, closes := s.adapter.(agent.Closer)
	if !closes {
		return
	}
	s.look() // What the process said itself comes first.
	events, err := closer.Close(agent.Exit{Status: status, Env: s.plan.Env})
	if err != nil {
		host.Warnf("%v", err)
		events = append(events, protocol.Event{Kind: protocol.Warned, Text: err.Error()})
	}
	for i := range events {
		events[i].Time = s.clock().Wall
		s.watch.Apply(events[i])
	}
	s.log.Record(events...)
}
