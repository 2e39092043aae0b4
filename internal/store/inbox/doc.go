// Package inbox takes the agent's notes from inside its sandbox to the journal. A sandbox can write
// in the temporary directory, and reach neither the state directory nor a socket.
//
// Any command of the agent's can write there, so an entry only ever becomes a note.
package inbox
