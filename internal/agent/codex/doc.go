// Package codex is the adapter for OpenAI's Codex CLI.
//
// Hooks are added with -c flags and trusted by hash in the same launch, because Codex silently skips an untrusted
// hook. No hook reports exit statuses, goals, skills or rewinds. They are read from the transcript, which Codex
// calls a rollout.
//
// Codex calls -c deprecated. If it refuses the flag, the hooks go into a temporary profile in its home, with a copy
// of the profile that the user named. That one must have no hooks, and what Codex saves to the copy is lost.
//
// Codex runs each hook through the user's shell, and ignores an answer that follows other output. So a launch sets
// ZDOTDIR and BASH_ENV to skip the user's start-up files for our hooks, and denials go by exit status.
//
// These limits come from Codex:
//   - It runs a call that a hook tells it to ask about, so a held action is always denied.
//   - Its summary gets no guidance. PreCompact carries no text, and compact_prompt would replace its own
//     instructions.
//   - Its default model encrypts a subagent's task, so the brief cannot give that back.
//   - It may offer its plan tool only under -c tools.update_plan.enabled=true.
//   - When it cannot connect, it retries and records nothing, which looks like a stall.
//   - Its offer of a cheaper model near a limit is a dialog that we do not notice. The setting
//     notice.hide_rate_limit_model_nudge turns it off.
//   - A /goal stays suspended after an error, a limit or Escape, and a fresh session does not loop on it.
//   - A hook that the user turns off in /hooks is noticed only if no hook runs around a command.
//   - Its app and servers run only installed hooks. A launch with our hooks does not use the shared server.
package codex
