package recent

import (
	"cmp"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/guard/classify"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// maxCallText is how many bytes of a command or an edit are looked at.
const maxCallText = 8000

// call is an entry whose Text may be shown: it is masked, and has nothing of a hidden file.
type call struct {
	agent.Entry
	facts   shell.Facts
	changes shell.Changes
	files   []string // those that it reads or writes, as they are shown
	result  string   // a line of the output of a call that has an effect
}

func (p Place) readCall(e agent.Entry) call {
	c := call{Entry: e}
	if e.Kind == agent.ShellCall {
		c.facts = shell.Observe(e.Text, cmp.Or(e.Dir, p.Root))
		c.changes = c.facts.Changes
	} else if e.Kind == agent.OtherCall && len(classify.Tool(e.Tool, p.Rules)) > 0 {
		c.changes = shell.ChangesAnything
	}
	if c.changes < shell.ChangesGit && e.Kind != agent.SubagentCall && e.Outcome != agent.Failed {
		c.Output = "" // It is not used, and would take time to filter.
	}
	c.Entry = p.Filter.WithoutHiddenFiles(c.Entry, c.facts)
	// A leading cd would take the room of the command.
	if rest, isCd := strings.CutPrefix(c.Text, "cd "+c.facts.Dir+" && "); isCd {
		c.Dir, c.Text = c.facts.Dir, rest
	}
	c.Text = redact.Masked(c.Text, maxCallText)
	if c.changes >= shell.ChangesGit {
		c.result = result(c)
	}
	if len(p.Root) > 1 {
		c.Text = strings.ReplaceAll(c.Text, p.Root+"/", "")
	}
	c.files = p.filesOf(c)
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

// mayHaveWorkedInPart recognizes a failed line that may have had an effect: one of several commands, or one that did start.
func (c call) mayHaveWorkedInPart() bool {
	return c.changes >= shell.ChangesGit && c.Kind == agent.ShellCall && (text.ContainsAny(c.Text, "&&", ";", "\n") || !shell.IsSlip(c.Text, c.attempt().Output))
}

func (c call) attempt() shell.Attempt {
	return shell.Attempt{Line: c.Text, Dir: c.facts.Dir, Output: text.Ends(c.Output, maxOutput)}
}
