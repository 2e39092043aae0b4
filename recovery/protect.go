package recovery

import (
	"slices"
	"sync"

	"reanchor/internal/guard/protect"
	"reanchor/internal/store/state"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
)

// protectAsPrompted turns the person's words against changing a path into rules, between a reset and its brief.
func protectAsPrompted(c call) {
	if own := c.own(); c.Subagent == "" && own.PendingBrief != "" && own.Expired {
		s := c.log.state()
		c.record(protect.PlaceOf(c.ctx, c.workDir(s)).FromPrompts(s)...)
	}
}

// withProtectedWrites adds a step for each rule that the call would break.
func withProtectedWrites(c call, scanned scannedCall) scannedCall {
	rules, dir := c.log.current.Protected, c.log.current.Dir
	if c.log.current.Launch == "" { // The journal is lost, but the settings still apply.
		dir = c.Dir
		for _, rule := range protect.PlaceOf(c.ctx, dir).OfLaunch(c.log.config().Protect, nil) {
			rules = append(rules, state.Protection{Protection: rule})
		}
	}
	if len(rules) == 0 {
		return scanned
	}
	writes := shell.Writes(c.Tool.Command, c.Dir)
	for _, path := range c.Tool.Writes {
		writes = append(writes, shell.Write{Path: path})
	}
	said := sync.OnceValue(func() []state.Message {
		syncTranscript(c) // Only the transcript shows that a message was withdrawn or rewound.
		return c.log.state().Said()
	})
	place := protect.PlaceOf(c.ctx, dir)
	steps, words := place.Steps(rules, writes, said)
	if len(steps) > 0 { // The agent may put back by hand what it was sent back for. The next stop compares it again.
		toPutBack := c.log.state().Turn.ToPutBack
		writes = slices.DeleteFunc(writes, func(w shell.Write) bool { return slices.Contains(toPutBack, fsutil.ResolveParent(w.Path)) })
		steps, words = place.Steps(rules, writes, said)
	}
	scanned.steps, scanned.protectedBy = append(scanned.steps, steps...), words
	return scanned
}

func whyProtected(files []string, words string) string {
	why := "it would change " + quoteWords(redact.Line(text.Some(files, len(files), 3)))
	if words == "" {
		return why + ", which the user has protected"
	}
	return why + ", and the user said " + quoteWords(words)
}
