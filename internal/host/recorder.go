package host

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"reanchor/internal/brief"
	"reanchor/internal/store"
	"reanchor/internal/store/inbox"
	"reanchor/internal/sys/procs"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// Recorder records a host's events. A failure must not harm the agent, and the screen is the
// agent's, so it becomes a warning in the journal once that works again, or else a message at the end.
type Recorder struct {
	// launch has no Dir if nothing is to be recorded.
	launch store.Launch

	mu     sync.Mutex
	missed missedEvents
}

// missedEvents is what the journal did not take.
type missedEvents struct {
	kinds []string
	// cause is the first error, and nil if nothing was missed.
	cause error
}

func (m missedEvents) String() string {
	return fmt.Sprintf("some events could not be recorded (%s): %v", strings.Join(m.kinds, ", "), m.cause)
}

func NewRecorder(dir string) *Recorder { return &Recorder{launch: store.OpenLaunch(dir)} }

// Lock takes the lock that shows the host to be alive.
func (l *Recorder) Lock() (release func()) {
	if l.launch.Dir != "" {
		if release, err := l.launch.Lock(); err == nil {
			return release
		}
	}
	return func() {}
}

func (l *Recorder) RecordStart(kind protocol.Kind, pid int) {
	process, _ := procs.Describe(pid)
	process.PID = pid
	l.Record(protocol.Event{Kind: kind, Process: &process})
}

// Record reports whether the journal took the events.
func (l *Recorder) Record(events ...protocol.Event) (recorded bool) {
	if l.launch.Dir == "" || len(events) == 0 {
		return true
	}
	missed, all := l.takeMissed(), events
	if missed.cause != nil {
		all = append([]protocol.Event{{Kind: protocol.Warned, Text: missed.String()}}, events...)
	}
	err := l.launch.Record(all...)
	if err == nil {
		return true
	}
	for _, e := range events {
		if e.Kind == protocol.Reset {
			l.launch.MarkLostReset() // The brief is still owed, and the approvals have still expired.
		}
		missed.kinds = append(missed.kinds, string(e.Kind))
	}
	l.addMissed(missed.kinds, cmp.Or(missed.cause, err))
	return false
}

func (l *Recorder) takeMissed() (missed missedEvents) {
	l.mu.Lock()
	defer l.mu.Unlock()
	missed, l.missed = l.missed, missedEvents{}
	return missed
}

func (l *Recorder) addMissed(kinds []string, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.missed.cause = cmp.Or(l.missed.cause, cause)
	for _, kind := range kinds {
		if !slices.Contains(l.missed.kinds, kind) {
			l.missed.kinds = append(l.missed.kinds, kind)
		}
	}
}

// RecordNotes records those that no hook came after. They stay in the inbox if that fails.
func (l *Recorder) RecordNotes() {
	notes, remove := l.inbox().Waiting()
	if l.Record(notes...) {
		remove()
	}
}

func (l *Recorder) inbox() inbox.Inbox { return inbox.Of(l.launch.ID()) }

// Close removes the inbox unless it has the only copy of a note, and returns what the person must
// be told because the journal cannot.
func (l *Recorder) Close() (problems []string) {
	l.RecordNotes()
	if missed := l.takeMissed(); missed.cause != nil {
		problems = append(problems, missed.String()+"; check that the state directory can be written")
	}
	if notes, _ := l.inbox().Waiting(); len(notes) > 0 {
		return append(problems, fmt.Sprintf("%s of the agent's could not be recorded; see %s", text.Count(len(notes), "note"), l.inbox()))
	}
	_ = os.RemoveAll(string(l.inbox())) // It is in the temporary directory.
	return problems
}

func BriefedEvent(facts brief.Facts, text string) protocol.Event {
	return protocol.Event{Kind: protocol.Briefed, Reason: facts.Reason, Count: int64(len(text)), ID: brief.Checksum(text)}
}

// Launch returns the launch whose events are recorded.
func (l *Recorder) Launch() store.Launch { return l.launch }
