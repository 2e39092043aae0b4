package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reanchor/internal/brief"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/color"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// Status is the view of `reanchor status`.
type Status struct {
	Summary
	HookSeen     bool          `json:"hooks_heard"`         // in the latest launch
	HooksOff     string        `json:"hooks_off,omitempty"` // the warning that the agent works without them
	LastReset    state.Reset   `json:"last_reset,omitzero"`
	Pressure     string        `json:"context_pressure"` // how full the context is: low, medium, high or unknown
	PendingBrief bool          `json:"brief_owed"`
	Goals        []string      `json:"goals,omitempty"`
	Request      string        `json:"request,omitempty"`
	Question     string        `json:"unanswered_question,omitempty"`
	Blocked      string        `json:"blocked,omitempty"`
	Questions    []Question    `json:"questions,omitempty"` // those two, any dialog, and the agent's notes
	Unread       []state.Input `json:"unread,omitempty"`    // what the person has sent, and the agent has not received
	Warnings     []string      `json:"warnings,omitempty"`
	brief.Approvals
	probe.Activity

	howToAnswer, unread []line
}

func StatusOf(run probe.Run) Status {
	run = withoutAnsweredDialog(run)
	s := run.State
	status := Status{
		Summary: summaryOf(run), HookSeen: s.HookSeen, HooksOff: s.Supervision.HooksOff, LastReset: s.LastReset,
		PendingBrief: s.Context(s.Session, "").PendingBrief != "", Goals: s.Goals(), Question: s.Objective.Question, Warnings: s.Warnings,
		Approvals: brief.ApprovalsOf(s, run.Config), Activity: ProcessesOf(run).Activity,
	}
	status.Tokens, status.Blocked = tokenUse(run), s.Blocker()
	status.Questions = questionsOf(s, status.Live())
	if len(status.Questions) > 0 {
		status.howToAnswer = answerLines(run, status.Live())
	}
	status.Unread, status.unread = s.Unread, unreadLines(run, status.Live())
	status.Pressure = run.Config.Context.Pressure(status.Tokens)
	if messages := state.Requests(s.Objective.Messages); len(messages) > 0 {
		status.Request = messages[len(messages)-1].Text
	}
	return status
}

func (s Status) Text(now time.Time) string { return s.ColoredText(now, false) }

// ColoredText prints one fact per line, and highlights the state and whatever needs the user.
func (s Status) ColoredText(now time.Time, painter color.Painter) string {
	var rows [][]string
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				rows, label = append(rows, []string{label, text.Short(value, 300)}), " "
			}
		}
	}
	needsPerson := map[string]bool{"warning": true}
	addWhole := func(label string, lines []line) {
		needsPerson[label] = true
		for _, l := range lines {
			rows, label = append(rows, []string{label, cmp.Or(l.String(), " ")}), " "
		}
	}
	add("run", runTitle(s.ID, s.Name))
	add("state", fmt.Sprintf("%s; began %s, last active %s", s.stateText(now), ago(now, s.Began), ago(now, s.Updated)))
	switch s.Ending.Reason {
	case protocol.Question: // It is shown whole below.
	case protocol.HooksOff:
		addWhole("cause", plain(s.Ending.Text))
	default:
		add("cause", s.Wait.Text, s.Ending.Text)
	}
	add("agent", s.Agent)
	add("session", s.Session)
	add("directory", s.Dir)
	if s.HooksOff != "" {
		addWhole("hooks", plain(s.HooksOff))
	} else if s.Agent != "" && !s.HookSeen {
		add("hooks", "none has run yet")
	}
	add("goal", s.Goals...)
	add("request", s.Request)
	for _, q := range s.Questions {
		_, label := q.words()
		addWhole(label, plain(q.Text))
	}
	addWhole(" ", s.howToAnswer)
	addWhole("unread", s.unread)
	add("resets", s.resetsText(now))
	add("restarts", blankIfZero(s.Restarts))
	add("rounds", blankIfZero(s.Rounds))
	if s.Agent != "" {
		add("context", "usage is "+s.Pressure)
	}
	add("tokens", s.tokensText())
	add("allowed", stepNames(s.Standing)...)
	add("approved", stepNames(s.Granted)...)
	add("revoked", stepNames(s.Revoked)...)
	add("forbidden", append(stepNames(s.Forbidden), s.ForbiddenByRepository...)...)
	add("protected", s.Protected...)
	for i, hold := range s.Waiting {
		if repeatsCommand(s.Waiting, i) {
			addWhole(" ", approveLines(hold, s.ID))
			continue
		}
		lines := single(cmp.Or(hold.Command, hold.String()))
		if hold.DestroysCount > 0 {
			lines = append(lines, single(destroyedFiles(hold))...)
		}
		addWhole("waiting", append(lines, approveLines(hold, s.ID)...))
	}
	add("running", ActivityLines(s.Activity, now)...)
	add("warning", slices.DeleteFunc(slices.Clone(s.Warnings), func(warning string) bool { return warning == s.HooksOff })...)
	return table(rows, painter, func(row, column int) color.Style {
		switch label := rows[row][0]; {
		case column == 1 && label == "state":
			return s.style()
		case column == 0 && label != " " && needsPerson[label]:
			return color.Pending
		}
		return color.None
	})
}

func (s Status) resetsText(now time.Time) string {
	if s.Resets == 0 {
		return "none"
	}
	delivery := "brief delivered"
	if s.PendingBrief {
		delivery = "brief not delivered yet"
	}
	return fmt.Sprintf("%d; the last was a %s %s, %s", s.Resets, s.LastReset.Reason, ago(now, s.LastReset.Time), delivery)
}

// Processes is the view of `reanchor ps`.
type Processes struct{ probe.Activity }

func ProcessesOf(run probe.Run) Processes {
	ctx, cancel := context.WithTimeout(context.Background(), probe.Timeout)
	defer cancel()
	return Processes{probe.ReadActivity(ctx, run.Run, run.State)}
}

func (p Processes) Text(now time.Time) string {
	out := "No process of this run is running.\n"
	if len(p.Processes) > 0 {
		rows := [][]string{{"PID", "AGE", "PORTS", "TERMINAL", "DIRECTORY", "COMMAND"}}
		for _, process := range p.Processes {
			ports := strings.Join(text.Map(process.Ports, strconv.Itoa), ",")
			age, command := text.Age(now.Sub(process.Started)), text.Short(process.Command, 200)
			rows = append(rows, []string{fmt.Sprint(process.PID), age, ports, process.Terminal, process.Dir, command})
		}
		out = table(rows, false, func(int, int) color.Style { return color.None })
	}
	if p.ProcessProblem != "" {
		out += "The list may be incomplete: " + redact.Line(p.ProcessProblem) + "\n"
	}
	for _, line := range ActivityLines(probe.Activity{Services: p.Services}, now) {
		out += "outside the process tree: " + line + "\n"
	}
	for _, subagent := range p.Subagents {
		out += redact.Line(fmt.Sprintf("subagent %s: %s", subagent.ID, text.Short(subagent.Task, 200))) + "\n"
	}
	return out
}

// ActivityLines describes each process and service on exactly one line.
func ActivityLines(activity probe.Activity, now time.Time) []string {
	return text.Map(brief.ActivityLines(activity, now), redact.Line)
}

// watchLines starts with what needs the user, because the end may be cut.
func (s Status) watchLines(now time.Time, painter color.Painter, width int) []string {
	title := redact.Line(strings.Join(strings.Fields(s.ID+" "+s.Name+" "+s.Agent), " "))
	runState := painter.Paint(s.style(), redact.Line(s.stateText(now)))
	lines := []string{painter.Paint(color.Strong, title) + "  " + runState + "  " + redact.Line(cmp.Or(s.Error, s.Dir))}
	add := func(style color.Style, label, value string) {
		value = strings.ReplaceAll(text.Short(redact.Line(value), 300), "\t", " ")
		lines = append(lines, "  "+painter.Paint(style, fmt.Sprintf("%-8s", label))+" "+value)
	}
	// A command that the screen would cut gives way to one that shows it.
	addCommand := func(suggested []line) {
		i := slices.IndexFunc(suggested, func(l line) bool { return l.IsCommand })
		if i < 0 {
			return
		}
		for _, command := range []string{suggested[i].Text, runCommand("status", s.ID)} {
			if shown := "    " + command; width == 0 || ansi.StringWidth(shown) <= width {
				lines = append(lines, shown)
				return
			}
		}
	}
	if s.HooksOff != "" {
		add(color.Bad, "hooks", s.HooksOff)
	}
	if len(s.Questions) > 0 {
		_, label := s.Questions[0].words()
		add(color.Pending, label, oneLine(s.Questions[0].Text))
		addCommand(s.howToAnswer)
	}
	for i, hold := range s.Waiting {
		if !repeatsCommand(s.Waiting, i) {
			add(color.Pending, "waiting", cmp.Or(hold.Command, hold.String()))
		}
		addCommand(approveLines(hold, s.ID))
	}
	if s.Agent != "" {
		add(color.None, "context", strings.TrimSuffix(s.Pressure+"; "+text.Count(s.Resets, "reset")+"; "+s.tokensText(), "; "))
	}
	for _, process := range ActivityLines(s.Activity, now) {
		add(color.None, "running", process)
	}
	return lines
}
