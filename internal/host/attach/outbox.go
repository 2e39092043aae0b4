package attach

import "sync"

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
