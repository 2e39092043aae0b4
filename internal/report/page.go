package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"slices"
	"strings"
	"time"

	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/check"
	"reanchor/internal/work/probe"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

const (
	maxPageEntries = 40 // of the timeline
	maxUnfolded    = 80 // A patch with more lines is collapsed at first.
)

// page is the template's data. No text from the run goes into an attribute.
type page struct {
	Policy string
	Style  template.CSS

	Run, Outcome, Why, State, Resume, Dir, Written string

	Figures      []figure
	Chart        drawing
	Timeline     []timelineRow
	Checks       []checkRow
	Lead, Rest   []section // before the chart, and after the checks
	Diff         []patch
	DiffProblems []string
}

type figure struct{ Value, Name string }

type checkRow struct {
	Verdict, Command, Output string
	Evidence                 string
	Freshness                probe.Freshness
}

// Page renders the report as one HTML page, which runs no script and fetches nothing.
func Page(run probe.Run, now time.Time) (string, error) {
	s := run.State
	h := &historyBuilder{timeline: timeline{maxEntries: maxPageEntries}, chart: &chart{from: s.Began, to: s.Updated}}
	if run.Run.Live(&s.Current) {
		h.chart.to = now
	}
	f, err := h.buildReport(run)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256([]byte(pageStyle))
	styleHash := "sha256-" + base64.StdEncoding.EncodeToString(digest[:])
	p := page{
		Policy: "default-src 'none'; base-uri 'none'; form-action 'none'; style-src '" + styleHash + "'",
		Style:  template.CSS(pageStyle),

		Run: redact.Line(strings.TrimSpace(f.Run.ID + " " + f.Run.Name)), Outcome: f.Outcome, Why: redact.Line(f.Why),
		State: f.Run.stateText(now), Resume: f.resumeCommand(), Dir: redact.Line(f.Run.Dir),
		Written: now.Local().Format("Mon 2 Jan 2006 15:04 MST"), Figures: f.figures(h.chart.to.Sub(h.chart.from)),
		Chart: h.chart.draw(), Timeline: timelineRows(f.Timeline), Checks: checkRows(f.Checks, run),
	}
	for _, c := range f.sections(now) {
		switch c.placement {
		case beforeChart:
			p.Lead = append(p.Lead, c)
		case afterChecks:
			p.Rest = append(p.Rest, c)
		}
	}
	p.Diff, p.DiffProblems = diffOf(run, f.Files)
	for _, other := range f.Elsewhere {
		patches, problems := diffOf(run.In(other.Root), other.Files)
		for i := range patches {
			patches[i].Path = redact.Line(other.Root) + "/" + patches[i].Path
		}
		p.Diff, p.DiffProblems = append(p.Diff, patches...), append(p.DiffProblems, problems...)
	}

	// The template is not parsed in a package variable, because the binary starts on every tool call.
	parsed, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, p)
	return out.String(), err
}

func checkRows(checks []probe.CheckStatus, run probe.Run) (rows []checkRow) {
	const maxOutput = 4000
	for _, c := range checks {
		r := checkRow{
			Verdict: cmp.Or(c.Result, passedOrFailed(c.Exit)), Command: redact.Line(c.CheckText()), Evidence: c.Evidence(), Freshness: c.Freshness,
		}
		for _, failure := range run.State.Failures {
			if !c.Passed() && failure.Text == c.Text && failure.Dir == c.Dir {
				r.Output = text.Ends(redact.Text(redact.Plain(failure.Output)), maxOutput)
			}
		}
		rows = append(rows, r)
	}
	return rows
}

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
	for _, change := range changes[:min(len(changes), 2*git.MaxPatches)] {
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
