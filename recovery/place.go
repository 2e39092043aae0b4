package recovery

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"reanchor/internal/store/state"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// placed records where the work is, if that is news. Only the person's word or the agent's own
// command moves it: after any other change, a restart would be in the wrong place.
func (c *call) placed(dir string) []protocol.Event {
	if here := probe.Locate(c.ctx, dir); here.Dir != "" && here != c.now.Supervision.Place {
		return []protocol.Event{here.Event()}
	}
	return nil
}

// branchBefore gives the branch that a command begins on, if it is one that may switch.
func (c *call) branchBefore(command string) *protocol.Repository {
	words := strings.FieldsFunc(command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|()'"`, r) })
	maySwitch := func(word string) bool {
		return slices.Contains([]string{"git", "gh", "glab", "jj", "gt"}, filepath.Base(word)) || strings.HasSuffix(word, ".sh")
	}
	if c.now.Supervision.Place.Root == "" || !slices.ContainsFunc(words, maySwitch) {
		return nil
	}
	return probe.Locate(c.ctx, c.now.Supervision.Place.Dir).Event().Repository
}

// branchAfter records the branch that a command switched to.
func (c *call) branchAfter(command state.Command) []protocol.Event {
	if dir := c.now.Supervision.Place.Dir; command.Branch != nil && probe.Locate(c.ctx, dir).Branch != *command.Branch {
		return c.placed(dir)
	}
	return nil
}
