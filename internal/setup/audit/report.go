package audit

import (
	"fmt"
	"strings"
	"time"

	"reanchor/internal/text/redact"
)

// maxShown is how many findings of one sort are printed.
const maxShown = 30

// Text is the report for a terminal.
func (r Report) Text(time.Time) string {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(redact.Line(fmt.Sprintf(format, args...)) + "\n") }
	section := func(title string, n int, each func(i int)) {
		if n == 0 {
			return
		}
		line("%s:", title)
		for i := range min(n, maxShown) {
			each(i)
		}
		if n > maxShown {
			line("  and %d more; --json lists all", n-maxShown)
		}
		line("")
	}
	if len(r.Agents) == 0 {
		return "No agent's files were found, here or in your home. Name an agent with --agent.\n"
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
	section("References to files that do not exist", len(r.Missing), func(i int) {
		m := r.Missing[i]
		line("  %s: %s %s", strings.TrimSuffix(fmt.Sprint(m.File, ":", m.Line), ":0"), m.Kind, m.Target)
	})
	section("Not covered by an ignore file (see `reanchor audit --fix`)", len(r.Uncovered), func(i int) {
		e := r.Uncovered[i]
		line("  %-8s  %s (open to %s)", e.Kind, e.Path, strings.Join(e.OpenTo, ", "))
	})
	section("Warnings", len(r.Problems), func(i int) { line("  %s", r.Problems[i]) })
	line("Tokens are estimated as %s, without the agent's own prompt and tools.", r.Method)
	line("Not counted: - is not loaded at the start; unknown would have to be started or fetched.")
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
