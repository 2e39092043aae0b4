package codex

import (
	"bytes"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/procs"
)

// RepliedSessions relies on Codex keeping a session's rollout open.
func (a Adapter) RepliedSessions(process agent.Process) (sessions []string) {
	for _, path := range procs.OpenFiles(process.PIDs...) {
		name, isLog := strings.CutSuffix(filepath.Base(path), ".jsonl")
		if isLog && strings.HasPrefix(name, "rollout-") && a.ContextUsage(path).Time.After(process.Started) {
			sessions = append(sessions, name[max(0, len(name)-threadIDLength):])
		}
	}
	return sessions
}

func (Adapter) CommandThatRan(line []byte) string {
	if !bytes.Contains(line, []byte(`"type":"CommandExecution"`)) {
		return ""
	}
	ran := agent.Lenient[record](line).Payload.Item
	if ran.Type != "CommandExecution" || ran.Exit == nil || ran.Status == "declined" || ran.Source == "user_shell" {
		return ""
	}
	return ran.ID
}
