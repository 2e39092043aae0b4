// Package replay is the program behind scripts/replay. It turns stored sessions of Claude Code and Codex into the
// hooks that those agents would have sent, passes them to recovery.Hook, and prints what the journal then holds.
//
// No command of a session is run. Each session is played in an empty repository, so the gate never sees a change.
// The person is taken to be present, and to approve every step that is held, as the step did run.
package main
