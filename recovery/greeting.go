package recovery

import (
	"fmt"
	"os"
	"path/filepath"

	"reanchor/internal/brief/handoff"
	"reanchor/internal/store/inbox"
	"reanchor/internal/sys/shell"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// greeting explains how to take notes, and includes the last handoff if there is one.
func greeting(c call) string {
	text := fmt.Sprintf(protocol.NotesText(), noteCommand(c))
	if scratch := scratchDir(c); scratch != "" {
		text += "Put scratch files in " + scratch + ", not in the repository.\n"
	}
	return text + handoff.Greeting(c.ctx, c.prober(c.log.state()))
}

// scratchDir returns the agent's directory for throwaway files, or "" if there can be none.
func scratchDir(c call) string { return inbox.Scratch(c.Session) }

// recallCommand returns the command that searches the run's history.
func recallCommand(call) string { return probe.SelfCommand() + " recall" }

// noteCommand returns the command that takes a note. Without a host there is no inbox, so it prints.
func noteCommand(c call) string {
	switch {
	case !c.log.unsupervised:
		return probe.SelfCommand() + " note"
	case filepath.IsAbs(os.Args[0]): // The agent's permission to run it names the installed path.
		return shell.Join(os.Args[:1]) + " note --print"
	}
	return probe.SelfCommand() + " note --print"
}
