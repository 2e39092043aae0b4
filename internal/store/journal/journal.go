package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"reanchor/internal/store/event"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/text"
	"reanchor/internal/text/lazyjson"
	"reanchor/internal/text/redact"
	"reanchor/internal/text/textfile"
	"reanchor/protocol"
)

const (
	// MaxText limits an event's text. A longer one loses its middle.
	MaxText = 256 << 10
	// maxLine leaves room for MaxText when every byte of it needs an escape.
	maxLine = 8 << 20
	// lockWait bounds how long a stopped writer can hold up the agent.
	lockWait = 5 * time.Second
)

var ErrNewer = errors.New("it was written by a newer reanchor; upgrade to open it")

type Journal struct{ Path string }

// Append adds events, all in one write.
func (j Journal) Append(events ...protocol.Event) error {
	if len(events) == 0 {
		return nil
	}
	var lines bytes.Buffer
	for _, e := range events {
		if err := lazyjson.Encode(&lines, new(sanitize(e))); err != nil {
			return fmt.Errorf("cannot encode a %s event: %w", e.Kind, err)
		}
	}
	if err := j.write(lines.Bytes(), slices.ContainsFunc(events, needsSync)); err != nil {
		return fmt.Errorf("cannot write the journal %s: %w", j.Path, err)
	}
	return nil
}

func (j Journal) write(lines []byte, sync bool) error {
	file, err := os.OpenFile(j.Path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	unlock, err := fsutil.Lock(j.Path, lockWait)
	if err != nil {
		return err
	}
	lines, err = prepareAppend(file, lines)
	if err == nil {
		_, err = file.Write(lines)
	}
	unlock()
	if err != nil || !sync {
		return err
	}
	return syscall.Fsync(int(file.Fd())) // On macOS, File.Sync would also wait for the drive to empty its whole cache.
}

// prepareAppend refuses a newer journal, and starts lines with a newline if the last line is torn.
func prepareAppend(file *os.File, lines []byte) ([]byte, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return lines, err
	}
	var edge [16]byte
	n, _ := file.ReadAt(edge[:], 0)
	if isNewerVersion(edge[:n]) || lastLineIsNewer(file, size) {
		return nil, ErrNewer
	}
	torn, err := endsMidLine(file, size)
	if torn {
		lines = append([]byte{'\n'}, lines...)
	}
	return lines, err
}

func endsMidLine(file *os.File, size int64) (bool, error) {
	var last [1]byte
	_, err := file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n', err
}

// isNewerVersion parses only the version at the start of a line, because a later format may not decode.
func isNewerVersion(line []byte) bool {
	rest, found := bytes.CutPrefix(line, []byte(`{"v":`))
	version := 0
	for i := 0; found && i < min(len(rest), 6); i++ {
		if rest[i] < '0' || rest[i] > '9' {
			return rest[i] == ',' && version > protocol.Version
		}
		version = version*10 + int(rest[i]-'0')
	}
	return false
}

func (j Journal) Writable() error {
	file, err := os.OpenFile(j.Path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return fmt.Errorf("cannot write the journal: %w", err)
	}
	return file.Close()
}

// Read visits the events from byte offset on, and returns the offset at which to continue. A torn or garbled
// line becomes a Damaged event, and does not hide the lines after it.
func (j Journal) Read(offset int64, visit func(protocol.Event)) (int64, error) {
	return j.read(offset, nil, visit)
}

// ReadID visits the events with that ID. It is fast because it does not decode the others.
func (j Journal) ReadID(id string, visit func(protocol.Event)) error {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(id); err != nil {
		return err
	}
	_, err := j.read(0, bytes.TrimSpace(quoted.Bytes()), func(e protocol.Event) {
		if e.ID == id {
			visit(e)
		}
	})
	return err
}

// read skips the lines that do not contain mark.
func (j Journal) read(offset int64, mark []byte, visit func(protocol.Event)) (int64, error) {
	file, err := os.Open(j.Path)
	if err != nil {
		return offset, fmt.Errorf("cannot read the journal: %w", err)
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return offset, fmt.Errorf("cannot read the journal: %w", err)
	}
	var e protocol.Event // One for all lines, because it is large and would be allocated for each.
	read, err := textfile.Lines(file, maxLine, func(line []byte) error {
		line = textfile.TrimBOM(line)
		if isNewerVersion(line) {
			return ErrNewer
		}
		if !bytes.Contains(line, mark) {
			return nil
		}
		e = protocol.Event{}
		if err := lazyjson.Decode(line, &e); err == nil && e.Kind != "" {
			visit(e)
		} else if len(bytes.TrimSpace(line)) > 0 {
			visit(event.Damaged())
		}
		return nil
	})
	if err != nil {
		err = fmt.Errorf("cannot read the journal %s: %w", j.Path, err)
	}
	return offset + read, err
}

// needsSync reports whether an event must survive a power cut.
func needsSync(e protocol.Event) bool {
	switch e.Kind {
	case protocol.SessionStarted, protocol.SessionMoved, protocol.Reset, protocol.Prompted, protocol.GoalSet,
		protocol.Approved, protocol.Revoked, protocol.Noted, protocol.Ended, protocol.Sent:
		return true
	}
	return false
}

// lastLineIsNewer reports whether a later release has appended to a journal that an older one began.
func lastLineIsNewer(file *os.File, size int64) bool {
	var block [4 << 10]byte
	for end := size - 1; end > max(size-maxLine, 0); end -= int64(len(block)) {
		start := max(end-int64(len(block)), 0)
		n, _ := file.ReadAt(block[:end-start], start)
		if i := bytes.LastIndexByte(block[:n], '\n'); i >= 0 {
			n, _ = file.ReadAt(block[:16], start+int64(i)+1)
			return isNewerVersion(block[:n])
		}
	}
	return false
}

// RepairTail ends a torn last line, and reports whether there may have been one. Until then, readers skip the
// line as a write in progress.
func (j Journal) RepairTail() (torn bool, err error) {
	file, err := os.Open(j.Path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false, err
	}
	torn, err = endsMidLine(file, info.Size())
	if !torn {
		return false, err
	}
	return true, j.write(nil, false)
}

// sanitize returns the event as it is stored: with a version and time, shortened and masked.
func sanitize(e protocol.Event) protocol.Event {
	e.Version = protocol.Version
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	e.Time = e.Time.UTC().Truncate(time.Millisecond)
	e.Text, e.Name = redact.Masked(e.Text, MaxText), redact.Masked(e.Name, MaxText)
	e.Steps = slices.Clone(e.Steps)
	for i := range e.Steps {
		e.Steps[i].Target = redact.Text(e.Steps[i].Target)
	}
	if e.Launch != nil {
		launch := *e.Launch
		launch.Command, launch.Pins = redact.Args(launch.Command), redact.Args(launch.Pins)
		launch.Goal, launch.Config = redact.Masked(launch.Goal, MaxText), maskedConfig(launch.Config)
		launch.Protected = slices.Clone(launch.Protected)
		for i := range launch.Protected {
			launch.Protected[i].Words = redact.Text(launch.Protected[i].Words)
		}
		e.Launch = &launch
	}
	if e.Process != nil {
		process := *e.Process
		process.Command = text.Short(redact.Masked(process.Command, MaxText), 1000)
		e.Process = &process
	}
	return e
}

// maskedConfig masks each string of a frozen configuration and keeps its shape.
func maskedConfig(document json.RawMessage) json.RawMessage {
	var settings struct {
		Notify []string `json:"notify"`
	}
	_ = json.Unmarshal(document, &settings) // The loop below stops at the same error.
	var masked []byte
	decoder := json.NewDecoder(bytes.NewReader(document))
	for start := int64(0); ; start = decoder.InputOffset() {
		token, err := decoder.Token()
		if err != nil {
			return masked
		}
		raw := document[start:decoder.InputOffset()]
		if s, isString := token.(string); isString {
			if slices.Contains(settings.Notify, s) {
				s = redact.Notifier(s)
			}
			quoted, _ := json.Marshal(redact.Text(s)) // A string always encodes.
			masked, raw = append(masked, raw[:bytes.IndexByte(raw, '"')]...), quoted
		}
		masked = append(masked, raw...)
	}
}
