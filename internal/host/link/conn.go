package link

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
)

// maxPayload is far above a client's largest backlog, and any command line with its environment.
const maxPayload = 64 << 20

var errBadFrame = errors.New("bad frame from another reanchor process")

// Conn is a connection to another of our processes.
type Conn struct {
	// Inbox delivers the other end's messages. It is closed, and so yields nil, when that end is
	// gone or sends a bad frame.
	Inbox <-chan Message

	socket  io.WriteCloser
	sending sync.Mutex
	frame   []byte // It is reused, because collecting garbage would slow a flood of output.
	err     error
}

// NewConn starts reading messages from socket.
func NewConn(socket io.ReadWriteCloser) *Conn { return newConn(socket, bufio.NewReader(socket)) }

func newConn(socket io.WriteCloser, reader io.Reader) *Conn {
	inbox := make(chan Message)
	c := &Conn{Inbox: inbox, socket: socket}
	go func() {
		defer close(inbox)
		for {
			m, err := readFrame(reader)
			if errors.Is(err, errBadFrame) {
				c.err = err
				_ = socket.Close() // Otherwise the sender could block.
			}
			if err != nil {
				return
			}
			inbox <- m
		}
	}()
	return c
}

// Err describes the bad frame that ended the connection, if one did. Call it only after Inbox is closed.
func (c *Conn) Err() error { return c.err }

// Send drops the message if the other end is gone, which the closing of Inbox reports.
func (c *Conn) Send(m Message) {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.frame = appendFrame(c.frame[:0], m)
	_, _ = c.socket.Write(c.frame)
}

// Close closes the connection and discards the unread messages.
func (c *Conn) Close() {
	_ = c.socket.Close()
	for range c.Inbox {
	}
}

func appendFrame(frame []byte, m Message) []byte {
	kind := slices.IndexFunc(messageTypes[:], func(t Message) bool { return reflect.TypeOf(t) == reflect.TypeOf(m) })
	if kind < 0 {
		panic(fmt.Sprintf("%T is not in messageTypes", m))
	}
	var payload []byte
	switch m := m.(type) {
	case Output:
		payload = m
	case Keys:
		payload = m
	default:
		payload, _ = json.Marshal(m)    // No message has a field that can fail.
		payload = append(payload, '\n') // A helper that expects JSON lines fails here, instead of waiting.
	}
	return append(binary.BigEndian.AppendUint32(append(frame, byte(kind)), uint32(len(payload))), payload...)
}

func readFrame(r io.Reader) (Message, error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	kind, size := int(header[0]), binary.BigEndian.Uint32(header[1:])
	switch {
	case kind >= len(messageTypes):
		return nil, fmt.Errorf("%w: unknown message type %d", errBadFrame, kind)
	case size > maxPayload:
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d", errBadFrame, size, maxPayload)
	}
	payload := make([]byte, size)
	if _, err := io.ReadFull(r, payload); err != nil {
		return nil, err
	}
	switch messageTypes[kind].(type) {
	case Output:
		return Output(payload), nil
	case Keys:
		return Keys(payload), nil
	}
	m := reflect.New(reflect.TypeOf(messageTypes[kind]))
	if err := json.Unmarshal(payload, m.Interface()); err != nil {
		return nil, fmt.Errorf("%w: %w", errBadFrame, err)
	}
	return m.Elem().Interface(), nil
}
