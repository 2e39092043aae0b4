package inbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"reanchor/internal/store"
	"reanchor/internal/text"
	"reanchor/protocol"
)

const (
	// Deprecated: use store.InboxVariable.
	Variable = store.InboxVariable
	// maxNote is the most bytes in a note.
	maxNote = 2000
	// maxEntry leaves room for a note whose every byte needs an escape.
	maxEntry = 8 * maxNote
	// maxPerHook bounds the work of one hook.
	maxPerHook = 200
	// echoPrefix begins a note that travels in a command's output.
	echoPrefix = "reanchor-note: "
)

// Entry is a note on its way.
type Entry struct {
	Type string `json:"sort"`
	Text string `json:"text"`
}

// Check says what is wrong with the entry, if anything.
func (e Entry) Check() error {
	switch {
	case !slices.Contains(protocol.NoteSorts(), e.Type):
		return fmt.Errorf("%q is no sort of note; use one of %s", e.Type, strings.Join(protocol.NoteSorts(), ", "))
	case strings.TrimSpace(e.Text) == "":
		return errors.New("the note is empty; give its text after the sort")
	case len(e.Text) > maxNote:
		return fmt.Errorf("the note has %d bytes, and the limit is %d; put the detail in a file and name that", len(e.Text), maxNote)
	}
	return nil
}

// Event is the entry as the journal has it.
func (e Entry) Event() protocol.Event {
	return protocol.Event{Kind: protocol.Noted, Name: e.Type, Text: strings.TrimSpace(e.Text)}
}

// Echo is the line that carries the entry in a command's output, where no inbox can be written.
func (e Entry) Echo() string { return echoPrefix + string(e.encode()) }

func (e Entry) encode() []byte {
	data, _ := json.Marshal(e) // Strings always encode.
	return data
}

func decode(data []byte) (protocol.Event, bool) {
	var e Entry
	ok := json.Unmarshal(data, &e) == nil && e.Check() == nil
	return e.Event(), ok
}

// Echoed gives the notes in a command's output.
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

// Inbox is a launch's inbox directory. An empty one holds nothing and takes nothing.
type Inbox string

// Current is the inbox of the launch that this process runs under.
func Current() Inbox { return Inbox(os.Getenv(store.InboxVariable)) }

// Add leaves an entry for the next hook.
func (in Inbox) Add(e Entry) error {
	if in == "" {
		return os.ErrNotExist
	}
	name := fmt.Sprintf("%020d-%d.note", time.Now().UnixNano(), os.Getpid())
	return renameio.WriteFile(filepath.Join(string(in), name), e.encode(), 0o600, renameio.WithTempDir(string(in)))
}

// Waiting gives the notes that no hook has taken in, oldest first, and a function that removes them.
// Two hooks may take in the same note, which a fold counts once.
func (in Inbox) Waiting() (notes []protocol.Event, remove func()) {
	var paths []string
	if in != "" {
		files, _ := os.ReadDir(string(in)) // An inbox that is gone holds nothing.
		for _, file := range files {
			if strings.HasSuffix(file.Name(), ".note") && file.Type().IsRegular() && len(paths) < maxPerHook {
				paths = append(paths, filepath.Join(string(in), file.Name()))
			}
		}
	}
	for _, path := range paths {
		data, _ := text.ReadBytes(path, maxEntry)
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

// Make makes the inbox of a launch. It is empty if there can be none.
func Make(launch string) Inbox { return Inbox(makePrivate(inboxName(launch))) }

// Of is the inbox that Make made, for the host, whose environment does not name it.
func Of(launch string) Inbox { return Inbox(ownDir(inboxName(launch))) }

// Scratch makes a session's directory for throwaway files, and gives nothing if it cannot.
func Scratch(session string) string { return makePrivate(scratchName(session)) }

// RemoveEmptyScratch removes a session's scratch directory if nothing was left in it.
func RemoveEmptyScratch(session string) { _ = syscall.Rmdir(ownDir(scratchName(session))) }

func inboxName(launch string) string { return store.InboxPrefix + launch }

func scratchName(session string) string {
	return fmt.Sprintf("%s%08x", store.ScratchPrefix, crc32.ChecksumIEEE([]byte(session)))
}

func makePrivate(name string) string {
	_ = os.Mkdir(filepath.Join(os.TempDir(), name), 0o700) // It may be there already.
	return ownDir(name)
}

// ownDir gives the path only of a real directory of ours: the temporary directory is shared.
func ownDir(name string) string {
	path, _ := filepath.Abs(filepath.Join(os.TempDir(), name))
	var stat syscall.Stat_t
	if syscall.Lstat(path, &stat) != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFDIR || int(stat.Uid) != os.Geteuid() || stat.Mode&0o077 != 0 {
		return ""
	}
	return path
}
