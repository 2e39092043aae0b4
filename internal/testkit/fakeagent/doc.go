// Package fakeagent is the tests' stand-in for Claude Code, Codex, Gemini CLI and OpenCode. It is one
// small agent that asks the scripted model what to do, runs the commands, compacts, resumes and forks.
// The name that it is started under chooses a dialect: where it finds its hooks, what it sends them,
// how it reads their answers and what it writes to its transcript.
//
// Start at conversation.turn. The contract tests in e2e run on this agent and on the real
// ones alike, which keeps it faithful to them.
package fakeagent
