// Package inbox carries the agent's notes from its sandbox to the journal. A sandbox can write to
// the temporary directory, but cannot reach the state directory or a socket.
//
// Any of the agent's commands can write there, so an entry is never more than a note.
package inbox
