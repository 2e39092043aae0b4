package attach

import (
	"bytes"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"reanchor/internal/host/link"
	"reanchor/internal/store"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/text/redact"
)

// maxBacklog is how much output may be queued for a client before it misses some.
const maxBacklog = 4 << 20

// outputHub passes the agent's output to the log and to at most one client.
type outputHub struct {
	screen *terminal.Detached // nil when the agent has pipes
	// logOutput is set when the output is lines, and not a screen that the agent redraws.
	logOutput bool
	host      *link.Conn
	tap       activityTap

	mu      sync.Mutex
	log     outputLog
	client  *clientConn
	stopped bool          // the agent is stopped, and waits for the client's SIGCONT
	outcome *link.Outcome // set once the run has ended
}

// clientConn is the server's end of an attach client.
type clientConn struct {
	*outbox
	starter  bool // it started the run, and its redirected streams are mirrored
	noOutput bool // it was started with -d, and only waits for the agent to start
	behind   bool // it misses output until its outbox is empty
}

func (c *clientConn) wantsOutput(mirrored bool) bool {
	alreadyHasIt := mirrored && c.starter
	return !c.noOutput && !c.behind && !alreadyHasIt
}

// show passes on the agent's output. mirrored is set if it also goes to a redirected stream of the starter.
func (h *outputHub) show(output []byte, mirrored bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tap.Output(output)
	if h.logOutput {
		h.log.write(output)
	}
	c := h.client
	watched := c != nil && c.wantsOutput(mirrored)
	if watched && c.full() {
		c.behind, watched = true, false
	}
	if watched {
		c.post(link.Output(output))
	}
	if h.screen != nil {
		h.screen.Observe(output, watched)
	}
}

func (h *outputHub) logOnly(output []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log.write(output)
}

// setClient makes conn the client, in place of any other. size is nil for the starter, which has missed nothing.
func (h *outputHub) setClient(conn *link.Conn, size *terminal.Size) *clientConn {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.client != nil {
		h.client.post(link.Replaced{})
		h.dropClient()
	}
	h.client = &clientConn{outbox: newOutbox(conn, h.catchUp), starter: size == nil}
	switch {
	case h.outcome != nil:
		h.client.post(*h.outcome)
	case size != nil:
		resized := h.screen != nil && h.screen.Resize(*size)
		h.sendCurrentScreen(resized)
	}
	return h.client
}

// sendCurrentScreen sends the recent output, and makes the agent redraw unless a resize already has.
func (h *outputHub) sendCurrentScreen(resized bool) {
	var lines []byte
	if h.logOutput {
		lines = h.log.recentText()
	}
	if h.screen == nil {
		h.client.post(link.Output(lines))
		return
	}
	h.client.post(link.Output(h.screen.InitialOutput(lines)))
	if !resized {
		h.screen.Repaint()
	}
}

// catchUp redraws the terminal of a client that has missed output.
func (h *outputHub) catchUp() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c := h.client; c != nil && c.behind {
		c.behind = false
		c.post(link.ResetTerminal{})
		c.post(link.Output("\r\nreanchor: this terminal fell behind, and some output was skipped\r\n"))
		h.sendCurrentScreen(false)
	}
}

// serveClient handles a client's messages until it disconnects. Only signals count once it is replaced.
func (h *outputHub) serveClient(conn *link.Conn, c *clientConn) {
	for m := range conn.Inbox {
		h.mu.Lock()
		current := h.client == c
		if current && m == syscall.SIGCONT {
			h.stopped = false
		}
		h.mu.Unlock()
		hasScreen := current && h.screen != nil
		switch m := m.(type) {
		case syscall.Signal:
			h.host.Send(m)
		case terminal.Size:
			if hasScreen {
				h.screen.Resize(m)
			}
		case link.Keys:
			if hasScreen {
				h.tap.Input(m)
				_, _ = h.screen.Master.Write(m) // It fails only after the run has ended.
			}
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.client == c {
		h.dropClient()
	}
}

func (h *outputHub) dropClient() {
	h.client.close()
	h.client = nil
	if h.stopped {
		h.stopped = false
		h.host.Send(syscall.SIGCONT)
	}
}

// post sends m to the client, if there is one.
func (h *outputHub) post(m link.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.client != nil {
		h.client.post(m)
	}
}

// agentStopped leaves a stopped agent to the client's shell. Without one, it continues the agent.
func (h *outputHub) agentStopped() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopped = h.client != nil && !h.client.noOutput && h.screen != nil
	if h.stopped {
		h.client.post(link.AgentStopped{})
	} else {
		h.host.Send(syscall.SIGCONT)
	}
}

// end sends the outcome. It returns a channel that is closed once that is done, or nil if there is no client.
func (h *outputHub) end(result link.Outcome) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.outcome = &result
	if h.client == nil {
		return nil
	}
	h.client.post(result)
	h.client.close()
	return h.client.done
}

// After floodSize bytes at once, more is likely to follow, and an outbox waits floodPause for it. Waking the client
// for each piece would take the processor from the agent. The echo of a key is smaller, so it causes no pause.
const (
	floodSize  = 1 << 10
	floodPause = time.Millisecond
)

// outbox queues messages for a client, so that the server never waits for it.
type outbox struct {
	done chan struct{} // closed after close, once everything is sent
	wake chan struct{}

	mu      sync.Mutex
	queue   []link.Message
	backlog int // bytes of output in queue
	closed  bool
	spare   link.Output // empty; it has room for the next output
}

// newOutbox starts an outbox, which calls emptied whenever it has nothing left to send.
func newOutbox(to *link.Conn, emptied func()) *outbox {
	o := &outbox{done: make(chan struct{}), wake: make(chan struct{}, 1)}
	go func() {
		defer close(o.done)
		for range o.wake {
			for m := o.take(); m != nil; m = o.take() {
				to.Send(m)
				if output, _ := m.(link.Output); len(output) >= floodSize {
					o.reuse(output)
					time.Sleep(floodPause)
				}
			}
			emptied()
		}
	}()
	return o
}

func (o *outbox) full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.backlog > maxBacklog
}

func (o *outbox) post(m link.Message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	// Output is copied, and joined to the output before it, because single bytes are costly to queue.
	if output, ok := m.(link.Output); ok {
		o.backlog += len(output)
		var earlier link.Output
		if last := len(o.queue) - 1; last >= 0 {
			if queued, ok := o.queue[last].(link.Output); ok {
				earlier, o.queue = queued, o.queue[:last]
			}
		}
		if earlier == nil {
			earlier, o.spare = o.spare, nil
		}
		m = append(earlier, output...)
	}
	o.queue = append(o.queue, m)
	trySend(o.wake)
}

func (o *outbox) reuse(sent link.Output) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.spare = sent[:0]
}

// take returns the oldest message, or nil.
func (o *outbox) take() (m link.Message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) == 0 {
		o.queue = nil
		return nil
	}
	m, o.queue = o.queue[0], o.queue[1:]
	output, _ := m.(link.Output)
	o.backlog -= len(output)
	return m
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.closed = true
		close(o.wake)
	}
}

const (
	// maxOutputLog is the size at which the log is rotated.
	maxOutputLog = 8 << 20
	// maxRecent bounds the earlier output that a new client is shown.
	maxRecent = 16 << 10
)

// outputLog writes the output to the run's directory. It ignores errors, which must not harm the agent.
type outputLog struct {
	launch store.Launch
	file   *os.File
	size   int64
	recent []byte
}

func (l *outputLog) write(output []byte) {
	l.recent = append(l.recent, output...)
	if len(l.recent) > maxRecent {
		l.recent = l.recent[len(l.recent)-maxRecent:]
	}
	run, err := l.launch.Run()
	if err != nil {
		return
	}
	path := run.OutputLog()
	if l.file == nil || l.file.Name() != path {
		l.open(path)
	}
	if l.size+int64(len(output)) > maxOutputLog {
		_ = l.file.Close()
		l.file = nil
		if err := os.Rename(path, run.OlderOutputLog()); err != nil {
			_ = os.Remove(path)
		}
		l.open(path)
	}
	n, _ := l.file.Write(output)
	l.size += int64(n)
}

// open switches to path and copies the output so far. A launch that turns out to continue an earlier run moves
// to that run, and its own is removed.
func (l *outputLog) open(path string) {
	previous := l.file
	l.file, _ = os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600) // A nil file only returns errors.
	if previous != nil {
		_, _ = io.Copy(l.file, io.NewSectionReader(previous, 0, l.size))
		_ = previous.Close()
	}
	l.size, _ = l.file.Seek(0, io.SeekEnd)
}

// recentText returns the latest output as plain text, because a terminal would answer its old queries again.
func (l *outputLog) recentText() []byte {
	lines := l.recent
	if len(lines) == maxRecent {
		lines = lines[bytes.IndexByte(lines, '\n')+1:]
	}
	return []byte(redact.Plain(string(bytes.ReplaceAll(lines, []byte("\r\n"), []byte("\n")))))
}
