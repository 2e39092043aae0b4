// Package fsutil holds the file operations that several packages share: locks and the user's
// standard directories.
package fsutil
