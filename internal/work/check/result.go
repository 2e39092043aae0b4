package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/text/redact"
)

// The severities of a Finding.
const (
	Error = "error"
	Note  = "note"
)

// The kinds of Finding that cannot be disabled. Package config has the others.
const (
	kindPattern = "pattern"
	kindScript  = "script"
	kindUnread  = "unread"
)

const maxSectionLines = 100

// Result holds what Run found. Its commands run from the repository's root.
type Result struct {
	Since       string    `json:"since,omitempty"` // the base commit, unless it is HEAD
	Files       []File    `json:"files"`           // riskiest first
	Findings    []Finding `json:"findings"`        // errors first
	Checks      []string  `json:"checks"`          // the narrowest
	WiderChecks []string  `json:"wider_checks"`
	Reopen      []string  `json:"reopen"`
	Problems    []string  `json:"problems"` // what could not be judged, and why

	explainsFewerTests bool
}

// A File is dirty, or was changed by the work's commits.
type File struct {
	Path    string     `json:"path"`
	State   string     `json:"state"`
	Risk    risk.Level `json:"risk"`
	Surface string     `json:"surface,omitempty"`
	Before  bool       `json:"before,omitempty"` // dirty before the run, and untouched since
}

// A Finding never quotes its line, which may hold a secret.
type Finding struct {
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"` // 0 for the file as a whole
	Kind     string `json:"kind"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

func (f Finding) String() string { return f.format(false) }

func (f Finding) format(painter color.Painter) string {
	place := redact.Line(f.File)
	if f.Line > 0 {
		place += fmt.Sprint(":", f.Line)
	}
	style := color.Pending
	if f.Severity == Error {
		style = color.Bad
	}
	return fmt.Sprintf("%s: %s: %s", place, painter.Paint(style, f.Severity), f.Message)
}

// Touched returns the files that the work changed, riskiest first.
func (r Result) Touched() []File {
	return slices.DeleteFunc(slices.Clone(r.Files), func(f File) bool { return f.Before })
}

// Errors returns the findings that fail the check.
func (r Result) Errors() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity != Error })
}

// Weakened returns the findings which mean that a check was weakened.
func (r Result) Weakened() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !slices.Contains(config.WeakeningKinds(), f.Kind) })
}

// ExplainsFewerTests reports whether a runner may count fewer tests for a good reason: they went with their code, were
// merged into others, or came or went by a merge.
func (r Result) ExplainsFewerTests() bool { return r.explainsFewerTests }

func (r Result) Text(now time.Time) string { return r.ColoredText(now, false) }

func (r Result) ColoredText(_ time.Time, painter color.Painter) string {
	var out strings.Builder
	section := func(title string, lines []string) {
		if len(lines) == 0 {
			return
		}
		out.WriteString(title + ":\n")
		for _, line := range lines[:min(len(lines), maxSectionLines)] {
			out.WriteString("  " + strings.ReplaceAll(line, "\n", "\n    ") + "\n")
		}
		if len(lines) > maxSectionLines {
			fmt.Fprintf(&out, "  and %d more; --json lists them all\n", len(lines)-maxSectionLines)
		}
		out.WriteString("\n")
	}
	var files, findings []string
	for _, f := range r.Files {
		files = append(files, f.line())
	}
	for _, f := range r.Findings {
		findings = append(findings, f.format(painter))
	}
	section("Files, riskiest first", files)
	section("Findings", findings)
	section("Reopen", r.Reopen)
	section("Checks to run, from the repository root", r.Checks)
	section("Wider checks, because the change is risky", r.WiderChecks)
	section("Could not be checked", r.Problems)
	return out.String() + r.summary() + "\n"
}

// Label tells apart the kinds of file that share the lowest level.
func (f File) Label() string {
	switch {
	case f.Risk == risk.Docs && risk.Generated(f.Path):
		return "generated"
	case f.Risk == risk.Docs && risk.IsTest(f.Path):
		return "test"
	}
	return f.Risk.String()
}

func (f File) line() string {
	line := fmt.Sprintf("%-11s  %-10s  %s", f.Label(), f.State, redact.Line(f.Path))
	if f.Surface != "" {
		line += " [" + f.Surface + "]"
	}
	if f.Before {
		line += " (already modified before the run)"
	}
	return line
}

func (r Result) summary() string {
	since, failed := "", len(r.Errors())
	if r.Since != "" {
		since = fmt.Sprintf(" since %.12s", r.Since)
	}
	notes := len(r.Findings) - failed
	counts := text.Count(len(r.Files), "file") + since + ", " + text.Count(failed, "error") + ", " + text.Count(notes, "note") + "."
	switch {
	case len(r.Problems) > 0:
		return "The check is incomplete. So far: " + counts
	case len(r.Files)+len(r.Findings) == 0:
		return "Nothing has changed" + since + "."
	}
	return counts
}
