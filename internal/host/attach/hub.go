package attach

import (
	"sync"
	"syscall"

	"reanchor/internal/sys/terminal"
)

// outputHub is what a keeper shows: the agent's output, to the log and to at most one viewer.
type outputHub struct {
	screen *terminal.Detached // nil when the agent has pipes
	// logOutput is set when the output is lines to keep, and not an agent's redrawn screen.
	logOutput bool
	host      *link
	tap       activityTap

	mu      sync.Mutex
	log     capture
	client  *clientConn
	stopped bool     // the agent is, until the viewer has it continued
	outcome *outcome // once the run is over
}

// clientConn is the keeper's end of a viewer.
type clientConn struct {
	*outbox
	// starter is set for the process that started the run, whose redirected streams are mirrored.
	starter bool
	// noOutput is set for a starter that only waits to hear of the agent.
	noOutput bool
	// behind is set while it misses output, until it has taken in what was queued.
	behind bool
}

// show passes on the agent's output. The starter has it already if it is mirrored.
func (s *outputHub) show(output []byte, mirrored bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tap.Output(output)
	if s.logOutput {
		s.log.write(output)
	}
	v, watched := s.client, false
	if v != nil && !v.noOutput && !v.behind && (!mirrored || !v.starter) {
		v.behind = v.full()
		if !v.behind {
			v.post(message{Output: output})
			watched = true
		}
	}
	if s.screen != nil {
		s.screen.Observe(output, watched)
	}
}

// logOnly passes output on to the log alone.
func (s *outputHub) logOnly(output []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log.write(output)
}

// setClient makes l the viewer, in place of any other. The starter, which has seen all, gives no size.
func (s *outputHub) setClient(l *link, size *terminal.Size) *clientConn {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := &clientConn{starter: size == nil}
	v.outbox = newOutbox(l, s.catchUp)
	if s.client != nil {
		s.client.post(message{Replaced: true})
		s.dropClient()
	}
	s.client = v
	switch {
	case s.outcome != nil:
		v.post(message{Outcome: s.outcome})
	case size != nil:
		s.sendCurrentScreen(s.screen != nil && s.screen.Resize(*size))
	}
	return v
}

// sendCurrentScreen shows the viewer where things stand.
func (s *outputHub) sendCurrentScreen(resized bool) {
	var lines []byte
	if s.logOutput {
		lines = s.log.recentText()
	}
	if s.screen == nil {
		s.client.post(message{Output: lines})
		return
	}
	s.client.post(message{Output: s.screen.InitialOutput(lines)})
	if !resized {
		s.screen.Repaint()
	}
}

// catchUp starts afresh for a viewer that has missed output.
func (s *outputHub) catchUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.client; v != nil && v.behind {
		v.behind = false
		v.post(message{Vacated: true})
		v.post(message{Output: []byte("\r\nreanchor: this terminal fell behind, and some output was skipped\r\n")})
		s.sendCurrentScreen(false)
	}
}

// serveClient carries out what a viewer sends, until it is gone.
func (s *outputHub) serveClient(l *link, v *clientConn) {
	for m := range l.inbox {
		s.mu.Lock()
		current := s.client == v
		s.stopped = s.stopped && (!current || m.Signal != syscall.SIGCONT)
		s.mu.Unlock()
		switch {
		case m.Signal != 0:
			s.host.send(message{Signal: m.Signal})
		case !current || s.screen == nil:
		case m.Size != nil:
			s.screen.Resize(*m.Size)
		default:
			s.tap.Input(m.Input)
			_, _ = s.screen.Master.Write(m.Input) // it fails only once the run is over
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == v {
		s.dropClient()
	}
}

func (s *outputHub) dropClient() {
	s.client.close()
	s.client = nil
	if s.stopped {
		s.stopped = false
		s.host.send(message{Signal: syscall.SIGCONT})
	}
}

// post tells the viewer, if there is one.
func (s *outputHub) post(m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != nil {
		s.client.post(m)
	}
}

// agentStopped leaves a stopped agent to the viewer's shell. With none, nobody would continue it.
func (s *outputHub) agentStopped() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = s.client != nil && !s.client.noOutput && s.screen != nil
	if s.stopped {
		s.client.post(message{Stopped: true})
	} else {
		s.host.send(message{Signal: syscall.SIGCONT})
	}
}

// end tells the viewer the outcome, and gives what is closed once that is sent.
func (s *outputHub) end(result outcome) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcome = &result
	if s.client == nil {
		return nil
	}
	s.client.post(message{Outcome: &result})
	s.client.close()
	return s.client.done
}

// maxLag is how much output a viewer may be behind before it misses some.
const maxLag = 4 << 20

// outbox sends to a viewer without ever waiting for it.
type outbox struct {
	// done is closed when the outbox is closed and all is sent.
	done chan struct{}
	wake chan struct{}

	mu      sync.Mutex
	queue   []message
	backlog int
	closed  bool
}

// newOutbox calls emptied whenever it has nothing left to send.
func newOutbox(to *link, emptied func()) *outbox {
	o := &outbox{done: make(chan struct{}), wake: make(chan struct{}, 1)}
	go func() {
		defer close(o.done)
		for range o.wake {
			for m, ok := o.take(); ok; m, ok = o.take() {
				to.send(m)
			}
			emptied()
		}
	}()
	return o
}

// full says whether output had better be left out.
func (o *outbox) full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.backlog > maxLag
}

func (o *outbox) post(m message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	o.backlog += len(m.Output)
	// A queue of single bytes would take a hundred times their size.
	if last := len(o.queue) - 1; last >= 0 && m.Output != nil && o.queue[last].Output != nil {
		o.queue[last].Output = append(o.queue[last].Output, m.Output...)
	} else {
		m.Output = append([]byte(nil), m.Output...)
		o.queue = append(o.queue, m)
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) take() (m message, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) == 0 {
		o.queue = nil
		return m, false
	}
	m, o.queue = o.queue[0], o.queue[1:]
	o.backlog -= len(m.Output)
	return m, true
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.closed = true
		close(o.wake)
	}
}
