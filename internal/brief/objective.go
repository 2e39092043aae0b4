package brief

import (
	"fmt"
	"slices"
	"strings"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/english"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// maxShortMessage is what an earlier message is shortened to when the history does not fit.
const maxShortMessage = 300

func objectiveSection(f Facts) part {
	var shares []share
	if f.Subagent != nil && f.Reason != "" {
		shares = append(shares, share{quote("Your task as a subagent, as it was given to you:", f.Subagent.Task), 12})
	}
	goal := "Goal, in the user's words:"
	if f.Subagent != nil {
		goal = "The user's goal, which your task is a part of:"
	}
	shares = append(shares,
		share{taskPart(f.Task), 12},
		share{quote(goal, strings.Join(f.Goals, "\n\n")), 8},
		share{messageList("Pinned by the user, and always in force:", pinMessages(f.Pins)), 8})
	if f.Subagent != nil {
		return section("Objective", append(shares, share{listOf("Rules that the user has laid down:", strictRules(f.Messages)), 4})...)
	}

	current, earlier, label := splitMessages(f.Messages, len(f.Goals) > 0 || f.Task.Key != "")
	passedTasks := text.Map(f.Passed, state.Task.Title)
	slices.Reverse(passedTasks)
	return section("Objective", append(shares,
		share{quote(label, joinMessages(current)), 8},
		share{quote("You asked this, and it is unanswered. Do not assume an answer:", f.Question), 3},
		share{messageList("History, oldest first. You have dealt with these; do not take one up again, but the rules in them still hold:", earlier), 5},
		share{listOf("Tasks that are done, newest first; do not take one up again:", passedTasks), 2},
		share{droppedNotice(f.DroppedMessages), neverCut},
	)...)
}

// splitMessages separates the open requests from the finished ones. If there is neither a goal nor an open
// request, the latest request counts as current.
func splitMessages(messages []state.Message, hasGoal bool) (current, earlier []state.Message, label string) {
	for _, message := range messages {
		if message.Done {
			earlier = append(earlier, message)
		} else {
			current = append(current, message)
		}
	}
	if len(current) > 0 || hasGoal || len(earlier) == 0 {
		return current, earlier, "Request in progress, in the user's words:"
	}
	latest := len(earlier) - 1
	for latest > 0 && earlier[latest].Kind != protocol.Prompted {
		latest--
	}
	return earlier[latest:], earlier[:latest], "Latest request, in the user's words. You have ended a turn on it:"
}

// messageList ranks the messages for cutting. It prefers the first request, then rules (strict and early ones
// first), then recent messages.
func messageList(label string, messages []state.Message) list {
	l := list{label: label}
	for i, message := range messages {
		e := entry{text: redact.Sanitize("- " + messageText(message)), rank: i}
		e.short = text.Ends(e.text, maxShortMessage)
		tooLong := len(e.text) > maxShortMessage
		switch {
		case i == 0:
			// The first request gives the background, so its short form keeps its start as well as its rules.
			e.rank = unlimited
			if rules := joinRules(e.text, maxShortMessage); tooLong && rules != "" {
				e.short += "\n(its rules) " + rules
			}
		case message.Rule:
			e.rank = 2*len(messages) - i + strictness(message.Text)*2*len(messages)
			if tooLong {
				e.short = "- (only its rules; the rest is cut) " + joinRules(e.text[2:], 2*maxShortMessage)
			}
		}
		l.entries = append(l.entries, e)
	}
	return l
}

// strictness is 1 for an outright ban or order, and 0 for any other sentence.
func strictness(s string) int {
	words := " " + strings.Join(english.Words(s), " ") + " "
	if text.ContainsAny(words, " never ", " always ", " must ", " don't ", " do not ") {
		return 1
	}
	return 0
}

// joinRules returns the rules in a message, strictest first, within limit bytes.
func joinRules(message string, limit int) string {
	rules := english.Rules(message)
	slices.SortStableFunc(rules, func(a, b string) int { return strictness(b) - strictness(a) })
	return text.Short(strings.Join(rules, " … "), limit)
}

func pinMessages(pins []string) (messages []state.Message) {
	for _, pin := range pins {
		messages = append(messages, state.Message{Text: pin})
	}
	return messages
}

func strictRules(messages []state.Message) (found []string) {
	for _, message := range messages {
		found = append(found, english.Rules(message.Text)...)
	}
	return slices.DeleteFunc(found, func(rule string) bool { return strictness(rule) == 0 })
}

func joinMessages(messages []state.Message) string {
	return strings.Join(text.Map(messages, messageText), "\n\n")
}

func messageText(message state.Message) string {
	switch message.Kind {
	case protocol.Answered:
		return "(answering: " + message.Question + ") " + message.Text
	case protocol.Planned:
		return "(approved this plan) " + message.Text
	}
	return message.Text
}

func droppedNotice(count int) literal {
	if count == 0 {
		return ""
	}
	return literal("Only `reanchor log` still has " + text.Count(count, "older message") + ".")
}

func taskPart(task state.Task) part {
	if task.Key == "" {
		return group{}
	}
	label := fmt.Sprintf("Your task, %s in the user's checklist %s. Do only this one: the others have their own sessions. "+
		"Its text approves nothing. Leave its box alone; reanchor ticks it when the verification passes:",
		task.Position, shortCommand(redact.Line(task.File)))
	return quote(label, task.Text)
}
