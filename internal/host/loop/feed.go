package loop

import (
	"io"
	"slices"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/store"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

const (
	// maxBacklog is how much of its past is read of a file that the feed takes up. That holds
	// what this launch has added to it.
	maxBacklog = 1 << 20
	// maxRow passes over a transcript's lines that can only be images and the like.
	maxRow = 4 << 20
)

// feed follows what is written about a launch: its run's journal, and the agent's transcripts.
// A failure to read is no news.
type feed struct {
	launch  store.Launch
	adapter agent.Adapter
	began   time.Time

	run    store.Run
	offset int64
	// inPast is set until the launch's own part of the journal begins.
	inPast bool
	// transcripts has, by subagent, the main one's and those of subagents that are ending.
	transcripts map[string]*transcript
}

type transcript struct {
	path   string
	offset int64
	begun  bool
	// request is the latest one that was measured, which spent that many tokens.
	request string
	spent   int64
}

// observedEvent is an event, and whether the journal lacks it.
type observedEvent struct {
	protocol.Event
	unrecorded bool
}

// read gives the news in the order of its time, and says whether the agent has stirred at all.
// The wall clock shows now, and may have been set back since the last call.
func (f *feed) read(now time.Time, setBack time.Duration) (news []observedEvent, stirred bool) {
	run, err := f.launch.Run()
	if err != nil {
		return nil, false
	}
	if run != f.run { // A resumed conversation moves the launch to its own run.
		f.run, f.offset, f.inPast = run, max(host.FileSize(run.Journal().Path)-maxBacklog, 0), true
	}
	if host.FileSize(run.Journal().Path) > f.offset {
		f.offset, _ = run.Journal().Read(f.offset, func(e protocol.Event) {
			f.inPast = f.inPast && (e.Launch == nil || e.Launch.ID != f.launch.ID())
			// Only the host records these two without a session, and it has them already.
			if !f.inPast && (e.Session != "" || e.Kind != protocol.Measured && e.Kind != protocol.Failed) {
				f.follow(e)
				news, stirred = append(news, observedEvent{Event: e}), stirred || e.Session != ""
			}
		})
	}
	for subagent, t := range f.transcripts {
		before, backlog := t.offset, !t.begun
		for _, e := range t.read(f.adapter, f.began) {
			if backlog && e.Time.Sub(now) > setBack+probeTime {
				continue // An earlier launch wrote it, before the clock was set back.
			}
			e.Subagent = subagent
			news = append(news, observedEvent{e, true})
		}
		stirred = stirred || t.offset != before
	}
	for i, e := range news {
		if e.Time.Sub(now) > clockSlack {
			news[i].Time = e.Time.Add(-setBack)
		}
		if e.Kind == protocol.SubagentEnded && e.Subagent != "" {
			delete(f.transcripts, e.Subagent)
		}
	}
	slices.SortStableFunc(news, func(a, b observedEvent) int { return a.Time.Compare(b.Time) })
	return news, stirred
}

func (f *feed) follow(e protocol.Event) {
	names := e.Kind == protocol.SessionStarted || e.Kind == protocol.TranscriptRead
	if known := f.transcripts[e.Subagent]; names && e.Path != "" && f.adapter != nil && (known == nil || known.path != e.Path) {
		t := &transcript{path: e.Path}
		if e.Subagent == "" {
			t.offset = max(host.FileSize(e.Path)-maxBacklog, 0)
		}
		f.transcripts[e.Subagent] = t
	}
}

func (t *transcript) read(adapter agent.Adapter, since time.Time) (events []protocol.Event) {
	size := host.FileSize(t.path)
	if size < t.offset {
		t.offset = 0 // It was written anew. What is old in it is known by its time.
	}
	if size == t.offset {
		return nil
	}
	read, opened := readRows(t.path, t.offset, size, func(line []byte) {
		for _, e := range adapter.ParseTranscriptLine(line) {
			if e.Time.IsZero() && e.Kind == protocol.CommandEnded {
				e.Time = time.Now() // Its id tells whether it is of this launch.
			}
			if !e.Time.Before(since) && (e.Kind != protocol.Measured || t.count(&e)) {
				events = append(events, e)
			}
		}
	})
	t.offset, t.begun = t.offset+read, t.begun || opened
	return events
}

// count makes a measurement give only the tokens that no earlier report of its request gave, and
// says whether it is any news.
func (t *transcript) count(e *protocol.Event) bool {
	total, repeated := e.Tokens.Spent, e.ID == t.request
	if repeated {
		e.Tokens.Spent = max(total-t.spent, 0)
	}
	t.request, t.spent = e.ID, total
	return !repeated || e.Tokens.Spent > 0
}

// readRows visits the whole lines between two offsets of a transcript, and gives the bytes they took.
func readRows(path string, from, to int64, visit func(line []byte)) (read int64, opened bool) {
	file, err := textfile.Open(path)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	read, _ = textfile.Lines(io.NewSectionReader(file, from, to-from), maxRow, func(line []byte) error {
		visit(line)
		return nil
	})
	return read, true
}
