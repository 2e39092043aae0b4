package doctor

import (
	"fmt"
	"io"
	"strings"

	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/text/redact"
)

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
	Brush color.Painter

	heading string
	failed  int
}

// Show prints one finding.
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
	line := fmt.Sprintf("  %s %-9s %s", p.Brush.Paint(style, fmt.Sprintf("%-8s", status)), f.Check, redact.Line(f.Detail))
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

// Conclude prints the last line.
func (p *Printer) Conclude(r Report) {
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
