package attach

import (
	"bufio"
	"encoding/json"
	"io"
	"sync"
)

// link joins two of our processes. Its inbox is closed when the other end is gone.
type link struct {
	inbox   <-chan message
	socket  io.ReadWriteCloser
	sending sync.Mutex
}

func newLink(socket io.ReadWriteCloser) *link {
	inbox := make(chan message)
	go func() {
		defer close(inbox)
		lines := bufio.NewScanner(socket)
		lines.Buffer(nil, maxFrame)
		for lines.Scan() {
			m, err := decodeFrame(lines.Bytes())
			if err != nil {
				return
			}
			inbox <- m
		}
	}()
	return &link{inbox: inbox, socket: socket}
}

// send drops a message that nobody is left to read; the inbox tells of that.
func (l *link) send(m message) {
	l.sending.Lock()
	defer l.sending.Unlock()
	_ = json.NewEncoder(l.socket).Encode(m)
}

func (l *link) close() {
	_ = l.socket.Close()
	for range l.inbox { //nolint:revive // lets the reader finish
	}
}
