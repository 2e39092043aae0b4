package brief

import (
	"slices"
	"strings"

	"reanchor/internal/sys/git"
	"reanchor/internal/text"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// Notice returns the line that tells the person what happened, and what the brief has given the agent.
func (f Facts) Notice() string {
	var restored []string
	if len(f.Goals)+len(f.Pins)+len(f.Messages)+len(f.LeadMessages) > 0 || f.Task.Text != "" {
		restored = append(restored, "your request")
	}
	files := 0
	for _, r := range f.Repositories {
		files += len(r.Changes)
	}
	if files > 0 {
		restored = append(restored, text.Count(files, "changed file"))
	}
	if servers := f.serverCount(); servers > 0 {
		restored = append(restored, text.Count(servers, "server"))
	}
	notice := "reanchor: " + resetPhrase(f.Reason) + "; "
	switch last := len(restored) - 1; {
	case last < 0:
		return notice + "told the agent where the work stands"
	case last > 0:
		restored = []string{strings.Join(restored[:last], ", "), restored[last]}
	}
	return notice + "restored " + strings.Join(restored, " and ")
}

func (f Facts) serverCount() int {
	listening := slices.DeleteFunc(probe.Jobs(f.Processes), func(job probe.Job) bool { return len(job.Ports) == 0 })
	return len(listening) + len(f.Services)
}

func resetPhrase(reason protocol.Reason) string {
	switch reason {
	case protocol.Compaction:
		return "context compacted"
	case protocol.Restart:
		return "agent restarted"
	case protocol.Fork:
		return "conversation forked"
	case protocol.Fresh:
		return "fresh session"
	case protocol.Clear:
		return "conversation cleared"
	}
	return "conversation resumed"
}

// ShowsWholeDiff reports whether a brief made from these facts has every hunk of the run's own that could be shown.
func (f Facts) ShowsWholeDiff(brief string) bool {
	isPartial := func(c git.Change) bool {
		return c.Truncated || slices.Contains([]string{git.OmittedTooLarge, git.OmittedOverLimit, git.OmittedFailed}, c.Omitted)
	}
	for _, r := range f.Repositories {
		own, _ := splitChanges(r)
		if len(r.Problems) > 0 || slices.ContainsFunc(own, isPartial) || !strings.Contains(brief, ownChanges(r, own, true).render(unlimited)) {
			return false
		}
	}
	return len(f.Problems) == 0
}
