package screen

import (
	"bytes"
	"testing"
)

func TestTapWithNoReaderStaysBoundedAndKeepsThePasteMode(t *testing.T) {
	unread := &Tap{}
	unread.Output([]byte("start\x1b[?2004h"))
	for range 3 * maxQueued >> 15 {
		unread.Output(bytes.Repeat([]byte("x"), 1<<15))
	}
	if first, _ := unread.next(); unread.queuedBytes > maxQueued || string(first.output) != "\x1b[?2004h" {
		t.Errorf("it holds %d bytes, and begins with %.20q", unread.queuedBytes, first.output)
	}
}
