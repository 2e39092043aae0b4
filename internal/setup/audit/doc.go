// Package audit finds the standing context that each agent loads before any work, the references
// in it that lead nowhere, and the secret or vendored paths that an agent's ignore file leaves
// open. It starts no agent and no server. All that is particular to an agent is in agents.go.
package audit
