// Package agent defines what reanchor needs from a coding agent: start at Adapter in agent.go. Each
// agent has a package below this one, and package registry finds it by name.
package agent
