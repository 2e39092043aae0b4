package inbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

const (
	maxNote    = 2000        // bytes
	maxEntry   = 8 * maxNote // enough even if every byte needs an escape
	maxPerHook = 200
	echoPrefix = "reanchor-note: "
)

// Entry is a note that has not reached the journal.
type Entry struct {
	Type string `json:"sort"`
	Text string `json:"text"`
}

func (e Entry) Check() error {
	switch {
	case !slices.Contains(protocol.NoteSorts(), e.Type):
		return fmt.Errorf("%q is not a type of note; use one of %s", e.Type, strings.Join(protocol.NoteSorts(), ", "))
	case strings.TrimSpace(e.Text) == "":
		return errors.New("the note is empty; give its text after the type")
	case len(e.Text) > maxNote:
		return fmt.Errorf("the note has %d bytes, and the limit is %d; put the details in a file, and name the file in the note", len(e.Text), maxNote)
	}
	return nil
}

func (e Entry) Event() protocol.Event { return event.Noted(e.Type, strings.TrimSpace(e.Text)) }

// Echo returns the line that sends the entry in a command's output, for when no inbox can be written.
func (e Entry) Echo() string { return echoPrefix + string(e.encode()) }

func (e Entry) encode() []byte {
	data, _ := json.Marshal(e) // Strings always encode.
	return data
}

func decode(data []byte) (protocol.Event, bool) {
	var e Entry
	err := json.Unmarshal(data, &e)
	return e.Event(), err == nil && e.Check() == nil
}

// Echoed returns the notes in a command's output.
func Echoed(output string) (notes []protocol.Event) {
	for line := range strings.Lines(output) {
		if data, found := strings.CutPrefix(line, echoPrefix); found && len(notes) < maxPerHook {
			if note, ok := decode([]byte(data)); ok {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

// Inbox is a launch's inbox directory, or "" if it has none.
type Inbox string

// Current returns the inbox of the launch that this process runs under.
func Current() Inbox { return Inbox(os.Getenv(store.InboxVariable)) }

// Add leaves an entry for the next hook.
func (in Inbox) Add(e Entry) error {
	if in == "" {
		return os.ErrNotExist
	}
	name := fmt.Sprintf("%020d-%d.note", time.Now().UnixNano(), os.Getpid())
	return renameio.WriteFile(filepath.Join(string(in), name), e.encode(), 0o600, renameio.WithTempDir(string(in)))
}

// Waiting returns the notes in the inbox, oldest first, and a function that removes them. Two hooks may record
// the same note; the fold keeps only one.
func (in Inbox) Waiting() (notes []protocol.Event, remove func()) {
	if in == "" {
		return nil, func() {}
	}
	var paths []string
	files, _ := os.ReadDir(string(in)) // A missing inbox has no notes.
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".note") || !file.Type().IsRegular() || len(paths) == maxPerHook {
			continue
		}
		path := filepath.Join(string(in), file.Name())
		paths = append(paths, path)
		data, _ := textfile.ReadBytes(path, maxEntry)
		if note, ok := decode(data); ok {
			notes = append(notes, note)
		}
	}
	return notes, func() {
		for _, path := range paths {
			_ = os.Remove(path)
		}
	}
}

// Make creates the inbox of a launch. It returns "" if it cannot.
func Make(launch string) Inbox {
	_ = os.Mkdir(dirOf(launch), 0o700) // It may be there already.
	return Of(launch)
}

// Of returns the inbox that Make created. It is for the host, whose environment does not name it.
func Of(launch string) Inbox {
	if dir := dirOf(launch); fsutil.IsPrivateDir(dir) { // Other users share the temporary directory.
		return Inbox(dir)
	}
	return ""
}

func dirOf(launch string) string {
	dir, _ := filepath.Abs(filepath.Join(os.TempDir(), store.InboxPrefix+launch))
	return dir
}
