// Package link connects reanchor's own processes: a parent to each helper that it starts, and
// `reanchor attach` to a run's socket. A [Conn] carries the messages of message.go in frames:
//
//	1 byte    the message's index in messageTypes
//	4 bytes   the payload's length, big-endian, at most 64 MiB
//	payload   the bytes themselves for Output and Keys, and otherwise a line of JSON
//
// A helper is of its parent's build, but a run's socket outlives an upgrade. The server therefore
// begins with a version line, and a client that reads another one runs the server's own executable.
package link
