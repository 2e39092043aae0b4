package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"reanchor/internal/sys/shell"
	"reanchor/internal/text"
)

const maxHistories = 32

// CheckHistory is how the results of one check have changed during the run, whoever ran it.
type CheckHistory struct {
	Key, Line string
	// First is the first result with a count of tests, and Latest is the latest result.
	First, Latest CheckRun
	HasFailed     bool `json:",omitempty"`
	// FixedAt is when it first passed after its latest failure.
	FixedAt time.Time `json:",omitzero"`
}

// CheckRun is one result of a check.
type CheckRun struct {
	Time   time.Time `json:",omitzero"`
	Digest string    `json:",omitempty"`
	Tests  *int      `json:",omitempty"`
	Passed bool      `json:",omitempty"`
}

// FailingAt reports whether the check is known to have failed, and had not passed again by a time.
func (h CheckHistory) FailingAt(at time.Time) bool {
	return h.HasFailed && (h.FixedAt.IsZero() || h.FixedAt.After(at))
}

// HistoryOf returns an empty history for a command line that has not run in dir.
func (c *Commands) HistoryOf(line, dir string) CheckHistory {
	key := historyKey(Command{Text: line, Dir: dir})
	if i := slices.IndexFunc(c.Histories, func(h CheckHistory) bool { return h.Key == key }); i >= 0 {
		return c.Histories[i]
	}
	return CheckHistory{}
}

// historyKey is the same for the person's command and for the agent's run of it through a pipe.
func historyKey(command Command) string {
	keys := command.CheckKeys
	if len(keys) == 0 {
		keys = text.Map(shell.Observe(command.Text, command.Dir).Checks, func(check shell.Check) string { return check.Key })
	}
	return cmp.Or(strings.Join(keys, "\n"), command.Dir+"\n"+command.Text)
}

func (c *Commands) addToHistory(command Command) {
	key := historyKey(command)
	h, _ := removeFirst(&c.Histories, func(h CheckHistory) bool { return h.Key == key })
	h.Key, h.Line = key, cmp.Or(command.Rerun, command.Text)
	isRepeated := command.Tests == nil && command.Digest == h.Latest.Digest // A pass on the same files is not run again.
	if isRepeated {
		command.Tests = h.Latest.Tests
	}
	h.Latest = CheckRun{command.Time, command.Digest, command.Tests, command.Passed()}
	if h.First.Tests == nil {
		h.First = h.Latest
	}
	if !h.Latest.Passed {
		h.HasFailed, h.FixedAt = true, time.Time{}
	} else if h.FixedAt.IsZero() {
		h.FixedAt = command.Time
	}
	c.Histories = keepLast(append(c.Histories, h), maxHistories)
}
