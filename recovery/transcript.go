package recovery

import (
	"io"
	"slices"

	"reanchor/internal/agent"
	"reanchor/internal/store/state"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	// transcriptEvery is how many commands may pass before a tool's hook reads the transcript.
	transcriptEvery = 64
	// maxCatchUp is the most that is read in one go: of more, only the start and the end.
	maxCatchUp = 64 << 20
	// maxTranscriptLine passes over lines that can only be images and the like.
	maxTranscriptLine = 4 << 20
)

// readTranscript records what the transcript has gained and no hook tells: a /goal, exit codes,
// and which prompts were a machine's or were taken back.
func (c *call) readTranscript() {
	own := c.own()
	read := protocol.Event{Kind: protocol.TranscriptRead, Path: c.Transcript}
	if own.Transcript == c.Transcript {
		read.Count = own.Offset
	}
	var events []protocol.Event
	start := read.Count
	witness, _ := c.adapter.(agent.CompactionDetector)
	read.Count = scanTranscript(c.Transcript, start, func(line []byte) {
		events = append(events, c.adapter.ParseTranscriptLine(line)...)
		if own.Compacting && witness != nil && witness.Compacted(line) {
			events = append(events, protocol.Event{Kind: protocol.Reset, Reason: protocol.Compaction})
		}
	})
	if read.Count != start || own.Unread >= transcriptEvery {
		c.record(append(c.lateResults(events), read)...)
	}
}

// scanTranscript visits the lines from offset on, and gives the offset to go on from.
// A transcript that cannot be read has no news: an agent writes it only once there is some.
func scanTranscript(path string, offset int64, visit func(line []byte)) int64 {
	file, err := text.Open(path)
	if err != nil {
		return offset
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	if size < offset {
		offset = 0
	}
	scan := func(from, length int64) int64 {
		read, _ := text.Lines(io.NewSectionReader(file, from, length), maxTranscriptLine, func(line []byte) error {
			visit(line)
			return nil
		})
		return from + read
	}
	if size-offset > maxCatchUp {
		scan(offset, maxCatchUp/4)
		offset = size - maxCatchUp*3/4
	}
	return scan(offset, size-offset)
}

// lateResults readies events that no open command accounts for, and drops results that nothing awaits.
func (c *call) lateResults(events []protocol.Event) []protocol.Event {
	if len(events) == 0 {
		return nil
	}
	s, summary := c.state(), summaryOf(c.own())
	var kept []protocol.Event
	for _, e := range events {
		switch e.Kind {
		case protocol.CommandEnded:
			if command, awaited := s.Awaiting(e); awaited {
				kept = append(append(kept, c.unreportedBackground(command, e)...), c.result(e, command))
			}
		case protocol.Summarized:
			kept = append(kept, summary.see(e)...)
		case protocol.Failed, protocol.Measured: // The host reads these as they are written.
		case protocol.FileRead, protocol.SkillLoaded:
			kept = slices.Concat(kept, reading(e))
		default:
			kept = append(kept, e)
		}
	}
	return kept
}

// unreportedBackground marks a command as one that ran in the background, if only the transcript
// tells of its end. When Codex calls its tools through JavaScript, nothing else shows that.
func (c *call) unreportedBackground(command state.Command, end protocol.Event) []protocol.Event {
	neverReturned := slices.ContainsFunc(c.now.Open, func(open state.Command) bool { return open.ID == command.ID })
	if !neverReturned || end.Exit == nil || command.ID == c.Tool.ID {
		return nil
	}
	return []protocol.Event{{Kind: protocol.CommandEnded, ID: command.ID, Reason: protocol.Background, Time: end.Time}}
}
