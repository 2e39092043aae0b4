package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"reanchor/internal/agent/registry"
	"reanchor/internal/sys/self"
	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/text/redact"
)

const installedCheck check = "installed"

type Options struct {
	Self  string        // the path of the reanchor program
	Agent string        // a known agent, or "" for every installed one
	Dir   string        // where to look for the project's configuration
	Limit time.Duration // for each step
}

// Run runs every check, and calls show with each finding as it is made.
func Run(ctx context.Context, o Options, show func(Finding)) Report {
	report := Report{OK: true, Checks: []Finding{}}
	emit := func(f Finding) {
		if ctx.Err() != nil {
			return // The interruption may have caused the failure.
		}
		show(f)
		if f.Status != Running {
			report.Checks, report.OK = append(report.Checks, f), report.OK && f.Status != Failed
		}
	}
	git := checkGit(ctx, o.Limit)
	for _, f := range slices.Concat([]Finding{git, checkStateDir()}, checkConfig(o.Dir)) {
		emit(f)
	}
	checkAgents(ctx, o, git.Status == OK, emit)
	report.Interrupted = ctx.Err() != nil
	report.OK = report.OK && !report.Interrupted
	return report
}

func checkAgents(ctx context.Context, o Options, hasGit bool, emit func(Finding)) {
	names, found := registry.Names(), false
	if o.Agent != "" {
		names = []string{o.Agent}
	}
	for _, name := range names {
		emit := func(f Finding) {
			f.Agent = name
			emit(f)
		}
		program, err := self.LookPastShims(name)
		found = found || err == nil
		switch {
		case errors.Is(err, self.ErrOnlyShim):
			emit(installedCheck.finding(Failed, "%s %v", program, err).
				withFix("Install %s, or add its directory to PATH after the directory of the link to reanchor.", name))
		case err != nil && o.Agent != "":
			emit(installedCheck.finding(Failed, "not on PATH").
				withFix("Install %s, or add its directory to PATH. A shell alias does not count.", name))
		case err != nil:
			emit(installedCheck.finding(Skipped, "not on PATH"))
		case !hasGit:
			emit(installedCheck.finding(Skipped, "%s cannot be tested without a working git", program))
		default:
			runTrial(ctx, o, name, program, emit)
			checkOwnSetup(ctx, o, name, emit)
		}
	}
	if !found && o.Agent == "" {
		emit(check("agents").finding(Failed, "none is installed").
			withFix("Install one of %s, or add its directory to PATH.", strings.Join(names, ", ")))
	}
}

type Status string

// The statuses. Only Failed makes the doctor fail.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	// Running announces a slow step. It never appears in a Report.
	Running Status = "running"
)

type Finding struct {
	Agent  string `json:"agent,omitempty"` // empty for a check of this machine
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Output string `json:"output,omitempty"` // the end of what a program printed before it failed
	Fix    string `json:"fix,omitempty"`
}

type Report struct {
	OK          bool      `json:"ok"`
	Interrupted bool      `json:"interrupted,omitempty"`
	Checks      []Finding `json:"checks"`
}

// check is a check's name.
type check string

func (c check) finding(status Status, format string, args ...any) Finding {
	return Finding{Check: string(c), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) withFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

func (f Finding) withOutput(output string) Finding {
	f.Output = output
	return f
}

const (
	eraseLine = "\r\x1b[K"
	// indent aligns a finding's further lines with its detail.
	indent = "                     "
)

// Printer shows findings as they come.
type Printer struct {
	Out io.Writer
	// Live is set for a terminal, where the running step is shown too.
	Live  bool
	Color color.Painter

	heading string
	failed  int
}

func (p *Printer) Show(f Finding) {
	p.erase()
	if f.Agent != p.heading {
		p.heading = f.Agent
		fmt.Fprintln(p.Out, strings.TrimSuffix("\n"+f.Agent, "\n"))
	}
	status := string(f.Status)
	if f.Status == Failed {
		p.failed++
		status = "FAILED"
	}
	style := map[Status]color.Style{OK: color.Good, Warning: color.Pending, Failed: color.Bad}[f.Status]
	line := fmt.Sprintf("  %s %-9s %s", p.Color.Paint(style, fmt.Sprintf("%-8s", status)), f.Check, redact.Line(f.Detail))
	if f.Status == Running {
		if p.Live {
			fmt.Fprint(p.Out, line)
		}
		return
	}
	fmt.Fprintln(p.Out, line)
	for output := range strings.Lines(f.Output) {
		fmt.Fprintln(p.Out, indent+"| "+strings.TrimSuffix(output, "\n"))
	}
	if f.Fix != "" {
		fmt.Fprintln(p.Out, indent+redact.Line(f.Fix))
	}
}

func (p *Printer) ShowSummary(r Report) {
	p.erase()
	switch {
	case r.Interrupted:
		fmt.Fprintln(p.Out, "\nInterrupted.")
	case r.OK:
		fmt.Fprintln(p.Out, "\nNothing failed.")
	default:
		fmt.Fprintf(p.Out, "\n%s failed.\n", text.Count(p.failed, "check"))
	}
}

func (p *Printer) erase() {
	if p.Live {
		fmt.Fprint(p.Out, eraseLine)
	}
}
