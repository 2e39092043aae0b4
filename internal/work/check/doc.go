// Package check is the mechanical part of the completion pass. It ranks the files that a piece
// of work touched, judges the lines that it added, and proposes the commands that would verify it.
// It writes nothing, so it works inside an agent's sandbox.
package check
