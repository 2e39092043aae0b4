package claude

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"reanchor/internal/agent"
)

// RepliedSessions reads the file in which each of Claude Code's processes names its session.
func (a Adapter) RepliedSessions(process agent.Process) (sessions []string) {
	config := configDir(process.Env)
	for _, pid := range process.PIDs {
		session := agent.Lenient[struct{ SessionID string }](readHead(filepath.Join(config, "sessions", fmt.Sprint(pid, ".json")))).SessionID
		if isUUID(session) && a.ContextUsage(findTranscript(config, session)).Time.After(process.Started) {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// findTranscript returns "" for a session that has none yet.
func findTranscript(config, session string) string {
	projects := filepath.Join(config, "projects")
	if found, _ := fs.Glob(os.DirFS(projects), "*/"+session+".jsonl"); len(found) > 0 {
		return filepath.Join(projects, found[0])
	}
	return ""
}

// CommandThatRan recognises the result of a shell command. One that was refused has neither output nor a status.
func (Adapter) CommandThatRan(line []byte) string {
	if !bytes.Contains(line, []byte(`"toolUseResult":{"stdout":`)) && !bytes.Contains(line, []byte(`"toolUseResult":"Error: Exit code `)) {
		return ""
	}
	if r := agent.Lenient[row](line); r.Type == "user" {
		return r.Message.Content.result
	}
	return ""
}
