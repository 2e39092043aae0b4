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
	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/internal/text"
	"reanchor/protocol"
)

// Recorder appends a host's events to the journal. A failure must not harm the agent or write on its screen. So
// it becomes a warning in the journal once that works again, or else a message at the end.
type Recorder struct {
	// launch has no Dir if nothing is to be recorded.
	launch store.Launch

	mu     sync.Mutex
	missed missedEvents
}

// missedEvents describes the events that the journal refused.
type missedEvents struct {
	kinds []string
	// cause is the first error, and nil if nothing was missed.
	cause error
}

func (m missedEvents) String() string {
	return fmt.Sprintf("some events could not be recorded (%s): %v", strings.Join(m.kinds, ", "), m.cause)
}

func NewRecorder(launchDir string) *Recorder { return &Recorder{launch: store.OpenLaunch(launchDir)} }

// Lock takes the lock that shows that the host is alive.
func (r *Recorder) Lock() (release func()) {
	if r.launch.Dir != "" {
		if release, err := r.launch.Lock(); err == nil {
			return release
		}
	}
	return func() {}
}

// Record reports whether the journal accepted the events.
func (r *Recorder) Record(events ...protocol.Event) (recorded bool) {
	if r.launch.Dir == "" || len(events) == 0 {
		return true
	}
	missed, all := r.takeMissed(), events
	if missed.cause != nil {
		all = append(event.List(event.Warned(missed.String())), events...)
	}
	err := r.launch.Record(all...)
	if err == nil {
		return true
	}
	for _, e := range events {
		if e.Kind == protocol.Reset {
			r.launch.MarkLostReset() // The brief is still due, and the approvals have still expired.
		}
		missed.kinds = append(missed.kinds, string(e.Kind))
	}
	r.addMissed(missed.kinds, cmp.Or(missed.cause, err))
	return false
}

// HasMissedEvents reports whether the journal refused the latest events.
func (r *Recorder) HasMissedEvents() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.missed.cause != nil
}

func (r *Recorder) takeMissed() (missed missedEvents) {
	r.mu.Lock()
	defer r.mu.Unlock()
	missed, r.missed = r.missed, missedEvents{}
	return missed
}

func (r *Recorder) addMissed(kinds []string, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.missed.cause = cmp.Or(r.missed.cause, cause)
	for _, kind := range kinds {
		if !slices.Contains(r.missed.kinds, kind) {
			r.missed.kinds = append(r.missed.kinds, kind)
		}
	}
}

// RecordNotes records the notes that no hook has collected. They stay in the inbox if that fails.
func (r *Recorder) RecordNotes() {
	notes, remove := r.inbox().Waiting()
	if r.Record(notes...) {
		remove()
	}
}

func (r *Recorder) inbox() inbox.Inbox { return inbox.Of(r.launch.ID()) }

// Close removes an empty scratch directory, and the inbox unless it has the only copy of a note. It
// returns what the person must be told because the journal cannot.
func (r *Recorder) Close() (problems []string) {
	r.RecordNotes()
	if run, err := r.launch.Run(); err == nil {
		run.RemoveEmptyScratch()
	}
	if missed := r.takeMissed(); missed.cause != nil {
		problems = append(problems, missed.String()+"; check that the state directory can be written")
	}
	if notes, _ := r.inbox().Waiting(); len(notes) > 0 {
		return append(problems, fmt.Sprintf("%s from the agent could not be recorded; see %s", text.Count(len(notes), "note"), r.inbox()))
	}
	_ = os.RemoveAll(string(r.inbox())) // It is in the temporary directory.
	return problems
}

// BriefedEvent records a brief that was typed or written to a file.
func BriefedEvent(facts brief.Facts, text string) protocol.Event {
	return event.Briefed(facts.Reason, "", len(text), brief.Checksum(text))
}
