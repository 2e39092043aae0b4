package gemini

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/text/textfile"
)

// maxHeader exceeds a path, and a transcript's first line.
const maxHeader = 16 << 10

// RepliedSessions looks through the transcripts of the process's project.
func (a Adapter) RepliedSessions(process agent.Process) (sessions []string) {
	projects := filepath.Join(cmp.Or(agent.Getenv(process.Env, homeVariable), agent.Getenv(process.Env, "HOME")), ".gemini", "tmp")
	entries, _ := os.ReadDir(projects) // Without the list, nothing is found.
	for _, entry := range entries {
		project := filepath.Join(projects, entry.Name())
		if strings.TrimSpace(string(textfile.ReadStart(filepath.Join(project, ".project_root"), maxHeader))) != process.Dir {
			continue
		}
		names, _ := fs.Glob(os.DirFS(project), "chats/session-*.jsonl")
		for _, name := range names {
			transcript := filepath.Join(project, name)
			first, _, _ := bytes.Cut(textfile.ReadStart(transcript, maxHeader), []byte("\n"))
			header := agent.Lenient[struct {
				SessionID string
				StartTime time.Time
			}](first)
			if header.StartTime.After(process.Started) && a.ContextUsage(transcript).Time.After(process.Started) {
				sessions = append(sessions, header.SessionID)
			}
		}
	}
	return sessions
}
