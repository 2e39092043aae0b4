package loop

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"reanchor/internal/brief"
	"reanchor/internal/host"
	"reanchor/protocol"
)

const (
	briefFileName = "reanchor-brief.md"
	// refreshPace is the least time between two writings of the brief's file. They take no more
	// than one part in refreshShare of the time.
	refreshPace  = time.Second
	refreshShare = 20
	// activityWindow is how long a command counts as active after its last sign of life.
	activityWindow = 4 * time.Second
)

// briefFile is what the host remembers to keep $REANCHOR_BRIEF fresh, for a command without our hooks.
type briefFile struct {
	active, written, notBefore time.Time
	cpu                        time.Duration
	// transcripts has how far each of the profile's has been read.
	transcripts map[string]int64
	// named is set once one has given the current process's session.
	named bool
}

func (s *runLoop) keepsBrief() bool { return s.adapter == nil && s.plan.Launch != "" }

// withBrief writes the brief for a process that is about to start, and leads it there.
func (s *runLoop) withBrief(p host.Plan) host.Plan {
	if !s.keepsBrief() {
		return p
	}
	if s.file.transcripts == nil {
		s.file.transcripts = map[string]int64{}
		for _, path := range s.transcripts() {
			s.file.transcripts[path] = host.FileSize(path)
		}
	}
	s.file.named = false
	s.writeBrief()
	args, env := p.Screen.Profile.Briefed(p.Args, s.launch.File(briefFileName))
	p.Args, p.Env = args, slices.Concat(p.Env, env)
	return s.withProfileHooks(p)
}

// refreshBrief writes it again after a reset, and now and then while the command is active.
func (s *runLoop) refreshBrief(news []observedEvent, stirred bool) {
	if !s.keepsBrief() || s.agentOver() {
		return
	}
	f, now, cpu := &s.file, time.Now(), s.prober.CPU(s.agent)
	printed, onScreen := s.seat.TakeOutputFlag()
	// A screen uses a little of the processor even while it waits.
	if used := (cpu - f.cpu).Abs(); stirred || printed || used > 0 && !onScreen || used > host.PollInterval/refreshShare {
		f.active = now
	}
	f.cpu = cpu
	reset := slices.ContainsFunc(news, func(e observedEvent) bool { return e.Kind == protocol.Reset })
	if reset {
		s.seat.NotifyBriefPending()
	}
	if reset || f.written.Before(f.active.Add(activityWindow)) && now.After(f.notBefore) {
		s.await(context.Background(), func(context.Context) { s.writeBrief() })
	}
}

func (s *runLoop) writeBrief() {
	subject, err := s.subject()
	if err != nil {
		return
	}
	began, p := time.Now(), s.plan.Screen.Profile
	facts := brief.Gather(subject)
	body := p.BreakMatches(facts.Text())
	err = renameio.WriteFile(s.launch.File(briefFileName), []byte(body), 0o600)
	s.file.written, s.file.notBefore = began, began.Add(max(refreshPace, refreshShare*time.Since(began)))
	if err == nil && p.RereadsBriefFile() && subject.State.Context(subject.State.Session, "").PendingBrief != "" {
		s.log.Record(host.BriefedEvent(facts, body))
	}
}

func (s *runLoop) transcripts() []string {
	p := s.plan.Screen.Profile
	if p == nil || p.Compaction.File == "" {
		return nil
	}
	var session string
	if subject, err := s.subject(); err == nil && p.Compaction.FileNeedsSession() {
		session = subject.State.ResumeID()
	}
	return p.Transcripts(s.plan.Dir, session)
}

// readTranscripts records what the profile finds in their new lines.
func (s *runLoop) readTranscripts() {
	if !s.keepsBrief() {
		return
	}
	for _, path := range s.transcripts() {
		offset, size := s.file.transcripts[path], host.FileSize(path)
		if size > offset {
			s.file.active, size = time.Now(), offset+s.readTranscript(path, offset, size)
		}
		s.file.transcripts[path] = size // One that has shrunk was written anew, with its old lines.
	}
}

func (s *runLoop) readTranscript(path string, from, to int64) (read int64) {
	p := s.plan.Screen.Profile
	read, _ = readRows(path, from, to, func(line []byte) {
		row := strings.TrimRight(string(line), "\r\n")
		if id := p.Resume.Session.FindID(row); id != "" && !s.file.named {
			s.file.named = true
			s.log.Record(protocol.Event{Kind: protocol.SessionSeen, ID: id})
		}
		if p.Compaction.Line.Matches(row) {
			s.log.Record(protocol.Event{Kind: protocol.Reset, Reason: protocol.Compaction})
		}
	})
	return read
}
