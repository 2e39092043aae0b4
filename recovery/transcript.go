package recovery

import (
	"cmp"
	"io"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/store/event"
	"reanchor/internal/store/state"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

const (
	// transcriptEvery is how many commands may run before a tool call's hook reads the transcript.
	transcriptEvery = 64
	// maxCatchUp is the most that one hook reads. Of a longer backlog it reads the start and the end.
	maxCatchUp = 64 << 20
	// maxTranscriptLine skips the lines that can only be images and the like.
	maxTranscriptLine = 4 << 20
)

// syncTranscript records what only the transcript shows: a /goal, exit statuses, and which prompts a
// machine wrote or the person withdrew. A handler calls it before deciding, because these events
// happened before the hook and change the state that the decision reads.
func syncTranscript(c call) {
	own := c.own()
	var start int64
	if own.Transcript == c.Transcript {
		start = own.Offset
	}
	var events []protocol.Event
	detector, canDetect := c.adapter.(agent.CompactionDetector)
	end := scanTranscript(c.Transcript, start, func(line []byte) error {
		events = append(events, c.adapter.ParseTranscriptLine(line)...)
		if own.Compacting && canDetect && detector.Compacted(line) {
			events = append(events, event.Reset(protocol.Compaction))
		}
		return nil
	})
	events = slices.DeleteFunc(events, func(e protocol.Event) bool { return !e.Time.IsZero() && e.Time.Before(own.MovedAt) })
	if end != start || own.Unread >= transcriptEvery {
		c.record(append(observer{call: c}.lateEvents(events), event.TranscriptRead(c.Transcript, end))...)
	}
}

// syncTranscriptIfDue keeps the hooks of most tool calls fast.
func syncTranscriptIfDue(c call) {
	if c.own().Unread >= transcriptEvery {
		syncTranscript(c)
	}
}

// scanTranscript visits the lines from offset on, and returns the next offset. An unreadable
// transcript counts as empty, because an agent creates it only once there is something to write.
func scanTranscript(path string, offset int64, visit func(line []byte) error) int64 {
	file, err := textfile.Open(path)
	if err != nil {
		return offset
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	if size < offset {
		offset = 0
	}
	if size-offset > maxCatchUp {
		_, _ = textfile.Lines(io.NewSectionReader(file, offset, maxCatchUp/4), maxTranscriptLine, visit)
		offset = size - maxCatchUp*3/4
	}
	read, _ := textfile.Lines(io.NewSectionReader(file, offset, size-offset), maxTranscriptLine, visit)
	return offset + read
}

// knownSummary identifies the summary that a conversation begins with. A request shows its digest
// and the transcript shows its id, in either order. Two summaries may have the same words.
type knownSummary struct{ digest, id string }

func summaryOf(own state.Context) *knownSummary { return &knownSummary{own.Summary, own.SummaryID} }

// update returns the events to record for a Summarized event, with a reset if the summary is new.
// An event with neither a digest nor an id means that the transcript gives its messages new ids.
func (k *knownSummary) update(seen protocol.Event) []protocol.Event {
	before := *k
	differs := func(a, b string) bool { return a != "" && b != "" && a != b }
	switch {
	case seen.Digest == "" && seen.ID == "":
		k.id = ""
	case before == knownSummary{}, differs(seen.Digest, k.digest), differs(seen.ID, k.id):
		*k = knownSummary{seen.Digest, seen.ID}
		return event.List(seen, event.Reset(protocol.Compaction))
	default:
		*k = knownSummary{cmp.Or(seen.Digest, k.digest), cmp.Or(seen.ID, k.id)}
	}
	if *k == before {
		return nil
	}
	seen.Digest, seen.ID = k.digest, k.id
	return event.List(seen)
}
