// Package repeat reduces a tool call that has returned to what the host needs to notice a loop: a digest of the call
// and its result, or the fact that it was a wait. Package policy does the counting.
package repeat
