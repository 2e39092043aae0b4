package agent

import (
	"iter"
	"slices"
	"strings"

	"reanchor/internal/store/event"
	"reanchor/internal/text/rawjson"
	"reanchor/protocol"
)

// JournalHistory yields what the journal at source.Path has of a run's conversations, newest first. keep chooses among
// the events, which it sees without their Text. The journal has less than a transcript: long texts are
// cut, an edit has only its path, and the agent's only messages are those that ended a turn.
func JournalHistory(source HistorySource, keep func(protocol.Event) bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		h := journalHistory{source: source, ends: map[string][]storedEvent{}}
		ReadRows(source, func(row rawjson.Object) ([]Entry, error) {
			e := storedEventOf(row)
			if !keep(e.Event) {
				return nil, nil
			}
			return h.read(e), nil
		})(yield)
	}
}

// storedEvent has the fields of an event that entries are made from, and its text undecoded.
type storedEvent struct {
	protocol.Event
	text, launch rawjson.Value
}

func storedEventOf(row rawjson.Object) storedEvent {
	text := func(name string) string { return row.Get(name).Text() }
	e := event.At(row.Get("time").Time(), event.Of(protocol.Kind(text("kind"))))
	e.Session, e.Subagent, e.ID, e.Reason = text("session"), text("subagent"), text("id"), protocol.Reason(text("reason"))
	e.Name, e.Path, e.Dir, e.Exit = text("name"), text("path"), text("dir"), row.Get("exit").Int()
	return storedEvent{e, row.Get("text"), row.Get("launch")}
}

type journalHistory struct {
	source HistorySource
	// ends has, by ID and newest first, the events that end the commands whose start has not been read yet.
	ends map[string][]storedEvent
}

func (h journalHistory) read(e storedEvent) []Entry {
	entry := Entry{Time: e.Time}
	switch e.Kind {
	case protocol.CommandEnded:
		if e.ID != "" {
			h.ends[e.ID] = append(h.ends[e.ID], e)
		}
		return nil
	case protocol.CommandStarted:
		return h.command(e)
	case protocol.FileRead:
		return []Entry{{Kind: ReadCall, Time: e.Time, Paths: []string{e.Path}, Outcome: Succeeded}}
	case protocol.FileEdited:
		return []Entry{{Kind: EditCall, Time: e.Time, Paths: []string{e.Path}, Outcome: Succeeded}}
	case protocol.Reset:
		if e.Reason == protocol.Compaction {
			return []Entry{{Kind: Summary, Time: e.Time}}
		}
		return nil
	case protocol.Launched:
		entry.Kind, entry.Text = FromPerson, ArgumentLines(e.launch.Get("goal"), e.launch.Get("pins"))
	case protocol.Noted:
		if !event.ByPerson(e.Event) {
			return nil // The command that took the note is an entry.
		}
		entry.Kind = FromPerson
	case protocol.Sent:
		entry.Kind = FromPerson // An approval has no text, and is left out below.
	case protocol.Verified:
		entry.Kind, entry.Text = FromMachine, "reanchor ran `"+e.Name+"`\n"
		entry.SetExit(e.Exit)
	case protocol.Prompted:
		entry.Kind = Prompter(event.ByMachine(e.Event))
	case protocol.Answered:
		entry.Kind, entry.InDialog, entry.Question = FromPerson, true, e.Name
	case protocol.GoalSet:
		entry.Kind, entry.Text = FromPerson, "/goal "
	case protocol.SubagentStarted:
		entry.Kind = FromMachine
	case protocol.TurnEnded, protocol.Asked, protocol.Planned:
		entry.Kind = FromAgent
	default:
		return nil
	}
	entry.Text += e.text.Text()
	if strings.TrimSpace(entry.Text) == "" {
		return nil
	}
	return []Entry{entry}
}

func (h journalHistory) command(started storedEvent) []Entry {
	ends, sources := h.ends[started.ID], []rawjson.Value{started.text}
	delete(h.ends, started.ID)
	for _, ended := range ends {
		sources = append(sources, ended.text)
	}
	if h.source.Skips(sources...) {
		return nil
	}
	entry := Entry{Kind: ShellCall, Time: started.Time, ID: started.ID, Dir: started.Dir, Text: started.text.Text()}
	wantsOutput := h.source.WantsOutput(entry)
	for _, ended := range slices.Backward(ends) {
		if wantsOutput {
			ended.Text = ended.text.Text()
		}
		entry.End(ended.Event)
	}
	return []Entry{entry}
}

// End gives a command the result that a CommandEnded event reports.
func (e *Entry) End(ended protocol.Event) {
	if ended.Text != "" {
		e.Output = ended.Text
	}
	switch ended.Reason {
	case protocol.Refused:
		e.Outcome = Refused
	case protocol.Interrupted:
		e.Outcome = NoResult
	case protocol.Background:
		e.Outcome, e.Background = NoResult, true
	default:
		e.SetExit(ended.Exit)
	}
}

// AnswerEntries converts Answered events.
func AnswerEntries(answers []protocol.Event) (entries []Entry) {
	for _, answer := range answers {
		entries = append(entries, Entry{Kind: FromPerson, InDialog: true, Question: answer.Name, Text: answer.Text})
	}
	return entries
}
