package recall

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/agent/registry"
	"reanchor/internal/config"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// History is the conversations that a search covers.
type History struct {
	run string
	// transcripts has the newest first.
	transcripts []transcript
	// journal is empty without a run.
	journal string
	// onlySession is set for a reviewer, who gets none of the author's conversation.
	onlySession string

	config config.Config
	dir    string
	roots  []string
}

// transcript is one conversation. It has no reader if it is the journal.
type transcript struct {
	state.Transcript
	reader agent.HistoryReader
}

func (t transcript) source() agent.HistorySource {
	return agent.HistorySource{Path: t.Path, Session: cmp.Or(t.Subagent, t.Session)}
}

// OfRun returns a run's history. byAgent says that the run's own agent asks, and not a person.
func OfRun(run probe.Run, byAgent bool) History {
	s := run.State
	h := History{run: run.Run.ID(), journal: run.Run.Journal().Path, config: run.Config, dir: run.Dir, roots: s.Roots}
	if byAgent && s.Supervision.Reviewing {
		h.onlySession = s.Session
		if review := s.Phases.Review; s.Session == "" || review != nil && review.Author == s.Session {
			return History{run: h.run, onlySession: "none yet"} // The start of the reviewer's session was not recorded.
		}
	}
	for _, found := range slices.Backward(s.Transcripts) {
		if h.onlySession == "" || found.Session == h.onlySession {
			h.add(found)
		}
	}
	return h
}

// OfTranscript returns the history of one conversation of the named agent, which worked in dir.
func OfTranscript(agentName, path, dir string) History {
	h := History{config: config.Default(), dir: dir}
	h.add(state.Transcript{Agent: agentName, Path: path})
	return h
}

// add adds a conversation and those of its subagents, of which the journal may not know.
func (h *History) add(found state.Transcript) {
	dialect, _ := registry.Dialect(found.Agent) // The journal stands in for an agent without a reader.
	reader, readable := dialect.(agent.HistoryReader)
	added := transcript{found, reader}
	_, shared := dialect.(agent.SharedHistory)
	isKnown := func(t transcript) bool {
		return t.Path == found.Path && (!shared || t.source().Session == added.source().Session)
	}
	if !readable || slices.ContainsFunc(h.transcripts, isKnown) {
		return
	}
	h.transcripts = append(h.transcripts, added)
	for _, child := range reader.Subagents(added.source()) {
		h.add(state.Transcript{Agent: found.Agent, Path: child.Path, Session: found.Session, Subagent: child.Session})
	}
}

// Calls yields the tool calls of each conversation, newest first and without their outputs. It skips what cannot be read.
func (h History) Calls() iter.Seq[agent.Entry] {
	return func(yield func(agent.Entry) bool) {
		for _, t := range h.transcripts {
			source := t.source()
			source.NeedsOutput = func(agent.Entry) bool { return false }
			source.Others = text.Map(h.transcripts, func(t transcript) string { return t.Path })
			for entry, err := range t.reader.History(source) {
				if err == nil && entry.IsCall() && !yield(entry) {
					return
				}
			}
		}
	}
}

// record is an entry, and where it was found.
type record struct {
	agent.Entry
	from transcript
}

// scan is one pass over a history.
type scan struct {
	History
	// options has the parts of a source that say what to read of it.
	options  agent.HistorySource
	problems []string
	// covered has the conversations whose transcripts could be read, so that the journal adds nothing to them.
	covered map[conversation]bool
}

type conversation struct{ session, subagent string }

// each yields the entries of each transcript, and then those of the journal that no transcript stands for.
func (s *scan) each() iter.Seq[iter.Seq[record]] {
	return func(yield func(iter.Seq[record]) bool) {
		s.covered = map[conversation]bool{}
		s.options.SavedOutputs = true
		s.options.Others = text.Map(s.transcripts, func(t transcript) string { return t.Path })
		for _, t := range s.transcripts {
			if hasEntries(t) {
				s.covered[conversation{t.Session, t.Subagent}] = true
			}
		}
		for _, t := range s.transcripts {
			source := s.options
			source.Path, source.Session = t.Path, t.source().Session
			if !yield(s.records(t, t.reader.History(source))) {
				return
			}
		}
		if s.journal != "" {
			source := s.options
			source.Path = s.journal
			yield(s.records(transcript{}, agent.JournalHistory(source, s.needsEvent)))
		}
	}
}

// hasEntries is false for a transcript that is missing, empty or in a format that the reader does not know.
func hasEntries(t transcript) bool {
	source := t.source()
	source.NeedsOutput = func(agent.Entry) bool { return false }
	for _, err := range t.reader.History(source) {
		if err == nil {
			return true
		}
	}
	return false
}

func (s *scan) needsEvent(e protocol.Event) bool {
	if s.onlySession != "" && e.Session != s.onlySession {
		return false
	}
	inNoTranscript := e.Kind == protocol.Launched || e.Kind == protocol.Verified || e.Kind == protocol.Noted
	isSent := e.Kind == protocol.Sent // A transcript has it at most as a hook's text, and not as the person's.
	return inNoTranscript || isSent || !s.covered[conversation{e.Session, e.Subagent}]
}

func (s *scan) records(from transcript, entries iter.Seq2[agent.Entry, error]) iter.Seq[record] {
	return func(yield func(record) bool) {
		for entry, err := range entries {
			if err != nil {
				s.report(from, err)
				continue
			}
			if from.Subagent != "" && entry.Kind == agent.FromPerson && !entry.InDialog {
				entry.Kind = agent.FromMachine // Its parent wrote it.
			}
			if !yield(record{entry, from}) {
				return
			}
		}
	}
}

func (s *scan) report(from transcript, err error) {
	problem := err.Error()
	if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrNotExist) {
		problem = failed.Path + " is missing"
	}
	if _, damaged := errors.AsType[agent.DamagedLine](err); damaged {
		delete(s.covered, conversation{from.Session, from.Subagent})
	}
	const longest = 400
	problem = text.Short(redact.Sanitize(redact.Line(problem)), longest)
	if !slices.Contains(s.problems, problem) {
		s.problems = append(s.problems, problem)
	}
}

// shownProblems returns a list of bounded length.
func (s *scan) shownProblems() []string {
	const most = 5
	if len(s.problems) <= most {
		return append([]string{}, s.problems...)
	}
	return append(s.problems[:most:most], fmt.Sprintf("%s more could not be read in full", text.Count(len(s.problems)-most, "file")))
}
