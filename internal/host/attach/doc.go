// Package attach connects a host to a terminal, and runs the helper processes that this takes.
package attach
