// Package rewrite changes a person's files with care: it plans a change, shows it as a diff, asks,
// and writes atomically, keeping the mode and any symbolic link.
package rewrite
