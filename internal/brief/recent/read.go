package recent

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"time"

	"reanchor/internal/brief/withhold"
	"reanchor/internal/store"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/store/state"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	// maxCalls keeps the reading shorter than git status, which runs beside it. Earlier calls would add few names.
	maxCalls   = 100
	maxEntries = 4 * maxCalls
)

// Read returns the recent work of the main conversation, or of one of its subagents.
func Read(run probe.Run, subagent string) Work {
	s := run.State
	sessions := append(slices.Clip(s.Ancestors), s.SessionID)
	var problem error
	var found entries
	for _, transcript := range slices.Backward(s.Transcripts) {
		if transcript.Subagent == subagent && slices.Contains(sessions, transcript.Session) && !found.full() {
			problem = firstProblem(problem, found.addOlder(historyOf(transcript), s.Since))
		}
	}
	// An agent writes its transcript a moment late, or has none that we can read.
	var unwritten entries
	if s.Launch != "" {
		inContext := func(e protocol.Event) bool {
			return e.Subagent == subagent && (e.Session == "" || slices.Contains(sessions, e.Session)) && e.Kind != protocol.Reset
		}
		journal := agent.JournalHistory(agent.HistorySource{Path: run.Run.Journal().Path}, inContext)
		_ = unwritten.addOlder(journal, latest(s.Since, found.newestTime())) // The fold has reported a damaged journal.
	}

	place := Place{
		Root: store.Worktree(run.Dir), Filter: withhold.NewFilter(run.Config, run.Dir, s.Roots), Rules: run.Config.Rules,
		TrackedSince: s.Began, CarriedOut: s.CarriedOut,
	}
	if subagent == "" {
		place.SummaryDetails = s.SummaryDetails
	}
	place.Compacted = s.Context(s.SessionID, subagent).PendingBrief == protocol.Compaction
	work := Describe(merge(unwritten.list, found.list), place)
	if problem != nil {
		work.Problem = problem.Error()
	}
	return work
}

func historyOf(transcript state.Transcript) iter.Seq2[agent.Entry, error] {
	dialect, _ := registry.Dialect(transcript.Agent) // An agent with only a profile has none.
	reader, canRead := dialect.(agent.HistoryReader)
	if !canRead {
		return func(func(agent.Entry, error) bool) {}
	}
	needsOutput := func(call agent.Entry) bool { return call.Kind != agent.ReadCall && call.Kind != agent.EditCall }
	return reader.History(agent.HistorySource{Path: transcript.Path, Session: cmp.Or(transcript.Subagent, transcript.Session), NeedsOutput: needsOutput})
}

// entries are newest first.
type entries struct {
	list  []agent.Entry
	calls int
}

func (e *entries) full() bool { return e.calls >= maxCalls || len(e.list) >= maxEntries }

// addOlder reads a history back to since. It skips what a fork has copied, and so was added already.
func (e *entries) addOlder(history iter.Seq2[agent.Entry, error], since time.Time) (problem error) {
	var oldest time.Time
	if len(e.list) > 0 {
		oldest = e.list[len(e.list)-1].Time
	}
	for entry, err := range history {
		switch {
		case err != nil:
			problem = firstProblem(problem, err)
		case e.full(), !entry.Time.IsZero() && entry.Time.Before(since):
			return problem
		case oldest.IsZero() || entry.Time.Before(oldest):
			e.list = append(e.list, entry.Clone())
			if entry.IsCall() {
				e.calls++
			}
		}
	}
	return problem
}

// newestTime leaves out a summary, which may be written ahead of the messages before it.
func (e *entries) newestTime() time.Time {
	for _, entry := range e.list {
		if entry.Kind != agent.Summary {
			return entry.Time
		}
	}
	return time.Time{}
}

// firstProblem ignores a missing file, because an agent creates its transcript only once there is something to write.
func firstProblem(known, found error) error {
	if known != nil || errors.Is(found, fs.ErrNotExist) {
		return known
	}
	return found
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// merge puts the journal's latest entries before the transcript's, unless that has them too.
func merge(journal, transcript []agent.Entry) []agent.Entry {
	transcript = slices.Clone(transcript)
	journal = slices.DeleteFunc(slices.Clone(journal), func(late agent.Entry) bool {
		i := slices.IndexFunc(transcript, func(e agent.Entry) bool {
			return e.Kind == late.Kind && (late.ID != "" && e.ID == late.ID || e.Text == late.Text && late.Text != "" ||
				len(late.Paths) > 0 && slices.Contains(e.Paths, late.Paths[0]))
		})
		if i >= 0 && transcript[i].Outcome == agent.NoResult && late.Outcome != agent.NoResult {
			transcript[i].Outcome, transcript[i].Exit = late.Outcome, late.Exit
		}
		return i >= 0
	})
	return append(journal, transcript...)
}
