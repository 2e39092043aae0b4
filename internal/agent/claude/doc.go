// Package claude is the adapter for Claude Code.
//
// Hooks report most things as they happen. The transcript supplies what fires no hook: a rewind, a withdrawn
// prompt, a refused or interrupted call, and the end of a goal. A rewind shows only in the row that follows it,
// and the row of a /compact is written after the compaction's hooks.
//
// The hooks are a plugin, given with --plugin-dir. These limits come from Claude Code:
//   - Its newer models have the to-do tools only under CLAUDE_CODE_ENABLE_TODO_TOOLS=1.
//   - Its built-in skills have no file, so the brief cannot list them.
//   - A hook can wake it only eight times between two typed prompts. After that the host restarts it.
//   - No hook reports the usage-limit menu. It is inferred from a limit that ends more than a day away.
//   - Tool results that the server cuts are noticed only from a microcompact_boundary row, up to 64 commands late. No
//     test has seen such a row from the real agent.
//   - `claude attach` opens a session that keeps the hooks that it began with, if any. Under --tmux, hooks that are
//     off are noticed only at launch.
//
// A conversation that moves to the background stays in its run, and its launch is kept for 90 days after its last
// prompt, because the daemon can start it again. A fork gets a run of its own. A teammate is a subagent of the run,
// so what is typed in its pane approves nothing.
package claude
