// Package host holds what the supervisor and the packages below this one share: the Plan of a
// launch, the Recorder of its events, and the messages to the person.
//
// The host is the agent's parent process. Package loop is its state machine, policy decides on
// restarts, and attach connects the host to a terminal.
package host
