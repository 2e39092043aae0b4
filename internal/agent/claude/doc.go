// Package claude is the adapter for Claude Code.
//
// Hooks report most things as they happen. The transcript supplies what fires no hook: a rewind, a withdrawn
// prompt, a refused or interrupted call, and the end of a goal. A rewind shows only in the row that follows it,
// and the row of a /compact is written after the compaction's hooks.
package claude
