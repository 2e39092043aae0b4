package protocol

import _ "embed" // for the texts

//go:embed texts/reset.md
var resetProtocol string

// ResetProtocol is what an agent is told to do after it has lost its context.
func ResetProtocol() string { return resetProtocol }

//go:embed texts/held.md
var held string

// HeldText is the format of a denial. Its operands are the steps, the cause, the action, and the
// step quoted for a shell.
func HeldText() string { return held }

//go:embed texts/forbidden.md
var forbidden string

// ForbiddenText is the format of the denial of a forbidden step, which is its operand.
func ForbiddenText() string { return forbidden }

//go:embed texts/pass.md
var pass string

// CompletionPass is what an agent is also told to do when it is sent back after a risky change.
func CompletionPass() string { return pass }

//go:embed texts/instructions.md
var instructions string

// Instructions is the standing guidance that `reanchor init` adds to a project's AGENTS.md or CLAUDE.md.
func Instructions() string { return instructions }

//go:embed texts/notes.md
var notes string

// NotesText is the format of a new session's instructions for notes. Its operand is the note command.
func NotesText() string { return notes }

//go:embed texts/checkpoint.md
var checkpoint string

// CheckpointText is the format of the request for notes. Its operands are how full the context is,
// and the command.
func CheckpointText() string { return checkpoint }

//go:embed texts/summary.md
var summary string

// SummaryGuidance is what an agent is asked to keep when it compacts. It is one line, because
// Claude Code shows it to the person.
func SummaryGuidance() string { return summary }

//go:embed texts/review.md
var reviewProtocol string

// ReviewProtocol is the start of a reviewer's brief.
func ReviewProtocol() string { return reviewProtocol }
