// Package wake sends a prompt from the host to an idle agent, through a hook that waits for it.
//
// The prompt is a file in the launch's directory. Whoever removes the file owns it: the hook to
// deliver it, or the host to take it back. So the two always agree on whether it was delivered.
package wake
