// Package gemini is the adapter for Gemini CLI. Our hooks are an extension in an overlay of the user's home. No
// hook reports a compaction or a failure, so both are inferred from requests, the transcript and error reports.
//
// These limits come from Gemini CLI:
//   - It does not store what a hook adds, so the brief is added to every request until the next reset.
//   - A subagent's hooks look like its parent's, so a subagent may get a message that was meant for the parent.
//   - The expansion of a custom command, and the reason with which another hook refuses a stop, look like the user's
//     words. A rewound prompt stays in the brief.
//   - `git diff` fails in its shell without --no-ext-diff, and it shows the model < and > as HTML entities.
//   - Its dialog at a usage limit fires no hook, and `/hooks disable` is noticed only at the next launch.
//   - Tool results that it cuts under experimental.contextManagement are not noticed.
//   - A deletion at the top of the overlay's .gemini, other than a logout, does not reach the user's home.
package gemini
