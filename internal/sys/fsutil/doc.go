// Package fsutil holds shared file operations: locks, the user's standard directories, and edits to the user's
// files, which are planned, shown as a diff, confirmed and written atomically.
package fsutil
