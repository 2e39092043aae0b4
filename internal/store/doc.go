// Package store manages the state directory, and finds the runs and launches in it. files.go lists
// every file and environment variable that reanchor's processes share.
package store
