// Package generic implements `reanchor hook generic`: a small JSON event that anyone's agent can
// send. Packages qwen and copilot convert their agents' hooks to the same event.
package generic
