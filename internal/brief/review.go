package brief

import (
	"strings"

	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/protocol"
)

// renderReview is a reviewer's whole brief. It names what goes in, so nothing else of the author's can.
func (f Facts) renderReview(budget int) string {
	head := Heading + protocol.ReviewProtocol()
	var requests []string
	for _, message := range f.Messages {
		requests = append(requests, messageText(message))
	}
	diffs := []share{{quoted("The repository could not be inspected:", strings.Join(f.Problems, "\n")), 1}}
	if len(f.UnderReview) == 0 {
		diffs = append(diffs, share{literal("There is no diff to show. Look at the files themselves."), neverCut})
	}
	for _, r := range f.UnderReview {
		diffs = append(diffs, share{repositoryPart(r, "All that changed since the run began, committed or not:", true), 8})
	}
	body := group{shares: []share{
		{section("Objective",
			share{quoted("The author's goal, in the user's words:", strings.Join(f.Goals, "\n\n")), 8},
			share{messageList("Pinned by the user:", pinMessages(f.Pins)), 4},
			share{quoted("What the user asked of the author, oldest first:", strings.Join(requests, "\n\n")), 8},
			share{quoted("The author's tasks:", strings.Join(mapToStrings(f.Passed, func(t state.Task) string { return "- " + t.Text }), "\n")), 8}), 3},
		{section("Repository", diffs...), 5},
	}}
	if all := head + body.render(unlimited); len(all) <= budget {
		return all
	}
	head += "What is marked as cut or not shown is in " + text.Short(redact.Line(f.WholeAt), 400) + "\n"
	return head + body.render(budget-len(head))
}
