// Package replay is the program behind scripts/replay. It turns stored sessions of Claude Code and Codex into the
// hooks that those agents would have sent, passes them to recovery.Hook, and prints what the journal then holds.
//
// No command of a session is run. Each session is played in an empty repository, so the gate never sees a change.
// The person is taken to be present, and to approve every step that is held, as the step did run.
//
// Scripts and Makefiles are therefore judged by name only, and subagents are left out. Each line of output begins
// with its kind:
//
//	dialog  a call that the guard held: its action, the command, and the prompt before it
//	grant   a step that the person's words asked for: the step, the clause, and the prompt
//	check   a check and its result
//	error   a failure that a brief would list
//	detail  a detail that was needed after a compaction, and whether the summary, only the brief or neither had it
//	recall  the same detail, and whether the first page of one search showed it
package main
