// Package screen supports agents whose hooks do not run. It renders their output in a terminal emulator,
// detects compactions in it, and types the brief once the prompt is idle and empty.
//
// Start with watcher.go. A Tap queues the terminal's traffic for the watcher, Reader matches the profile's
// patterns against the screen, and Draft tracks what the person has typed.
//
// A notice that replaces an identical one within half a second looks like a repaint, unless the profile has an
// `underway` pattern. The oldest unread output is skipped past 8 MB, so that the terminal never waits. Claude Code
// and Codex are briefed this way when their hooks are off, after the turn in which they compacted.
package screen
