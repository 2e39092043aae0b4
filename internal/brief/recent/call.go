package recent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text/redact"
)

// maxCallText is how many bytes of a command or an edit are looked at.
const maxCallText = 6000

// call is an entry whose Text may be shown: it is masked, and has nothing of a hidden file.
type call struct {
	agent.Entry
	facts  shell.Facts
	effect shell.Effect
}

func (p Place) readCall(e agent.Entry) call {
	c := call{Entry: e}
	written := e.Paths
	if e.Kind == agent.ShellCall {
		c.facts = shell.Observe(e.Text, cmp.Or(e.Dir, p.Root))
		c.effect, written = c.facts.Effect, c.facts.Writes
	}
	c.Text = redact.Masked(e.Text, maxCallText)
	if i := slices.IndexFunc(written, p.Hidden); i >= 0 {
		c.Text, c.Output, c.Paths = "", "", written
		if e.Kind == agent.ShellCall {
			c.Text = "# not shown: a command that writes " + written[i]
		}
	}
	if len(p.Root) > 1 {
		c.Text = strings.ReplaceAll(strings.TrimPrefix(c.Text, "cd "+p.Root+" && "), p.Root+"/", "")
	}
	return c
}

func (p Place) relative(path string) string {
	if relative, err := filepath.Rel(p.Root, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
