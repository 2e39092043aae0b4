// Package termtest imitates the user's terminal in tests: it starts a command on a PTY, types,
// resizes, answers the queries that full-screen programs send, and waits for what they print.
package termtest
