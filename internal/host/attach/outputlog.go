package attach

import (
	"bytes"
	"io"
	"os"

	"reanchor/internal/store"
	"reanchor/internal/text/redact"
)

const (
	// maxOutputLog is the size at which the log is rotated.
	maxOutputLog = 8 << 20
	// maxRecent bounds the earlier output that a new client is shown.
	maxRecent = 16 << 10
)

// outputLog writes the output to the run's directory. It ignores errors, which must not harm the agent.
type outputLog struct {
	launch store.Launch
	file   *os.File
	size   int64
	recent []byte
}

func (l *outputLog) write(output []byte) {
	l.recent = append(l.recent, output...)
	if len(l.recent) > maxRecent {
		l.recent = l.recent[len(l.recent)-maxRecent:]
	}
	run, err := l.launch.Run()
	if err != nil {
		return
	}
	path := run.OutputLog()
	if l.file == nil || l.file.Name() != path {
		l.open(path)
	}
	if l.size+int64(len(output)) > maxOutputLog {
		_ = l.file.Close()
		l.file = nil
		if err := os.Rename(path, run.OlderOutputLog()); err != nil {
			_ = os.Remove(path)
		}
		l.open(path)
	}
	n, _ := l.file.Write(output)
	l.size += int64(n)
}

// open switches to path and copies the output so far. A launch that turns out to continue an earlier run moves
// to that run, and its own is removed.
func (l *outputLog) open(path string) {
	previous := l.file
	l.file, _ = os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600) // A nil file only returns errors.
	if previous != nil {
		_, _ = io.Copy(l.file, io.NewSectionReader(previous, 0, l.size))
		_ = previous.Close()
	}
	l.size, _ = l.file.Seek(0, io.SeekEnd)
}

// recentText returns the latest output as plain text, because a terminal would answer its old queries again.
func (l *outputLog) recentText() []byte {
	lines := l.recent
	if len(lines) == maxRecent {
		lines = lines[bytes.IndexByte(lines, '\n')+1:]
	}
	return []byte(redact.Plain(string(bytes.ReplaceAll(lines, []byte("\r\n"), []byte("\n")))))
}
