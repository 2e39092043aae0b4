// Package codex is the adapter for OpenAI's Codex CLI.
//
// Hooks are added with -c flags and trusted by hash in the same launch, because Codex silently skips an untrusted
// hook. No hook reports exit statuses, goals, skills or rewinds. They are read from the transcript, which Codex
// calls a rollout.
package codex
