// Package copilot adds our hooks to GitHub Copilot CLI and reads them. A built-in profile describes the rest.
//
// Only the start of a compaction has a hook, so a compaction that fails counts as a reset too.
package copilot
