package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// A Report is the result of an audit. Paths are relative to the root or to ~ where possible.
type Report struct {
	Limit     int         `json:"max_standing_tokens"`
	Method    string      `json:"method"`
	Agents    []Standing  `json:"agents"`
	Missing   []Reference `json:"missing"`
	Uncovered []Exposure  `json:"uncovered"`
	Problems  []string    `json:"problems"` // what could not be checked
}

// Standing is what one agent loads before any work.
type Standing struct {
	Agent         string `json:"agent"`
	Tokens        int    `json:"tokens"`
	Over          bool   `json:"over"`
	Items         []Item `json:"items"`
	Unmeasured    []Item `json:"unmeasured"`   // would have to be started or fetched
	Later         []Item `json:"not_standing"` // not loaded at the start
	HasIgnoreFile bool   `json:"has_ignore_file"`
}

// An Item is a file, or something that a file declares.
type Item struct {
	Kind   string `json:"kind"`
	Path   string `json:"path"`
	Name   string `json:"name,omitempty"`
	Tokens int    `json:"tokens,omitempty"`
	Note   string `json:"note,omitempty"`
}

// Over reports whether any agent loads more than the limit.
func (r Report) Over() bool {
	return slices.ContainsFunc(r.Agents, func(s Standing) bool { return s.Over })
}

// A Reference names a file that is not there.
type Reference struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Kind   string `json:"kind"`
	Target string `json:"target"`
}

// An Exposure is a sensitive path, and the agents that do not ignore it.
type Exposure struct {
	Path   string   `json:"path"`
	Kind   string   `json:"kind"`
	OpenTo []string `json:"open_to"`
}

func (r Report) Text(time.Time) string {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(redact.Line(fmt.Sprintf(format, args...)) + "\n") }
	section := func(title string, rows []string) {
		if len(rows) == 0 {
			return
		}
		line("%s:", title)
		for _, row := range rows[:min(len(rows), maxShown)] {
			line("  %s", row)
		}
		if len(rows) > maxShown {
			line("  and %d more; --json lists all", len(rows)-maxShown)
		}
		line("")
	}
	if len(r.Agents) == 0 {
		return "No agent's files were found here or in your home directory. Name an agent with --agent.\n"
	}
	for _, s := range r.Agents {
		line("%s: about %d tokens%s", s.Agent, s.Tokens, s.limitNote(r.Limit))
		for _, item := range s.Items {
			line("%8d  %s", item.Tokens, item)
		}
		for _, item := range s.Unmeasured {
			line("%8s  %s", "unknown", item)
		}
		for _, item := range s.Later {
			line("%8s  %s", "-", item)
		}
		line("")
	}
	section("References to files that do not exist", text.Map(r.Missing, func(m Reference) string {
		return strings.TrimSuffix(fmt.Sprint(m.File, ":", m.Line), ":0") + ": " + m.Kind + " " + m.Target
	}))
	section("Not covered by an ignore file (see `reanchor audit --fix`)", text.Map(r.Uncovered, func(e Exposure) string {
		return fmt.Sprintf("%-8s  %s (readable by %s)", e.Kind, e.Path, strings.Join(e.OpenTo, ", "))
	}))
	section("Warnings", r.Problems)
	line("Tokens are estimated as %s, without the agent's own prompt and tools.", r.Method)
	line("Not counted: items marked - are not loaded at startup, and items marked unknown would have to be started or fetched to be measured.")
	return out.String()
}

func (s Standing) limitNote(limit int) string {
	verdict := ""
	switch {
	case s.Over:
		verdict = fmt.Sprintf(", over the limit of %d (context.max_standing_tokens)", limit)
	case limit > 0:
		verdict = fmt.Sprintf(" of %d", limit)
	}
	if !s.HasIgnoreFile {
		verdict += "; it has no ignore file"
	}
	return verdict
}

func (i Item) String() string {
	words := fmt.Sprintf("%-12s  %s", i.Kind, i.Path)
	if i.Name != "" {
		words = fmt.Sprintf("%-12s  %s, in %s", i.Kind, i.Name, i.Path)
	}
	if i.Note != "" {
		words += " (" + i.Note + ")"
	}
	return words
}
