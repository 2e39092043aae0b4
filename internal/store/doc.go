// Package store manages the state directory, and finds the runs and launches in it. files.go lists
// every file and environment variable that reanchor's processes share.
//
// If the directory is full or read-only at launch, the run is kept in a temporary one, and a detached launch is
// refused. If that happens later, new events are lost, and the host reports what it missed.
package store
