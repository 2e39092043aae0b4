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

	"reanchor/internal/store"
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

// pageFrame is what every page has. No text from a run goes into an attribute.
type pageFrame struct {
	Policy  string
	Style   template.CSS
	Written string
}

// runPage is the data of the page on one run.
type runPage struct {
	pageFrame
	Run, Dir                             string
	Needs                                []section
	Outcome, Why, Changed, State, Resume string
	Details                              *runDetails
}

// runDetails is what a page shows of a run after its outcome.
type runDetails struct {
	Figures      []figure
	Chart        drawing
	Timeline     []timelineRow
	Checks       []checkRow
	Lead, Rest   []section // before the chart, and after the checks
	Diff         []patch
	DiffProblems []string
}

// overviewPage is the data of the page on several runs.
type overviewPage struct {
	pageFrame
	Headline, Earlier string
	Needs             []need
	Runs              []runCard
}

type runCard struct {
	Heading, Verdict string
	Facts            []line
	Details          *runDetails
}

type figure struct{ Value, Name string }

type checkRow struct {
	Verdict, Command, Output string
	Evidence                 string
	Freshness                probe.Freshness
}

// Page renders the report as one HTML page, which runs no script and fetches nothing.
func Page(run probe.Run, now time.Time) (string, error) {
	f, details, err := detailsOf(run, now)
	if err != nil {
		return "", err
	}
	f.Overlaps = overlapsOfRun(run, f)
	return render("run", runPage{
		pageFrame: frameAt(now), Run: redact.Line(runTitle(f.Run.ID, f.Run.Name)), Dir: redact.Line(f.Run.Dir), Needs: withoutEmpty(f.needs(now)),
		Outcome: f.Outcome, Why: redact.Line(f.Why), Changed: f.changedOutcomeText(), State: f.Run.stateText(now), Resume: f.resumeCommand(),
		Details: details,
	})
}

// OverviewPage is like Page, for the runs of OverviewOf.
func OverviewPage(entries []store.Entry, since, now time.Time) (string, error) {
	o := overviewOf(entries, since, func(run probe.Run) (Final, *runDetails, error) { return detailsOf(run, now) })
	p := overviewPage{pageFrame: frameAt(now), Headline: o.headline(now), Earlier: o.earlierText(), Needs: o.needs(now)}
	for _, r := range o.Runs {
		p.Runs = append(p.Runs, runCard{r.heading(), r.verdict(), r.facts(now), r.details})
	}
	return render("overview", p)
}

func frameAt(now time.Time) pageFrame {
	digest := sha256.Sum256([]byte(pageStyle))
	styleHash := "sha256-" + base64.StdEncoding.EncodeToString(digest[:])
	return pageFrame{
		Policy: "default-src 'none'; base-uri 'none'; form-action 'none'; style-src '" + styleHash + "'",
		Style:  template.CSS(pageStyle), Written: now.Local().Format("Mon 2 Jan 2006 15:04 MST"),
	}
}

func render(name string, data any) (string, error) {
	// The template is not parsed in a package variable, because the binary starts on every tool call.
	parsed, err := template.New("").Parse(pageTemplate)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.ExecuteTemplate(&out, name, data)
	return out.String(), err
}

func detailsOf(run probe.Run, now time.Time) (Final, *runDetails, error) {
	s := run.State
	h := &historyBuilder{timeline: timeline{maxEntries: maxPageEntries}, chart: &chart{from: s.Began, to: s.Updated}}
	if run.Run.Live(&s.Current) {
		h.chart.to = now
	}
	f, err := h.buildReport(run)
	if err != nil {
		return f, nil, err
	}
	p := &runDetails{
		Figures: f.figures(h.chart.to.Sub(h.chart.from)), Chart: h.chart.draw(), Timeline: timelineRows(f.Timeline), Checks: checkRows(f.Checks, run),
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
	return f, p, nil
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
		problem := "More files changed than are shown here."
		if diff := gitCommand(snapshot.Root, "diff", cmp.Or(run.State.Repository(snapshot.Root).Head, "HEAD")); diff != "" {
			problem += " `" + diff + "` has the rest."
		}
		snapshot.Problems = append(snapshot.Problems, problem)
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
