package loop

import (
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"reanchor/internal/brief"
	"reanchor/internal/host"
	"reanchor/internal/store/event"
	"reanchor/internal/work/checkpoint"
	"reanchor/protocol"
)

const (
	// The file is written at most once per minRefreshInterval, and for one part in refreshShare of the time.
	minRefreshInterval = time.Second
	refreshShare       = 20
	// activityWindow is how long a command counts as active after its last sign of life.
	activityWindow = 4 * time.Second
)

// briefFile keeps $REANCHOR_BRIEF fresh for a command whose hooks cannot be relied on, and records its
// resets. On a nil briefFile, refresh and recordResets do nothing.
type briefFile struct {
	*launch
	lastActive, lastWritten, notBefore time.Time
	cpu                                time.Duration
	// offsets says how far each of the profile's transcripts has been read.
	offsets map[string]int64
	// sessionSeen is set once a transcript has named the current process's session.
	sessionSeen bool
}

// prepare writes the brief for a process that is about to start.
func (f *briefFile) prepare() {
	occasion := checkpoint.AtReset
	if f.offsets == nil {
		occasion = checkpoint.AtLaunch
		f.offsets = map[string]int64{}
		for _, path := range f.transcripts() {
			f.offsets[path] = host.FileSize(path)
		}
	}
	f.sessionSeen = false
	f.write(occasion)
}

// refresh writes the brief after a reset, and regularly while the command is active.
func (f *briefFile) refresh(news []observedEvent, active bool) {
	if f == nil || !f.hasAgent() {
		return
	}
	now, cpu := time.Now(), f.Prober.CPU(f.status.get().pid)
	printed, onScreen := f.io.TakeOutputFlag()
	var idleCPU time.Duration
	if onScreen {
		idleCPU = host.PollInterval / refreshShare // A screen uses the processor even while it waits.
	}
	if active || printed || (cpu-f.cpu).Abs() > idleCPU {
		f.lastActive = now
	}
	f.cpu = cpu
	reset := slices.ContainsFunc(news, func(e observedEvent) bool { return e.Kind == protocol.Reset })
	if reset {
		f.io.NotifyBriefPending()
	}
	outdated := f.lastWritten.Before(f.lastActive.Add(activityWindow))
	if reset {
		f.write(checkpoint.AtReset)
	} else if outdated && now.After(f.notBefore) {
		f.write("")
	}
}

// write also takes a checkpoint, if there is an occasion.
func (f *briefFile) write(occasion string) {
	run, err := f.load()
	if err != nil {
		return
	}
	if occasion != "" {
		f.takeCheckpoint(run, occasion)
	}
	began, profile := time.Now(), f.plan.Screen.Profile
	facts := brief.Gather(run)
	body := profile.BreakMatches(facts.Text())
	err = renameio.WriteFile(f.files.BriefFile(), []byte(body), 0o600)
	f.lastWritten, f.notBefore = began, began.Add(max(minRefreshInterval, refreshShare*time.Since(began)))
	if err == nil && profile.RereadsBriefFile() && run.State.Context(run.State.Session, "").PendingBrief != "" {
		f.log.Record(host.BriefedEvent(facts, body))
	}
}

// recordResets records a reset that the journal refused earlier, and those in the transcripts' new lines.
func (f *briefFile) recordResets() {
	if f == nil {
		return
	}
	if f.files.TakeLostReset() {
		f.log.Record(event.Reset(protocol.Compaction))
	}
	for _, path := range f.transcripts() {
		offset, size := f.offsets[path], host.FileSize(path)
		if size <= offset {
			f.offsets[path] = size // A file that has shrunk was rewritten with its old lines.
			continue
		}
		f.lastActive = time.Now()
		read, _ := readLines(path, offset, size, f.recordLine)
		f.offsets[path] = offset + read
	}
}

func (f *briefFile) recordLine(raw []byte) {
	line, profile := strings.TrimRight(string(raw), "\r\n"), f.plan.Screen.Profile
	if id := profile.Resume.Session.FindID(line); id != "" && !f.sessionSeen {
		f.sessionSeen = true
		f.log.Record(event.SessionSeen(id))
	}
	if profile.Compaction.Line.Matches(line) {
		f.log.Record(event.Reset(protocol.Compaction))
	}
}

func (f *briefFile) transcripts() []string {
	profile := f.plan.Screen.Profile
	if profile == nil || profile.Compaction.File == "" {
		return nil
	}
	var session string
	if run, err := f.load(); err == nil && profile.Compaction.FileNeedsSession() {
		session = run.State.ResumeID()
	}
	return profile.Transcripts(f.plan.Dir, session)
}
