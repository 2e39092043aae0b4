// Package screen supports agents whose hooks do not run. It renders their output in a terminal emulator,
// detects compactions in it, and types the brief once the prompt is idle and empty.
//
// Start with watcher.go. A Tap queues the terminal's traffic for the watcher, Reader matches the profile's
// patterns against the screen, and Draft tracks what the person has typed.
package screen
