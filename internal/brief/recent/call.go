package recent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/guard/classify"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// maxCallText is how many bytes of a command or an edit are looked at.
const maxCallText = 20000

// call is an entry whose Text may be shown: it is masked, and has nothing of a hidden file.
type call struct {
	agent.Entry
	facts   shell.Facts
	changes shell.Changes
	result  string // a line of the output of a call that has an effect
}

func (p Place) readCall(e agent.Entry) call {
	c := call{Entry: e}
	written := e.Paths
	if e.Kind == agent.ShellCall {
		c.facts = shell.Observe(e.Text, cmp.Or(e.Dir, p.Root))
		c.changes, written = c.facts.Changes, c.facts.Writes
		// A leading cd would take the room of the command.
		if rest, isCd := strings.CutPrefix(e.Text, "cd "+c.facts.Dir+" && "); isCd {
			c.Dir, e.Text = c.facts.Dir, rest
		}
	} else if e.Kind == agent.OtherCall && len(classify.Tool(e.Tool, p.Rules)) > 0 {
		c.changes = shell.ChangesAnything
	}
	c.Text = redact.Masked(e.Text, maxCallText)
	if i := slices.IndexFunc(written, p.Hidden); i >= 0 {
		c.Text, c.Output, c.Paths = "", "", written
		if e.Kind == agent.ShellCall {
			c.Text = "# not shown: a command that writes " + written[i]
		}
	}
	if c.changes >= shell.ChangesGit {
		c.result = p.result(c)
	}
	if len(p.Root) > 1 {
		c.Text = strings.ReplaceAll(c.Text, p.Root+"/", "")
	}
	return c
}

func (p Place) relative(path string) string {
	if relative, err := filepath.Rel(p.Root, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// wasMistake recognizes a call whose names may be wrong, such as the read of a file that is not there.
func (c call) wasMistake() bool {
	return c.Outcome == agent.Failed && (c.Kind != agent.ShellCall || c.changes == shell.ChangesNothing && !c.facts.Check)
}

// mayHaveWorkedInPart recognizes a failed line of several commands, such as a migration and then its tests.
func (c call) mayHaveWorkedInPart() bool {
	return c.changes >= shell.ChangesGit && c.Kind == agent.ShellCall && text.ContainsAny(c.Text, "&&", ";", "\n")
}
