package link

import (
	"bytes"
	"net"
	"reflect"
	"strings"
	"testing"
)

func TestMessagesArriveIntact(t *testing.T) {
	const odd = "caf\xe9 \"\\\n"
	plan := Plan{Program: odd, Dir: odd, Launch: odd, Args: []string{odd, ""}, Env: []string{"A=" + odd}, Given: []string{odd}}
	// A nil environment is inherited, and an empty one is not.
	messages := []Message{Output(odd), Keys(odd), HostConfig{Plan: plan}, HostConfig{Plan: Plan{Env: []string{}}}}
	for _, zero := range messageTypes {
		if reflect.TypeOf(zero).Kind() != reflect.Slice {
			messages = append(messages, zero)
		}
	}
	for _, want := range messages {
		frame := appendFrame(nil, want)
		if got, err := readFrame(bytes.NewReader(frame)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, %v; want %#v", got, err, want)
		}
		if _, err := readFrame(bytes.NewReader(frame[:len(frame)-1])); err == nil {
			t.Errorf("a truncated %T was accepted", want)
		}
	}
	if got, want := string(appendFrame(nil, Output(odd))), "\x01\x00\x00\x00\x08"+odd; got != want {
		t.Errorf("the frame is %q, want %q", got, want)
	}
}

func TestBadFrameEndsTheConnection(t *testing.T) {
	for frame, want := range map[string]string{
		"\x01\x04\x00\x00\x01":  "67108865 bytes, and the limit is 67108864",
		`{"Size":{}}`:           "unknown message type",
		"\x00\x00\x00\x00\x01x": "invalid character",
	} {
		near, far := net.Pipe()
		c := NewConn(near)
		_, _ = far.Write([]byte(frame))
		if m, ok := <-c.Inbox; ok || c.Err() == nil || !strings.Contains(c.Err().Error(), want) {
			t.Errorf("%q: got %v, %v; want the error %q", frame, m, c.Err(), want)
		}
	}
}
