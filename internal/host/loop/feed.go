package loop

import (
	"cmp"
	"io"
	"slices"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/host"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/text/textfile"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

const (
	// maxBacklog is how much of a newly followed file is read. It covers what this launch has added.
	maxBacklog = 1 << 20
	// maxLine skips the transcript lines that can only be images and the like.
	maxLine = 4 << 20
)

// feed follows the run's journal and the agent's transcripts. A file that cannot be read has no news.
type feed struct {
	launch store.Launch
	reader agent.TranscriptReader // nil if the launcher knows no transcripts
	began  time.Time

	run    store.Run
	offset int64
	// beforeLaunch is set while the journal's events belong to earlier launches.
	beforeLaunch bool
	// transcripts is keyed by subagent. It holds the main transcript and those of subagents that are ending.
	transcripts map[string]*transcript
	// earlier has every main transcript so far, by path. A resumed Gemini CLI leaves its own and comes back to it.
	earlier map[string]*transcript
}

type observedEvent struct {
	protocol.Event
	unrecorded bool // it comes from a transcript
}

// read returns the new events in order of time, and reports whether a hook ran or a transcript grew.
// The wall clock may have been set back since the last call.
func (f *feed) read(now time.Time, setBack time.Duration) (news []observedEvent, active bool) {
	run, err := f.launch.Run()
	if err != nil {
		return nil, false
	}
	news = f.readJournal(run)
	active = slices.ContainsFunc(news, func(e observedEvent) bool { return e.Session != "" })
	for subagent, t := range f.transcripts {
		before, isBacklog := t.offset, !t.opened
		for _, e := range t.read(f.reader, f.began) {
			if isBacklog && e.Time.Sub(now) > setBack+probe.Timeout {
				continue // An earlier launch wrote it, before the clock was set back.
			}
			e.Subagent = subagent
			news = append(news, observedEvent{e, true})
		}
		active = active || t.offset != before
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
	return news, active
}

func (f *feed) readJournal(run store.Run) (news []observedEvent) {
	size := host.FileSize(run.Journal().Path)
	if run != f.run { // A resumed conversation has moved the launch to its own run.
		f.run, f.offset, f.beforeLaunch = run, max(size-maxBacklog, 0), true
	}
	if size <= f.offset {
		return nil
	}
	f.offset, _ = run.Journal().Read(f.offset, func(e protocol.Event) {
		if e.Launch != nil && e.Launch.ID == f.launch.ID() {
			f.beforeLaunch = false
		}
		copiedByHost := e.Session == "" && (e.Kind == protocol.Measured || e.Kind == protocol.Failed)
		if !f.beforeLaunch && !copiedByHost {
			f.followTranscript(e)
			news = append(news, observedEvent{Event: e})
		}
	})
	return news
}

// followTranscript begins to follow the transcript that e names, if it names a new one.
func (f *feed) followTranscript(e protocol.Event) {
	namesTranscript := e.Path != "" && (e.Kind == protocol.SessionStarted || e.Kind == protocol.SessionMoved || e.Kind == protocol.TranscriptRead)
	if !namesTranscript || f.reader == nil {
		return
	}
	if known := f.transcripts[e.Subagent]; known != nil && known.path == e.Path {
		return
	}
	t := &transcript{path: e.Path}
	if e.Kind == protocol.SessionMoved {
		t.copiedUntil = e.Time
	}
	if e.Subagent == "" {
		t.offset = max(host.FileSize(e.Path)-maxBacklog, 0)
		t = cmp.Or(f.earlier[e.Path], t)
		f.earlier[e.Path] = t
	}
	f.transcripts[e.Subagent] = t
}

type transcript struct {
	path   string
	offset int64
	opened bool
	// copiedUntil is when the conversation moved here. Its earlier rows were read in another transcript.
	copiedUntil time.Time
	// request is the latest one that was measured, and spent is its total of tokens so far.
	request   string
	spent     int64
	repliedAt time.Time
}

func (t *transcript) read(reader agent.TranscriptReader, since time.Time) (events []protocol.Event) {
	size := host.FileSize(t.path)
	if size < t.offset {
		t.offset = 0 // The file was rewritten. Its old lines are recognised by their time.
	}
	if size == t.offset {
		return nil
	}
	finder, findsCommands := reader.(agent.CommandFinder)
	read, opened := readLines(t.path, t.offset, size, func(line []byte) {
		if findsCommands && t.request != "" { // The commands before the first reply are of earlier launches.
			if id := finder.CommandThatRan(line); id != "" {
				events = append(events, event.At(t.repliedAt, event.CommandRan(id)))
			}
		}
		for _, e := range reader.ParseTranscriptLine(line) {
			if e.Time.IsZero() && e.Kind == protocol.CommandEnded {
				e.Time = time.Now() // Its id shows whether it belongs to this launch.
			}
			if e.Time.Before(since) || e.Time.Before(t.copiedUntil) {
				continue
			}
			isNew := true
			if e.Kind == protocol.Measured {
				t.repliedAt = e.Time
				e.Tokens.Spent, isNew = t.countTokens(e.ID, e.Tokens.Spent)
			}
			if isNew {
				events = append(events, e)
			}
		}
	})
	t.offset, t.opened = t.offset+read, t.opened || opened
	return events
}

// countTokens returns the tokens that no earlier line has reported for the same request.
func (t *transcript) countTokens(request string, total int64) (added int64, isNew bool) {
	added, isNew = total, true
	if request == t.request {
		added, isNew = max(total-t.spent, 0), total > t.spent
	}
	t.request, t.spent = request, total
	return added, isNew
}

// readLines visits the whole lines between two offsets of a file, and returns their size in bytes.
func readLines(path string, from, to int64, visit func(line []byte)) (read int64, opened bool) {
	file, err := textfile.Open(path)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	read, _ = textfile.Lines(io.NewSectionReader(file, from, to-from), maxLine, func(line []byte) error {
		visit(line)
		return nil
	})
	return read, true
}
