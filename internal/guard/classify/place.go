package classify

import "reanchor/protocol"

// Rule is what configuration adds to the built-in tables.
type Rule struct {
	Command string          `yaml:"command" json:"command"` // leading words, such as "shipit release"; globs allowed
	Action  protocol.Action `yaml:"action" json:"action"`
	Unless  []string        `yaml:"unless" json:"unless,omitempty"` // flags that make it harmless
}

// Place is where a command line runs, and the rules that are added there.
type Place struct {
	Dir, Worktree string
	Rules         []Rule
}
