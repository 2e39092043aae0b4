package report

import (
	"context"
	"errors"
	"slices"
	"strings"

	"reanchor/internal/sys/git"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/check"
	"reanchor/internal/work/probe"
)

// maxUnfolded is the most lines that a patch may have and still be shown without a click.
const maxUnfolded = 80

// patch is one file's diff, or the reason for having none.
type patch struct {
	Path, State, Omitted string
	Lines                []patchLine
	Added, Removed       int
	Cut, Open            bool
}

type patchLine struct{ Class, Text string }

// diffOf shows how the files of the work differ from the commit that the run began on.
func diffOf(run probe.Run, files []check.File) (patches []patch, problems []string) {
	if len(files) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), probe.Timeout)
	defer cancel()
	snapshot, err := run.DiffSinceStart(ctx, run.Dir)
	if errors.Is(err, git.ErrNone) {
		return nil, nil
	} else if err != nil {
		return nil, []string{redact.Line(err.Error())}
	}
	ours := map[string]bool{}
	for _, file := range files {
		ours[file.Path] = true
	}
	changes := slices.DeleteFunc(snapshot.Changes, func(c git.Change) bool { return !ours[c.Path] })
	for _, change := range changes[:min(len(changes), 2*probe.MaxPatches)] {
		patches = append(patches, patchOf(change))
	}
	if len(changes) > len(patches) {
		snapshot.Problems = append(snapshot.Problems, "More files changed than are shown here; `git diff` has the rest.")
	}
	return patches, snapshot.Problems
}

func patchOf(change git.Change) patch {
	p := patch{Path: redact.Line(change.Path), State: change.State, Omitted: change.Omitted, Cut: change.Truncated}
	for line := range strings.Lines(change.Patch) {
		class := ""
		switch line[0] {
		case '+':
			class = "added"
			p.Added++
		case '-':
			class = "removed"
			p.Removed++
		case '@':
			class = "hunk"
		}
		p.Lines = append(p.Lines, patchLine{class, strings.TrimSuffix(line, "\n")})
	}
	p.Open = len(p.Lines) <= maxUnfolded
	return p
}
