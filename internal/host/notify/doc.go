// Package notify sends a run's notifications to commands, webhooks and the terminal.
//
// A webhook's redirects are not followed, and an error shows only its host, because the URL may hold a secret. Inside
// tmux, anything more than the bell needs `allow-passthrough on`.
package notify
