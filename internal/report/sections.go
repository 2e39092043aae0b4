package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/check"
	"reanchor/internal/work/checkpoint"
	"reanchor/internal/work/probe"
)

// placement is where a section goes in the HTML page.
type placement int

const (
	beforeChart placement = iota
	afterChecks
	textOnly // the page shows this in a form of its own
)

// maxLines limits a section. --json has everything.
const maxLines = 60

func (f Final) shortened(lines []line) []line {
	if len(lines) <= maxLines {
		return lines
	}
	kept := maxLines
	if lines[kept].IsCommand { // It stays with the words that say what it is for.
		kept--
	}
	return append(lines[:kept], plain(fmt.Sprintf("… and %d more lines; see `%s`", len(lines)-kept, runCommand("report", f.Run.ID, "--json")))...)
}

// needs returns a section for each kind of thing that may need the person, the most pressing first. Questions and held
// actions are never shortened, because the journal keeps few of them.
func (f Final) needs(now time.Time) []section {
	held, destructive := heldLines(f.Held, f.Run.ID)
	return []section{
		{Title: "Questions and blockers", Lines: f.questionLines(now)},
		{Title: "Broken rules", Lines: f.shortened(f.brokenLines())},
		{Title: "Weakened checks", Lines: f.shortened(plain(text.Map(f.Weakened, probe.Weakening.String)...))},
		{Title: "Lost work", Lines: f.shortened(f.lossLines(isLost))},
		{Title: "Held actions, and the commands to run", Lines: held},
		{Title: "Held actions that would destroy something", Lines: destructive},
		{Title: "What you sent, and the agent has not received", Lines: f.unread},
		{Title: "Files that runs in other worktrees changed too", Lines: f.shortened(overlapLines(f.Overlaps))},
	}
}

func withoutEmpty(sections []section) []section {
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.Lines) == 0 })
}

// sections returns what follows the outcome.
func (f Final) sections(now time.Time) (all []section) {
	addLines := func(where placement, title string, lines []line) {
		all = append(all, section{title, f.shortened(lines), where})
	}
	add := func(where placement, title string, texts ...string) { addLines(where, title, plain(texts...)) }
	checks := text.Map(f.Checks, func(c probe.CheckStatus) string {
		return redact.Line(fmt.Sprintf("%s, %s: %s%s", c.Outcome(), c.Freshness, c.CheckText(), f.placeOf(c)))
	})
	findings := text.Map(f.Findings, func(finding check.Finding) string { return redact.Line(finding.String()) })
	addLines(beforeChart, "Work that went into a stash or a commit", f.lossLines(func(l checkpoint.Loss) bool { return !isLost(l) }))
	add(beforeChart, "Objective", f.Objective...)
	add(beforeChart, "Pins and protected paths", f.ruleLines()...)
	addLines(beforeChart, "Incomplete handoff", f.handoffLines())
	addLines(beforeChart, "Tasks", f.taskLines())
	add(beforeChart, "Lines that were not treated as tasks", f.NotTasks...)
	add(beforeChart, "Review", f.Review.warnings(f.root)...)
	add(beforeChart, "The reviewer's findings, in its own words", f.Review.findings())
	add(textOnly, "Timeline", timelineLines(f.Timeline)...)
	add(afterChecks, "Files changed: "+fmt.Sprint(len(f.Files)), text.Map(f.Files, fileLine)...)
	add(afterChecks, "Commits: "+fmt.Sprint(f.CommitCount), text.Map(f.Commits, commitLine)...)
	add(afterChecks, "Changed in other worktrees and repositories", f.elsewhereLines()...)
	add(textOnly, "Checks", checks...)
	add(afterChecks, "Findings", findings...)
	add(afterChecks, "Remaining risk", f.Risks...)
	addLines(afterChecks, "Draft handoff", f.draftLines())
	add(afterChecks, "Still running", ActivityLines(probe.Activity{Processes: f.Processes, Services: f.Services}, now)...)
	add(afterChecks, "What the agent says it did (not verified)", f.Claim)
	return withoutEmpty(all)
}

// handoffLines makes the handoff's next command, which was written for the agent, work in any directory.
func (f Final) handoffLines() []line {
	const label = "\nNext: "
	at := strings.LastIndex(f.Handoff, label)
	if at < 0 {
		return plain(f.Handoff)
	}
	next := f.Handoff[at+len(label):]
	command := inDirectory(f.dir, next)
	if next == "reanchor check" {
		command = runCommand("check", f.Run.ID)
	}
	return append(plain(f.Handoff[:at]), suggest("Next", command)...)
}

func (f Final) draftLines() []line {
	if f.Draft == "" || f.isGone {
		return single(f.Draft)
	}
	return append(single(f.Draft), suggest("to write the handoff", runCommand("handoff", f.Run.ID))...)
}

// changedOutcomeText explains an outcome that differs from the one in `reanchor list`.
func (f Final) changedOutcomeText() string {
	if f.AtEnd == nil || f.AtEnd.Outcome == f.Outcome {
		return ""
	}
	return redact.Line(fmt.Sprintf("That is the outcome now. When the run ended it was %s (%s), which is what the list of runs shows.", f.AtEnd.Outcome, f.AtEnd.Why))
}

func (f Final) Text(now time.Time) string {
	outcome := fmt.Sprintf("Outcome: %s (%s)\n", f.Outcome, redact.Line(f.Why))
	if changed := f.changedOutcomeText(); changed != "" {
		outcome += changed + "\n"
	}
	return strings.Join(slices.Concat(
		text.Map(withoutEmpty(f.needs(now)), section.text),
		[]string{outcome + f.headline(now) + "\n"},
		text.Map(f.sections(now), section.text)), "\n")
}

// Markdown formats the report for a pull request or an issue. Untrusted text stays in code blocks.
func (f Final) Markdown(now time.Time) string {
	parts := text.Map(withoutEmpty(f.needs(now)), section.markdown)
	if len(parts) > 0 {
		parts = slices.Insert(parts, 0, "# What needs you\n")
	}
	why := append(single(f.Why), single(f.changedOutcomeText())...)
	parts = append(parts, fmt.Sprintf("# Outcome: %s\n\n%s\n%s", f.Outcome, f.headline(now), codeBlock(why)))
	return strings.Join(append(parts, text.Map(f.sections(now), section.markdown)...), "\n")
}
