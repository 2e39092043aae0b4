// Package wake carries the host's word to an idle agent, through a hook that waits for it.
//
// The word is a file in the launch's directory. Whoever removes it owns it: the hook to deliver it,
// or the host to take it back. So the two always agree on whether it was delivered.
package wake
