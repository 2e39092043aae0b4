package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/brief"
	"reanchor/internal/config"
	"reanchor/internal/host"
	"reanchor/internal/host/notify"
	"reanchor/internal/host/policy"
	"reanchor/internal/report"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// notify calls the person's notifiers in the background.
func (l *launch) notify(notice notify.Event) {
	targets := l.policy.Notify
	if len(targets) == 0 {
		return
	}
	notice.Time, notice.Dir = l.Clock().Wall, l.plan.Dir
	if run, err := l.load(); err == nil {
		notice.Run, notice.Name, notice.Dir = run.Run.ID(), run.State.Name, cmp.Or(run.Dir, notice.Dir)
		notice.Commands = commandsFor(notice)
	}
	l.background.Go(func() {
		if err := notify.Send(context.Background(), targets, notice); err != nil {
			l.log.Record(event.Warned(err.Error()))
		}
	})
}

// warnAtOnce is for a warning that cannot wait for the exit. While the agent has the screen, the terminal shows it.
func (l *launch) warnAtOnce(notice notify.Event) {
	if l.policy.Headless || !l.hasAgent() {
		host.Warn(notice.Text)
	} else if !slices.Contains(l.policy.Notify, "terminal") {
		_ = notify.Send(context.Background(), []string{"terminal"}, notice) // `status` and the exit show it too.
	}
}

// commandsFor returns the commands with which the person can respond to a notice.
func commandsFor(notice notify.Event) (commands []string) {
	if notice.Question != "" || notice.Blocked != "" {
		commands = append(commands, report.SayCommand(notice.Run))
		if notice.Exit != nil {
			commands = append(commands, report.ResumeWithAnswerCommand(notice.Run))
		}
	}
	for _, step := range notice.Held {
		commands = append(commands, redact.Line(report.ApproveCommand(step, notice.Run)))
	}
	if notice.IsOnScreen {
		commands = append(commands, "reanchor attach "+notice.Run)
	}
	return commands
}

// finalNotice describes the end of a launch. s is empty if the run cannot be read.
func finalNotice(s *state.State, settings config.Config, end policy.Decision) notify.Event {
	notice := notify.Event{Kind: notify.Finished, Text: "the run has finished"}
	question, putAside := s.Objective.Question, s.Phases.PutAsideQuestions()
	needsAnswer := question != "" && !s.Objective.IsOffer && !s.Objective.WentOn
	switch {
	case end.Reason == protocol.HooksOff:
		notice = notify.Event{Kind: notify.HooksOff, Text: end.Cause}
	case s.Blocker() != "":
		notice = policy.BlockedNotice(s.Blocker())
	case end.Reason == protocol.Question:
		notice = policy.QuestionNotice(strings.TrimSpace(putAside + "\n\n" + cmp.Or(question, end.Cause)))
	case putAside != "":
		notice = policy.QuestionNotice(putAside)
	case end.Status != 0:
		notice = notify.Event{Kind: notify.GaveUp, Text: cmp.Or(end.Cause, fmt.Sprintf("the run ended with status %d", end.Status))}
	case needsAnswer:
		notice = policy.QuestionNotice(question)
	}
	if open := cmp.Or(putAside, question); open != "" && notice.Question == "" {
		notice.Text, notice.Question = notice.Text+"; "+policy.QuestionNotice(open).Text, open
	}
	if waiting := brief.ApprovalsOf(s, settings).Waiting; len(waiting) > 0 {
		for _, hold := range waiting {
			notice.Held = append(notice.Held, hold.Step)
		}
		notice.Text += "\nHeld, and not carried out: " + strings.Join(text.Map(waiting, state.HeldStep.String), "; ")
	}
	if len(s.Unread) > 0 {
		notice.Text += "\nA message or approval of yours did not reach the agent. It will be delivered when the run is resumed."
	}
	notice.Exit = &end.Status
	return notice
}
