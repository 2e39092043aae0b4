// Package notify tells the person of a run, through whatever they set up.
package notify
