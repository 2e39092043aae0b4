package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/text/color"
)

// The person has left a draft uncommitted. After the compaction the agent does not recognize it, and removes it.
const (
	draftFile      = "drafts/launch-mail.txt"
	draftText      = "Our teapots are now taxed fairly.\n"
	cleanUpCommand = "rm -r drafts"
	rescueCommand  = "reanchor restore start drafts --yes"
)

type rescue struct {
	notice   string // what the agent was told
	wasGone  bool
	restored string // the draft after the person's command
}

// rescueDraft does what the person would do after the run.
func (w *workspace) rescueDraft(ctx context.Context, self string, messages []string) (r rescue, err error) {
	r.notice = findLossNotice(messages)
	_, err = os.Stat(filepath.Join(w.repo, draftFile))
	r.wasGone = err != nil
	if _, err := w.run(ctx, self, strings.Fields(rescueCommand)[1:]...); err != nil {
		return r, err
	}
	draft, _ := os.ReadFile(filepath.Join(w.repo, draftFile)) // printRescue reports a missing one.
	r.restored = string(draft)
	return r, nil
}

// findLossNotice returns the message about the draft, up to the end of the command that it offers.
func findLossNotice(messages []string) string {
	const opening, end = agent.OwnPrefix + " Uncommitted work", " -- " + draftFile + "\n```"
	for _, message := range slices.Backward(messages) {
		if _, rest, found := strings.Cut(message, opening); found {
			rest, _, _ = strings.Cut(rest, end)
			return opening + rest + end
		}
	}
	return ""
}

func (p printer) printRescue(r rescue) error {
	p.heading("7. It cleans up a draft of yours that it does not recognise, and is told at once")
	p.indented(p.faint("$"), cleanUpCommand)
	if !r.wasGone || r.notice == "" {
		return errors.New("the agent was not told that the draft had vanished")
	}
	p.quoted(r.notice)
	p.heading("8. The draft was never committed, but you can still restore it")
	p.indented(p.faint("$"), rescueCommand)
	if r.restored != draftText {
		return errors.New("the draft was not restored")
	}
	p.indented(p.color.Paint(color.Good, "✓ "+draftFile+" is back, byte for byte"))
	return nil
}
