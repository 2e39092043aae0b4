package steer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/brief"
	"reanchor/internal/config"
	"reanchor/internal/guard/approval"
	"reanchor/internal/guard/classify"
	"reanchor/internal/guard/grant"
	"reanchor/internal/guard/protect"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// maxUnread keeps the state that each hook reads small.
const maxUnread = 64

// Input is a message or an approval that is ready to be recorded.
type Input struct {
	ID     string
	Events []protocol.Event
	// Notices tell the person of effects that they may not expect.
	Notices []string
}

func newInput(s *state.State) (Input, error) {
	if len(s.Unread) >= maxUnread {
		return Input{}, fmt.Errorf("%d messages and approvals are already queued for the agent, which is the limit", maxUnread)
	}
	return Input{ID: strings.ToLower(rand.Text()[:12])}, nil
}

// CheckMessage refuses a message that is empty or too long.
func CheckMessage(message string) error {
	switch size := len(redact.Sanitize(strings.TrimSpace(message))); {
	case strings.TrimSpace(redact.Plain(message)) == "":
		return errors.New("the message is empty")
	case size > brief.MaxInput:
		return fmt.Errorf("the message has %d bytes, and the limit is %d; put it in a file, and send the file's path", size, brief.MaxInput)
	}
	return nil
}

// Message prepares the person's words, with the approvals that they give. A pin also protects the paths that it forbids changing.
func Message(run probe.Run, typed string, isPin bool) (Input, error) {
	s := run.State
	in, err := newInput(s)
	if err := cmp.Or(CheckMessage(typed), err); err != nil {
		return Input{}, err
	}
	plain := strings.TrimSpace(redact.Plain(typed))
	message := redact.Text(plain)
	if message != plain {
		in.Notices = append(in.Notices, "the message seems to contain a secret; secrets are never stored, so the agent gets it masked")
	}
	in.Events = event.List(event.SentMessage(in.ID, message, repliesTo(s)))
	if isPin {
		in.Events = event.List(event.SentPin(in.ID, message))
		for _, rule := range protect.PlaceOf(context.Background(), s.Dir).OfLaunch(nil, []string{message}) {
			in.Events = append(in.Events, event.Protected(rule, ""))
			in.Notices = append(in.Notices, "the pin protects "+redact.Line(config.PatternName(rule.Pattern)))
		}
	}
	place := func() classify.Place {
		return classify.Place{Dir: run.Dir, Worktree: s.Worktree, RunDir: s.Dir, Rules: run.Config.Rules}
	}
	for _, approved := range grant.FromMessage(message, run.Dir, s.Ledger.Held, place) {
		in.Events = append(in.Events, event.WithInput(in.ID, approved))
	}
	return in, nil
}

// repliesTo prefers the agent's whole last message, unless its question is older, was asked in a dialog, or belongs to
// a task that was put aside.
func repliesTo(s *state.State) string {
	o := s.Objective
	if putAside := s.Phases.PutAsideQuestions(); putAside != "" && s.Exit != nil {
		return strings.TrimSpace(putAside + "\n\n" + o.Question)
	}
	firstLine, _, _ := strings.Cut(o.Question, "\n")
	if strings.Contains(o.AgentSaid, firstLine) {
		return o.AgentSaid
	}
	return o.Question
}

// onlyAsksFor reports whether a question is about an action and nothing else, so that its approval is the answer.
func onlyAsksFor(question string, action protocol.Action) bool {
	isAboutIt := func(sentence string) bool {
		return text.ContainsAny(strings.ToLower(sentence), string(action), "approv", "go ahead", "proceed")
	}
	asksOther := func(sentence string) bool { return strings.Contains(sentence, "?") && !isAboutIt(sentence) }
	return isAboutIt(question) && !slices.ContainsFunc(english.Sentences(question), asksOther)
}

// Approval prepares the person's approval of a step.
func Approval(run probe.Run, step protocol.Step) (Input, error) {
	s := run.State
	if slices.ContainsFunc(run.Config.Forbid.Steps(), func(ban protocol.Step) bool { return approval.Covers(ban, step) }) {
		return Input{}, fmt.Errorf("%s is forbidden in run %s; to allow it, start the agent without that --forbid", step, run.Run.ID())
	}
	// A step that is being held keeps the repository that it was held in.
	if i := slices.IndexFunc(s.Ledger.Held, func(h state.HeldStep) bool { return h.String() == step.String() }); i >= 0 {
		step.Repo = s.Ledger.Held[i].Repo
	} else {
		step = grant.InRepository(step, s.Worktree)
	}
	var answered string
	if onlyAsksFor(s.Objective.Question, step.Action) {
		answered = s.Objective.Question
	}
	in, err := newInput(s)
	in.Events = event.List(event.SentApproval(in.ID, step, answered), event.WithInput(in.ID, event.Approved(protocol.Terminal, "", step)))
	return in, err
}
