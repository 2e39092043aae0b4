// Package process signals the agent's processes and collects its orphans. The host and the
// processes that stand between it and the terminal all use it.
package process
