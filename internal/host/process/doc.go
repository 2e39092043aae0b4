// Package process signals the agent's processes and reaps its orphans, for the host and its helpers.
package process
