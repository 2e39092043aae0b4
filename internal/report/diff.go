package report

import (
	"context"
	"errors"
	"slices"
	"strings"

	"reanchor/internal/config"
	"reanchor/internal/sys/git"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/check"
	"reanchor/internal/work/probe"
)

// Bounds on the diff in a page.
const (
	maxPatches    = 60
	maxPatchBytes = 32 << 10
	// maxUnfolded is the lines of the longest patch that is shown without a click.
	maxUnfolded = 80
)

// patch is one file's diff, or the reason for having none.
type patch struct {
	Path, State, Omitted string
	Lines                []patchLine
	Added, Removed       int
	Cut, Open            bool
}

type patchLine struct{ Class, Text string }

// diffOf shows how the files of the work differ from the commit that the run began on.
func diffOf(subject probe.Run, files []check.File) (patches []patch, problems []string) {
	found, err := git.Find(subject.Dir)
	if errors.Is(err, git.ErrNone) || len(files) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, []string{redact.Line(err.Error())}
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTime)
	defer cancel()
	before := subject.State.Repository(found.Root)
	snapshot, err := found.Inspect(ctx, git.Options{
		Since: before.Head, Committed: before.Root != "", Paths: subject.Config.Paths(found.Root),
		Surfaces: config.RiskSurfaces(subject.Config.Surfaces), MaxFiles: maxPatches, MaxFileBytes: maxPatchBytes,
	})
	if err != nil {
		return nil, []string{redact.Line(err.Error())}
	}
	ours := map[string]bool{}
	for _, file := range files {
		ours[file.Path] = true
	}
	changes := slices.DeleteFunc(snapshot.Changes, func(c git.Change) bool { return !ours[c.Path] })
	for _, change := range changes[:min(len(changes), 2*maxPatches)] {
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
