// Package event builds and reads the events of a journal.
//
// A protocol.Event has a few fields that all kinds share, and its Kind decides what they mean. Each
// constructor here is named after its kind, and its parameters say what the fields hold. The caller
// may then set Session, Subagent and Time, and the optional fields that the comment names. The
// accessors read the fields whose names do not say what they hold.
package event
