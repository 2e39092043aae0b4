// Package protect knows which paths the agent must not change. rules.go finds them in the settings, the pins and the
// prompts, place.go matches them with files, and writes.go turns a tool call's writes to them into steps for the guard.
// What gets past that is found afterwards, by probe.Run.Rules.
//
// Without checkpoints, that comparison uses git's list of changed files, and cannot offer a command to undo a change.
// A command without hooks is compared only when it ends. A pull, a merge or a switch of branches is not the agent's
// change, but a squash or a cherry-pick is. Once an edit has been approved, later changes under the same rule are
// reported as approved.
package protect
