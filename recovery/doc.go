// Package recovery answers the agent's hooks. Each hook is a short process that calls [Hook], which
// records what happened and decides what the model is told.
//
// Start at handle in hook.go, which lists the stages. The handlers are in the on_*.go files.
//
// A call whose own hook dies might have been a held one, so it is stopped where the agent allows that. Claude Code
// and OpenCode refuse the call. So does Codex, unless its shell is killed too. Gemini CLI refuses it only if it has a
// word such as "push". Any other agent runs it.
//
// If a reset's hook dies, the next hook records the reset. It is lost only if all three hooks of a compaction die, or
// the one hook of a /resume or /branch inside a session. If the state directory or the hooks' program is deleted,
// calls can run unchecked for up to three seconds, until the host puts it back.
package recovery
