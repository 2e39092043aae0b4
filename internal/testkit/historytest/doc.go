// Package historytest describes the entries of a transcript, for the tests of each agent's reader.
package historytest
