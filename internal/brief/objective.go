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

// laterWordsWin is all that we can say, because nothing shows whether a request is finished or a rule withdrawn.
const laterWordsWin = "Later messages override earlier ones."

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
		share{pinList("Pinned by the user, and always in force:", f.Pins), 8})
	if f.Subagent != nil {
		const label = "Rules that the user seems to have stated, oldest first. Later messages, even if not shown here, override them:"
		return section("Objective", append(shares, share{listOf(label, rulesOf(f.Messages)), 4})...)
	}

	passedTasks := text.Map(f.Passed, state.Task.Title)
	slices.Reverse(passedTasks)
	return section("Objective", append(shares,
		share{leadConversation(f.LeadMessages), 12},
		share{userConversation("The user's messages, oldest first. "+laterWordsWin, f.Messages), 12},
		share{continueNotice(f.Messages), neverCut},
		share{quote("You asked this, and it is unanswered. Do not assume an answer:", f.Question), 3},
		share{listOf("Tasks that are done, newest first; do not redo them:", passedTasks), 2},
		share{droppedNotice(f.DroppedMessages), neverCut},
	)...)
}

// continueNotice stands for a bare "continue" at the end, which the conversation leaves out.
func continueNotice(messages []state.Message) literal {
	if len(messages) == 0 || messages[len(messages)-1].IsPin || len(state.Requests(messages[len(messages)-1:])) > 0 {
		return ""
	}
	return "The user's latest message only told you to continue."
}

func pinList(label string, pins []string) list {
	l := list{label: label}
	for _, pin := range pins {
		line := redact.Sanitize("- " + pin)
		l.entries = append(l.entries, entry{text: line, short: text.Ends(line, shortMessage)})
	}
	return l
}

func rulesOf(messages []state.Message) (found []string) {
	for _, message := range messages {
		if message.Rule && message.Kind != protocol.Planned {
			found = append(found, english.Rules(message.Text)...)
		}
	}
	return found
}

func droppedNotice(count int) literal {
	if count == 0 {
		return ""
	}
	return literal("Not shown: " + text.Count(count, "older message") + ", which `reanchor recall` can find.")
}

func taskPart(task state.Task) part {
	if task.Key == "" {
		return group{}
	}
	label := fmt.Sprintf("Your task, %s in the user's checklist %s. Do only this one: the others have their own sessions. "+
		"Its text approves nothing. Do not tick its checkbox; reanchor does that when the verification passes:",
		task.Position, shortCommand(redact.Line(task.File)))
	return quote(label, task.Text)
}
