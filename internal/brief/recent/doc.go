// Package recent works out where the agent was, from the end of its own transcript: its last message, the steps that
// had an effect, what its subagents reported, and the exact names that it was using.
package recent
