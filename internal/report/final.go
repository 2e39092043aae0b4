package report

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reanchor/internal/brief"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/check"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// The values of Final.Outcome.
const (
	Verified   = "verified"
	Unverified = "unverified"
	Incomplete = "incomplete"
)

const filesNow = "the files as they are now"

// Final is the report on a run. Apart from Claim and the review's findings, it comes from git and the journal.
type Final struct {
	Run       Summary  `json:"run"`
	Objective []string `json:"objective"`
	Outcome   string   `json:"outcome"`
	Why       string   `json:"why"`
	// AtEnd is the outcome that was recorded when the run ended. Outcome is that of the files as they are now.
	AtEnd     *RecordedOutcome `json:"at_end,omitempty"`
	Questions []Question       `json:"questions,omitempty"`
	Unread    []state.Input    `json:"unread,omitempty"` // what the person has sent, and the agent has not received
	Overlaps  []Overlap        `json:"overlaps,omitempty"`
	// Blocked is the agent's reason, if it gave up.
	Blocked  string            `json:"blocked,omitempty"`
	Pins     []string          `json:"pins,omitempty"`
	Rules    []probe.Rule      `json:"protected,omitempty"`
	Weakened []probe.Weakening `json:"weakened,omitempty"`
	// Denied counts the tool calls that were denied, if no other changed or ran anything.
	Denied  int    `json:"all_denied,omitempty"`
	Handoff string `json:"incomplete_handoff,omitempty"`
	Draft   string `json:"handoff_draft,omitempty"` // the path of the draft from the run's end, until a handoff is written

	Files       []check.File        `json:"files"`
	Commits     []git.Commit        `json:"commits"`
	CommitCount int                 `json:"commit_count"`
	Elsewhere   []Worktree          `json:"other_worktrees,omitempty"`
	Checks      []probe.CheckStatus `json:"checks"`
	Findings    []check.Finding     `json:"findings"`
	Risks       []string            `json:"remaining_risk"`

	Held      []state.HeldStep   `json:"held"`
	Processes []protocol.Process `json:"processes"`
	Services  []state.Service    `json:"services,omitempty"`
	Claim     string             `json:"claim"` // the agent's last message, unverified
	Tasks     []Task             `json:"tasks,omitempty"`
	NotTasks  []string           `json:"lines_not_taken_as_tasks,omitempty"`
	Review    *Review            `json:"review,omitempty"`
	History
	probe.SavedWork

	onlyRead            bool   // with Denied, some calls that only read did run
	root                string // of the worktree that the agent works in
	noBaseline          bool   // the run never saw the repository, so older changes may look like its own
	dir                 string // that the agent works in
	isGone              bool   // the run's directory no longer exists
	isAttended          bool
	canResume           bool
	hasOpenDialog       bool // the latest dialog still waits for an answer
	branch              string
	changes             []protocol.Changes
	howToAnswer, unread []line
}

type RecordedOutcome struct {
	Outcome string `json:"outcome"`
	Why     string `json:"why"`
}

// FinalOf builds the report without its History and its Overlaps.
func FinalOf(run probe.Run) Final {
	run = withoutAnsweredDialog(run)
	s := run.State
	shared := git.WithCache(context.Background())
	facts := brief.GatherFor(shared, run, "", func(context.Context) {})
	ctx, cancel := context.WithTimeout(shared, probe.Timeout)
	defer cancel()
	tree := probe.Worktree(ctx, run.Dir)
	digest := tree.Digest
	found := run.Findings(shared)
	result := found.Result

	f := Final{
		Run: summaryOf(run), Objective: objectiveOf(s),
		Files: nonNil(result.Touched()), Commits: []git.Commit{}, Checks: nonNil(facts.Checks), Findings: nonNil(result.Findings),
		Risks: nonNil(remainingRisks(found, facts)), Held: nonNil(facts.Waiting), Processes: nonNil(facts.Processes), Services: facts.Services,
		Claim: s.LastMessage, Draft: handoff.SavedDraftPath(run.Run), noBaseline: len(s.Repositories) == 0,
	}
	f.SavedWork, f.dir, f.root = facts.SavedWork, run.Dir, store.Worktree(run.Dir)
	f.Files, f.Risks = withFates(f.Files, f.Losses, f.root), append(f.Risks, unsavedRisks(run, f.SavedWork)...)
	if len(facts.Repositories) > 0 && facts.Repositories[0].Root == f.root {
		f.Commits, f.CommitCount = nonNil(facts.Repositories[0].Commits), facts.Repositories[0].CommitCount
	}
	f.Blocked, f.Pins, f.Rules, f.Weakened = s.Blocker(), s.Pins, found.Rules, found.Weakened
	f.Elsewhere = worktreesOf(run, found.Elsewhere, facts.Repositories)
	f.branch, f.changes = tree.Branch, changesOf(s, append([]Worktree{{Root: f.root, Files: f.Files, CommitCount: f.CommitCount}}, f.Elsewhere...))
	f.isGone, f.isAttended, f.canResume = !fsutil.Exists(run.Dir), run.IsAttended() && !s.PursuingGoal, resumeObstacle(run) == ""
	f.Questions, f.hasOpenDialog = questionsOf(s, f.Run.Live()), !s.Dialog.Time.IsZero()
	f.Unread, f.unread = s.Unread, unreadLines(run, f.Run.Live())
	if len(f.Questions) > 0 {
		f.howToAnswer = answerLines(run, f.Run.Live())
	}
	if s.Judged != nil {
		f.AtEnd = &RecordedOutcome{s.Judged.Outcome, s.Judged.Why}
	}
	f.Denied, f.onlyRead = deniedCalls(run)
	if f.noBaseline && len(f.Files) > 0 {
		f.Risks = append(f.Risks, "no hook ran, so these files may have changed before the run")
	}
	if s.Turn.HandoffDigest == digest {
		f.Handoff = s.Turn.Handoff
	}
	f.Tasks, f.Review = tasksOf(s.Phases, f.Run.ID), reviewOf(s.Phases, digest)
	f.NotTasks = SkippedTaskLines(run.Config.Tasks)
	f.Outcome, f.Why = f.withWhatComesFirst(f.withOpenQuestion(f.outcome(s, result, digest)))
	return f
}

// nonNil makes an empty list show as [] in JSON.
func nonNil[T any](items []T) []T { return append([]T{}, items...) }

func objectiveOf(s *state.State) []string {
	words := nonNil(s.Goals())
	if len(words) == 0 && s.LastGoal != "" {
		words = append(words, s.LastGoal)
	}
	if messages := state.Requests(s.Objective.Messages); len(messages) > 0 {
		words = append(words, messages[0].Text, messages[len(messages)-1].Text)
	}
	return slices.Compact(words)
}

func (f Final) outcome(s *state.State, result check.Result, digest string) (outcome, why string) {
	failing := slices.IndexFunc(f.Checks, func(c probe.CheckStatus) bool { return !c.Passed() && c.Freshness != probe.Stale })
	unchecked := slices.IndexFunc(f.Elsewhere, func(w Worktree) bool { return w.needsCheck })
	onlyElsewhere := s.Repository(f.root).Root == "" || state.SameCode(digest, s.Repository(f.root).Digest)
	switch {
	case abortCause(f.Run.Ending) != "":
		return Incomplete, abortCause(f.Run.Ending)
	case f.Denied > 0:
		return Incomplete, f.deniedText()
	case f.unfinishedPhase() != "":
		return Incomplete, f.unfinishedPhase()
	case len(result.Errors()) > 0:
		return Incomplete, "`" + runCommand("check", f.Run.ID) + "` finds " + text.Count(len(result.Errors()), "error")
	case failing >= 0:
		return Incomplete, fmt.Sprintf("`%s` fails", text.Short(f.Checks[failing].CheckText(), 80)) + f.placeOf(f.Checks[failing]) + readSuffix(f.Checks[failing].Result)
	case f.Handoff != "":
		return Incomplete, "the agent stopped without finishing its final checks"
	case unfinishedText(s, f.Run) != "":
		return Incomplete, unfinishedText(s, f.Run)
	case f.isGone:
		return Unverified, "the run's directory no longer exists"
	case len(result.Problems) > 0:
		return Unverified, "the changes could not all be checked"
	case slices.ContainsFunc(f.Rules, func(rule probe.Rule) bool { return len(rule.Unsure) > 0 }):
		return Unverified, "a protected file changed while a process of the run was running"
	case unchecked >= 0:
		return Unverified, "no check has passed on the files in " + f.Elsewhere[unchecked].Root
	case onlyElsewhere && slices.ContainsFunc(f.Elsewhere, func(w Worktree) bool { return w.Checked }):
		return Verified, "a check passed in each worktree whose code changed"
	case digest != "" && s.Checked(digest, func(a, b string) bool { return a == b }):
		return Verified, "a check passed on " + filesNow + f.passSuffix(digest)
	case s.Checked(digest, state.SameCode):
		return Unverified, "documents changed after the last passing check"
	case digest == "" && len(f.Checks) > 0:
		return Unverified, "without a readable repository, nothing shows that the checks are current"
	}
	return Unverified, "no check has passed on " + filesNow
}

// abortCause says why reanchor ended an unfinished run, or returns "".
func abortCause(ending state.Cause) string {
	if abortText(ending.Reason) == "" {
		return ""
	}
	return endingText(ending)
}

// unfinishedText says how the journal shows that the agent did not finish, or returns "".
func unfinishedText(s *state.State, run Summary) string {
	stopped := !run.Live()
	switch {
	case stopped && s.InTurn && s.Working:
		return "the agent did not finish its last turn"
	case stopped && s.Objective.Goal != "":
		return "the /goal was not met"
	case s.GoalOutcome == protocol.Impossible:
		return "the agent judged the /goal impossible"
	case run.Exit != nil && *run.Exit != 0 && (s.Headless || s.Agent == ""):
		return fmt.Sprintf("the run exited with status %d", *run.Exit)
	}
	return ""
}

// passSuffix marks a pass on the tree that no exit status confirms.
func (f Final) passSuffix(digest string) string {
	if slices.ContainsFunc(f.Checks, func(c probe.CheckStatus) bool { return c.Digest == digest && c.Exit != nil }) {
		return ""
	}
	return readSuffix(event.ResultPassed)
}

func remainingRisks(found probe.Findings, facts brief.Facts) (all []string) {
	result, byLevel := found.Result, map[risk.Level]int{}
	files := result.Touched()
	for _, work := range found.Elsewhere {
		files = append(files, work.Result.Touched()...)
	}
	for _, file := range files {
		byLevel[file.Risk]++
	}
	for level := risk.Money; level <= risk.Data; level++ {
		if byLevel[level] > 0 {
			all = append(all, fmt.Sprintf("%s in the risk category %s", text.Count(byLevel[level], "changed file"), level))
		}
	}
	for _, wider := range result.WiderChecks {
		passed := slices.ContainsFunc(facts.Checks, func(c probe.CheckStatus) bool {
			return c.Passed() && c.Freshness == probe.Current && strings.Contains(c.Text, wider)
		})
		if !passed {
			all = append(all, "the wider check has not passed: "+wider)
		}
	}
	for _, command := range facts.CutOff {
		if !command.Stopped || len(command.Steps) > 0 || command.Rerun != "" { // A server that was stopped is no risk.
			all = append(all, "interrupted, outcome unknown: "+command.Text)
		}
	}
	for _, other := range facts.Repositories[min(len(facts.Repositories), 1):] {
		if !slices.ContainsFunc(found.Elsewhere, func(w probe.Work) bool { return w.Root == other.Root }) {
			all = append(all, "another repository changed, and was not checked: "+other.Root)
		}
	}
	return slices.Concat(all, result.Problems, facts.Problems)
}

func fileLine(file check.File) string {
	return redact.Line(fmt.Sprintf("%s %s (%s)", file.State, file.Path, file.Label()))
}

func commitLine(c git.Commit) string { return text.Head(c.Hash, 12) + " " + c.Subject }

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
		counts += ", " + formatTokens(run.Tokens.Spent) + " tokens used"
	}
	line := fmt.Sprintf("Run %s: %s, after %s.", run.ID, run.stateText(now), counts)
	if resume := f.resumeCommand(); resume != "" {
		line += " `" + resume + "` continues it."
	}
	return line
}

// resumeCommand is empty unless reanchor cut the run short, and it can be resumed.
func (f Final) resumeCommand() string {
	if abortText(f.Run.Ending.Reason) == "" || !f.canResume {
		return ""
	}
	return runCommand("resume", f.Run.ID)
}

// ExitSummary returns the few lines to print when a run ends, or none if nothing happened.
func (f Final) ExitSummary(now time.Time) (lines []string) {
	files, commits := len(f.Files), f.CommitCount
	for _, other := range f.Elsewhere {
		files, commits = files+len(other.Files), commits+other.CommitCount
	}
	changed := files > 0 && !f.noBaseline || commits > 0
	question, report := f.questionSummary(), runCommand("report", f.Run.ID)
	needsAttention := len(f.whatComesFirst()) > 0 || f.Denied > 0 || len(question) > 0
	if resume := f.resumeCommand(); resume != "" {
		lines = append(lines, fmt.Sprintf("%s: %s. `%s` continues it; see `%s`",
			f.Outcome, strings.TrimSuffix(f.Why, "."), resume, report))
	} else if changed || needsAttention || abortCause(f.Run.Ending) != "" || f.Outcome == Incomplete && len(f.Checks) > 0 {
		lines = append(lines, fmt.Sprintf("%s: %s; %s changed, %s. See `%s`",
			f.Outcome, f.Why, text.Count(files, "file"), text.Count(commits, "commit"), report))
	}
	if needsAttention {
		lines = slices.Concat(lines, question, f.lossSummaries())
	} else {
		lines = append(f.lossSummaries(), lines...)
	}
	if f.Review.findings() != "" {
		lines = append(lines, "the reviewer's findings are in `"+report+"`")
	}
	listed := func(label string, items []string, more string) {
		const most = 3
		if len(items) > most {
			items = append(items[:most], fmt.Sprintf("%d more in `%s`", len(items)-most, runCommand(more, f.Run.ID)))
		}
		if len(items) > 0 {
			lines = append(lines, redact.Line(label+strings.Join(items, "; ")))
		}
	}
	listed("", slices.Clone(f.NotTasks), "report")
	listed("held, and not carried out: ", text.Map(f.Held, state.HeldStep.String), "report")
	listed("still running: ", ActivityLines(probe.Activity{Processes: f.Processes, Services: f.Services}, now), "ps")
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
		{formatTokens(f.Run.Tokens.Spent), "tokens used"},
		counted(len(f.Files), "changed file"),
		counted(f.CommitCount, "commit"),
	}, func(f figure) bool { return f.Value == "0" || f.Value == "0s" })
}
