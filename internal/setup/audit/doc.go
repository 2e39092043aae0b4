// Package audit reports what each agent loads before any work, the broken file references in it, and the secret
// or vendored paths that its ignore file does not cover. It starts no agent and no server. Each agent's rules
// are in agents.go.
package audit
