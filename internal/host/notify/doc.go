// Package notify sends a run's notifications to commands, webhooks and the terminal.
package notify
