package recovery

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"reanchor/internal/brief"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/guard/protect"
	"reanchor/internal/sys/shell"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const protectedHeading = "The user has protected these paths. Read them, but do not change them:"

// greeting explains how to take notes, and includes the last handoff if there is one.
func greeting(c call) string {
	text := fmt.Sprintf(protocol.NotesText(), noteCommand(c))
	if scratch := scratchDir(c); scratch != "" {
		text += "Put scratch files in " + scratch + ", not in the repository.\n"
	}
	s := c.log.state()
	if names := protect.Names(s); len(names) > 0 {
		text += brief.Quote(protectedHeading, strings.Join(names, "\n")) + "\n"
	}
	return text + handoff.Greeting(c.ctx, c.prober(s))
}

// scratchDir returns the agent's directory for throwaway files, or "" if there can be none.
func scratchDir(c call) string {
	if !c.log.hasRun() {
		return ""
	}
	return c.log.run.Scratch(c.Session)
}

// recallCommand returns the command that searches the run's history.
func recallCommand(c call) string { return programForAgent(c) + " recall" }

func restoreCommand(c call) string { return programForAgent(c) + " restore" }

// noteCommand returns the command that takes a note. Without a host there is no inbox, so it prints.
func noteCommand(c call) string {
	if c.log.unsupervised {
		return programForAgent(c) + " note --print"
	}
	return programForAgent(c) + " note"
}

// programForAgent returns reanchor's path as the agent's permission to run it names it, quoted for a shell.
func programForAgent(c call) string {
	if c.log.isInstalled && filepath.IsAbs(os.Args[0]) {
		return shell.Join(os.Args[:1]) // the installed path
	}
	return probe.SelfCommand()
}
