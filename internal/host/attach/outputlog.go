package attach

import (
	"bytes"
	"io"
	"os"

	"reanchor/internal/store"
	"reanchor/internal/text/redact"
)

const (
	outputLog = "output.log"
	// maxOutputLog is the size at which the log becomes output.log.1, in place of the last such.
	maxOutputLog = 8 << 20
	// maxRecent bounds the output that a new viewer is shown.
	maxRecent = 16 << 10
)

// capture keeps output in the directory of a launch's run. What the disk does not take is dropped:
// that must not harm the agent.
type capture struct {
	launch store.Launch
	file   *os.File
	size   int64
	recent []byte
}

func (c *capture) write(output []byte) {
	c.recent = append(c.recent, output...)
	if len(c.recent) > maxRecent {
		c.recent = c.recent[len(c.recent)-maxRecent:]
	}
	run, err := c.launch.Run()
	if err != nil {
		return
	}
	path := run.File(outputLog)
	if c.file == nil || c.file.Name() != path {
		c.open(path)
	}
	if c.size+int64(len(output)) > maxOutputLog {
		_ = c.file.Close()
		c.file = nil
		if os.Rename(path, path+".1") != nil {
			_ = os.Remove(path)
		}
		c.open(path)
	}
	n, _ := c.file.Write(output)
	c.size += int64(n)
}

// open takes along what is in the file so far: a launch that turns out to continue an earlier run
// moves to that one, and its own is removed.
func (c *capture) open(path string) {
	left := c.file
	c.file, _ = os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600) // a nil file refuses every call
	if left != nil {
		_, _ = io.Copy(c.file, io.NewSectionReader(left, 0, c.size))
		_ = left.Close()
	}
	c.size, _ = c.file.Seek(0, io.SeekEnd)
}

// recentText is the latest output as plain text. Its old queries would provoke new replies.
func (c *capture) recentText() []byte {
	lines := c.recent
	if len(lines) == maxRecent {
		lines = lines[bytes.IndexByte(lines, '\n')+1:]
	}
	return []byte(redact.Plain(string(bytes.ReplaceAll(lines, []byte("\r\n"), []byte("\n")))))
}
