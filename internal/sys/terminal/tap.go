package terminal

import "io"

// Tap is told of all that passes a PTY, in buffers that are used again.
type Tap interface {
	// Output must not wait.
	Output(output []byte)
	// Input comes before the program gets the keys.
	Input(keys []byte)
	Resized(size Size)
}

type noTap struct{}

func (noTap) Output([]byte) {}
func (noTap) Input([]byte)  {}
func (noTap) Resized(Size)  {}

// Keyboard takes keys for the program. It waits until they are all in, or the relay is paused.
func (r *Relay) Keyboard() io.Writer { return r.master }
