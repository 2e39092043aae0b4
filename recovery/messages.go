package recovery

import (
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/brief"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// unreadInputs returns the person's inputs that this hook may deliver. At the start of a session no turn may follow,
// and a delivery that cannot be recorded would be repeated at every hook.
func (c call) unreadInputs(current *state.Current) []state.Input {
	if c.Subagent != "" || c.Point == agent.SessionStart || current.Supervision.Reviewing || c.log.degraded {
		return nil
	}
	return current.Unread
}

func (r responder) sendWithMessages(answer agent.Answer) {
	current := r.log.current
	if r.CanInjectContext && r.Subagent == "" && len(current.PendingMessages)+len(r.unreadInputs(current)) > 0 {
		r.deliverMessages(answer)
	} else {
		r.send(answer)
	}
}

// deliverMessages adds as many of our own messages, and then of the person's inputs, as fit. The rest go with the next hook.
func (r responder) deliverMessages(answer agent.Answer) {
	current, unlock := r.log.lockAndReload(r.log.run.MessagesLock())
	defer unlock()
	body := &answer.Context
	if r.delivery == asSendBack {
		body = &answer.SendBack
	}
	add := func(message string) (fits bool) {
		fits = len(*body)+len(message) <= brief.Budget
		if fits {
			*body += message
		}
		return fits
	}

	var deliveries []protocol.Event
	var count, lastNumber int
	for _, message := range current.PendingMessages {
		if !add(text.Ends(agent.OwnPrefix+" "+redact.Plain(message.Text), brief.Budget-1) + "\n") {
			break
		}
		count, lastNumber = count+1, message.Number
	}
	if count > 0 {
		deliveries = append(deliveries, event.Delivered(count, lastNumber))
	}
	isTyped := r.reports(protocol.Prompted) && !event.ByMachine(r.reported(protocol.Prompted))
	for _, in := range r.unreadInputs(current) {
		if !add(brief.InputText(in, isTyped && !r.log.state().OvertookPrompt(in.ID))) {
			break
		}
		deliveries = append(deliveries, event.Received(in.ID))
		if in.IsMessage() { // Someone who watches the screen does not see what a hook adds.
			answer.Notice = strings.TrimSpace(answer.Notice + "\nreanchor: delivered your message " + quoteWords(in.Text))
		}
	}
	if r.send(answer) {
		r.record(deliveries...)
	}
}

// inputsDelayStop reports whether a turn must go on, because the person's input is unread.
func inputsDelayStop(c call) bool {
	unread := c.unreadInputs(c.log.current)
	if len(unread) == 0 || slices.ContainsFunc(unread, state.Input.StartsTurn) {
		return len(unread) > 0
	}
	return c.log.current.BlockedNote == "" && english.Asking(c.reported(protocol.TurnEnded).Text) == english.AsksNothing
}

// continueWithInputs sends the agent back with them. The gate judges the next stop.
func continueWithInputs(c call) (result outcome) {
	if !c.log.current.InTurn {
		result.events = beginTurn(c, c.log.state(), false).events // A turn of a /goal that called no tool.
	}
	// The person had not seen this question when they wrote, so it stays open.
	if question, ask := english.ClosingQuestion(c.reported(protocol.TurnEnded).Text); ask == english.Asks {
		result.events = append(result.events, event.Asked(question))
	}
	result.delivery = asSendBack
	return result
}
