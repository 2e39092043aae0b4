package restore

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"reanchor/internal/store/checkpointstore"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

const (
	maxDiffed = 1 << 20
	// maxShown is how many files of one action the text names, and maxDiffs how many get a diff.
	maxShown = 100
	maxDiffs = 500
)

// AddDiffs gives each change its lines, from the file as it is now to the file as it was.
func (p *Plan) AddDiffs(ctx context.Context) {
	count := 0
	for i := range p.Changes {
		c := &p.Changes[i]
		if c.Action == Keep || c.Action == Skip {
			continue
		}
		count++
		isNamed := slices.ContainsFunc(p.options.Paths, func(typed string) bool { return filepath.Base(typed) == filepath.Base(c.Path) })
		switch {
		case count > maxDiffs:
			c.Diff = "(not shown: too many files; name the paths)\n"
		case c.source.isHidden(c.Then.Path):
			c.Diff = "(not shown: secret or excluded)\n"
		case p.caller.IsAgent && !isNamed && p.caller.Run.IsPrivate(c.source.Root, c.Then.File):
			c.Diff = "(not shown: an untracked file of the user's)\n"
		default:
			c.Diff = p.diffOf(ctx, *c)
		}
	}
}

func (p *Plan) diffOf(ctx context.Context, c Change) string {
	now, then := checkpointstore.LimitedText{Limit: maxDiffed}, checkpointstore.LimitedText{Limit: maxDiffed}
	var err error
	if c.Now.HasContent() {
		err = readInto(&now, c.Path)
	}
	if err == nil && !c.Then.IsDeleted() {
		err = copyVersion(ctx, p.caller.Run.Checkpoints().Store(), c.source.Contents, c.Then, &then)
	}
	switch {
	case err != nil:
		return "(not shown: " + redact.Line(err.Error()) + ")\n"
	case now.String() == then.String() && c.Action == Replace:
		return fmt.Sprintf("(the mode changes from %v to %v)\n", c.Now.Mode, c.Then.Mode)
	case strings.ContainsRune(now.String()+then.String(), 0):
		return "(not shown: binary)\n"
	}
	// Secrets are masked first, because a hunk may have only a part of one.
	masked := func(content string) []byte { return []byte(redact.Text(content)) }
	_, hunks, found := strings.Cut(string(diff.Diff("now", masked(now.String()), "then", masked(then.String()))), "+++ then\n")
	if !found && now.String() != then.String() {
		return "(not shown: only a secret differs)\n"
	}
	return redact.Text(redact.Plain(hunks))
}

func readInto(to io.Writer, path string) error {
	content, _, err := git.OpenContent(path)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(to, content)
	return err
}

// Text lists the changes.
func (p *Plan) Text(now time.Time) string {
	var out strings.Builder
	from := fmt.Sprintf("checkpoint %d, taken %s ago", p.Checkpoint, text.Age(now.Sub(p.Time)))
	switch count := p.Count(Create, Replace, Delete); {
	case count > 0 && p.Done:
		fmt.Fprintf(&out, "Restored %s from %s:\n", text.Count(count, "file"), from)
	case count > 0:
		fmt.Fprintf(&out, "Restoring %s, would change %s:\n", from, text.Count(count, "file"))
	case p.Count(Skip) == 0:
		fmt.Fprintf(&out, "Nothing to restore from %s.\n", from)
	}
	for _, action := range []string{Create, Replace, Delete, Skip} {
		p.writeChanges(&out, action)
	}
	for _, line := range p.closingLines() {
		out.WriteString(redact.Line(line) + "\n")
	}
	return out.String()
}

func (p *Plan) writeChanges(out io.Writer, action string) {
	count := 0
	for _, c := range p.Changes {
		if c.Action != action {
			continue
		}
		count++
		if count > maxShown && c.Diff == "" {
			fmt.Fprintf(out, "  %-7s  %d more; --json lists them all\n", action, p.Count(action)-count+1)
			return
		}
		line := shownPath(p.caller.Dir, c.Path)
		if c.Reason != "" {
			line += ": " + c.Reason
		}
		fmt.Fprintf(out, "  %-7s  %s\n%s", action, redact.Line(line), c.Diff)
	}
}

func (p *Plan) closingLines() (lines []string) {
	var kept []string
	for _, c := range p.Changes {
		if c.Action == Keep {
			kept = append(kept, shownPath(p.caller.Dir, c.Path))
		}
	}
	if len(kept) > 0 && !p.options.Delete {
		lines = append(lines, "Newer files are kept, unless you add --delete: "+text.Some(kept, len(kept), 5))
	}
	lines = append(lines, p.Notes...)
	switch {
	case p.Undo == 0 || p.Count(Create, Replace, Delete) == 0:
	case p.caller.IsAgent:
		lines = append(lines, fmt.Sprintf("Checkpoint %d has the files as they were before this restore.", p.Undo))
	default:
		lines = append(lines, "To undo this: "+shell.Join(p.undoCommand()))
	}
	return lines
}

// undoCommand names the files where it can, so that it leaves later work on others alone.
func (p *Plan) undoCommand() []string {
	const maxNamed = 10
	command := []string{"reanchor", "restore", strconv.Itoa(p.Undo), "--run", p.caller.Run.Run.ID()}
	if p.Count(Create) > 0 {
		command = append(command, "--delete")
	}
	paths := p.options.Paths
	if p.Count(Create, Replace, Delete) <= maxNamed {
		paths = nil
		for _, c := range p.Changes {
			if c.Action != Keep && c.Action != Skip {
				paths = append(paths, shownPath(p.caller.Dir, c.Path))
			}
		}
	}
	if len(paths) == 0 {
		return command
	}
	return slices.Concat(command, []string{"--"}, paths)
}

// Outcome is the end of Text, for a person who has seen the plan and agreed to it.
func (p *Plan) Outcome() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Restored %s.\n", text.Count(p.Count(Create, Replace, Delete), "file"))
	p.writeChanges(&out, Skip)
	if lines := p.closingLines(); p.Undo != 0 && len(lines) > 0 {
		out.WriteString(lines[len(lines)-1] + "\n")
	}
	return out.String()
}
