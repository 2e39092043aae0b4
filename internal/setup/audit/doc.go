// Package audit reports what each agent loads before any work, the broken file references in it, and the secret
// or vendored paths that its ignore file does not cover. It starts no agent and no server. Each agent's rules
// are in agents.go.
//
// Tokens are estimated at four bytes each. A skill, subagent or command counts with its name and description only,
// which overstates Codex's default model. The project is assumed to be trusted. Tests compare the lists for Claude
// Code and Codex with the real agents' first requests; the other agents' rules are not tested that way.
//
// Only the ignore files at the root are read. Claude Code loads its project settings only when it starts in that
// directory, and ignores them if they have a comment.
package audit
