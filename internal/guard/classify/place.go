package classify

import "reanchor/internal/config"

// Place is where a command line runs, and the rules that are added there.
type Place struct {
	Dir, Worktree string
	Rules         []config.Rule
}
