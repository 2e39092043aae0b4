package report

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
)

// section is a titled part of a final report. Its lines are outside text.
type section struct {
	Title     string
	Lines     []string
	placement placement
}

// placement is where a chapter goes in the page.
type placement int

const (
	beforeChart placement = iota // what the person must see first
	afterChecks                  // after the checks
	textOnly                     // nowhere: the page has its own form of it
)

// maxLines bounds a chapter; --json has everything.
const maxLines = 60

func (f Final) sections(now time.Time) []section {
	var all []section
	add := func(where placement, title string, lines ...string) {
		joined := strings.TrimSpace(redact.Plain(strings.Join(lines, "\n")))
		lines = strings.Split(joined, "\n")
		if len(lines) > maxLines {
			lines = append(lines[:maxLines], fmt.Sprintf("… and %d more lines; --json has them", len(lines)-maxLines))
		}
		if joined != "" {
			all = append(all, section{title, lines, where})
		}
	}
	var files, commits, checks, findings, held []string
	for _, file := range f.Files {
		files = append(files, redact.Line(fmt.Sprintf("%s %s (%s)", file.State, file.Path, file.Risk)))
	}
	for _, commit := range f.Commits {
		commits = append(commits, text.Head(commit.Hash, 12)+" "+commit.Subject)
	}
	for _, c := range f.Checks {
		checks = append(checks, redact.Line(fmt.Sprintf("exit %d, %s: %s", *c.Exit, c.Freshness, c.Text)))
	}
	for _, finding := range f.Findings {
		findings = append(findings, redact.Line(finding.String()))
	}
	for _, hold := range f.Held {
		held = append(held, redact.Line(hold.String()), "  "+redact.Line("cd "+shell.Join([]string{hold.Dir})+" && "+hold.Command))
	}
	add(beforeChart, "Objective", f.Objective...)
	add(beforeChart, "Incomplete handoff", f.Handoff)
	add(beforeChart, "Tasks", f.taskLines()...)
	add(beforeChart, "Review", f.Review.warnings()...)
	add(beforeChart, "The reviewer's findings, in its own words", f.Review.findings())
	add(textOnly, "Timeline", timelineLines(f.Timeline)...)
	add(afterChecks, "Files changed: "+fmt.Sprint(len(f.Files)), files...)
	add(afterChecks, "Commits: "+fmt.Sprint(f.CommitCount), commits...)
	add(textOnly, "Checks", checks...)
	add(afterChecks, "Findings", findings...)
	add(afterChecks, "Remaining risk", f.Risks...)
	add(beforeChart, "Held actions, and the commands to run", held...)
	add(beforeChart, "Dialogs that nobody answered", f.dialogLines(now)...)
	add(afterChecks, "Draft of a handoff, which `reanchor handoff` writes", redact.Line(f.Draft))
	add(afterChecks, "Still running", ActivityLines(probe.Activity{Processes: f.Processes, Services: f.Services}, now)...)
	add(afterChecks, "The agent's claim, which nothing vouches for", f.Claim)
	return all
}

func (f Final) headline(now time.Time) string {
	run := f.Run
	counts := text.Count(run.Resets, "reset")
	if run.Restarts > 0 {
		counts += ", " + text.Count(run.Restarts, "restart")
	}
	if run.Rounds > 0 {
		counts += ", " + text.Count(run.Rounds, "round")
	}
	if run.Tokens.Spent > 0 {
		counts += ", " + formatTokens(run.Tokens.Spent) + " tokens spent"
	}
	line := fmt.Sprintf("Run %s is %s, after %s.", run.ID, run.stateText(now), counts)
	if resume := f.resumeCommand(); resume != "" {
		line += " `" + resume + "` goes on."
	}
	return line
}

// resumeCommand goes on with a run that reanchor cut short. It is empty for any other.
func (f Final) resumeCommand() string {
	if abortText(f.Run.Ending.Reason) == "" {
		return ""
	}
	return "reanchor resume " + f.Run.ID
}

// Text is the report for a terminal.
func (f Final) Text(now time.Time) string {
	out := fmt.Sprintf("Outcome: %s (%s)\n%s\n", f.Outcome, redact.Line(f.Why), f.headline(now))
	for _, c := range f.sections(now) {
		out += "\n" + c.Title + "\n  " + strings.Join(c.Lines, "\n  ") + "\n"
	}
	return out
}

// Markdown is the report for a pull request or an issue. Outside text stays in code blocks.
func (f Final) Markdown(now time.Time) string {
	block := func(lines ...string) string { return "\n    " + strings.Join(lines, "\n    ") + "\n" }
	out := fmt.Sprintf("# Outcome: %s\n\n%s\n%s", f.Outcome, f.headline(now), block(redact.Line(f.Why)))
	for _, c := range f.sections(now) {
		out += "\n## " + c.Title + "\n" + block(c.Lines...)
	}
	return out
}

// ExitSummary is the report in a few lines, and none when nothing happened.
func (f Final) ExitSummary(now time.Time) []string {
	var lines []string
	if resume := f.resumeCommand(); resume != "" {
		lines = append(lines, fmt.Sprintf("%s: %s. `%s` goes on; see `reanchor report %s`", f.Outcome, strings.TrimSuffix(f.Why, "."), resume, f.Run.ID))
	} else if len(f.Files) > 0 && !f.noBaseline || f.CommitCount > 0 || f.Outcome == Incomplete && len(f.Checks) > 0 {
		lines = append(lines, fmt.Sprintf("%s: %s; %s changed, %s. See `reanchor report %s`",
			f.Outcome, f.Why, text.Count(len(f.Files), "file"), text.Count(f.CommitCount, "commit"), f.Run.ID))
	}
	if f.Review.findings() != "" {
		lines = append(lines, "the reviewer's findings are in `reanchor report "+f.Run.ID+"`")
	}
	var held []string
	for _, hold := range f.Held {
		held = append(held, hold.String())
	}
	listed := func(label string, items []string, more string) {
		const most = 3
		if len(items) > most {
			items = append(items[:most], fmt.Sprintf("%d more in `reanchor %s %s`", len(items)-most, more, f.Run.ID))
		}
		if len(items) > 0 {
			lines = append(lines, redact.Line(label+strings.Join(items, "; ")))
		}
	}
	listed("held, and not carried out: ", held, "report")
	listed("still running: ", ActivityLines(probe.Activity{Processes: f.Processes, Services: f.Services}, now), "ps")
	return lines
}

func (f Final) taskLines() (lines []string) {
	for _, task := range f.Tasks {
		verdict := "open"
		if task.Passed {
			verdict = "passed"
		}
		lines = append(lines, redact.Line(verdict+", "+task.Place+": "+task.Title()))
	}
	return lines
}

func (f Final) figures(lasted time.Duration) []figure {
	counted := func(n int, thing string) figure {
		value, name, _ := strings.Cut(text.Count(n, thing), " ")
		return figure{value, name}
	}
	return slices.DeleteFunc([]figure{
		{text.Age(lasted), "in all"},
		{text.Age(time.Duration(f.Waited) * time.Second), "waiting"},
		counted(f.Run.Resets, "reset"),
		counted(f.Run.Restarts, "restart"),
		counted(f.Run.Rounds, "round"),
		{formatTokens(f.Run.Tokens.Spent), "tokens spent"},
		counted(len(f.Files), "changed file"),
		counted(f.CommitCount, "commit"),
	}, func(f figure) bool { return f.Value == "0" || f.Value == "0s" })
}
