package claude

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/procs"
	"reanchor/internal/text/textfile"
)

type Adapter struct{}

func (Adapter) Name() string { return "claude" }

func (Adapter) ProcessSignature() procs.ProcessSignature {
	return procs.ProcessSignature{
		Program: "claude", CommandVar: "CLAUDE_CODE_EXECPATH", HelperVar: "CLAUDE_PROJECT_DIR",
		Sandbox: []string{"bwrap"}, Preamble: "pwd -P >|",
	}
}

// offlineState skips Claude Code's first-run screens, which would call the real API. Claude Code identifies a key
// by its last 20 characters.
const offlineState = `{
  "hasCompletedOnboarding": true,
  "hasSeenAutoDefaultNudge": true,
  "theme": "dark",
  "customApiKeyResponses": {"approved": ["00000000000000000000"], "rejected": []},
  "projects": {%s: {"hasTrustDialogAccepted": true}}
}
`

// offlineSettings turns off the automatic permission mode, because the scripted model cannot play its classifier.
const offlineSettings = `{"permissions": {"defaultMode": "default", "allow": ["Bash", "Read", "Edit", "Write", "Agent", "Skill"]}}
`

func (Adapter) OfflineSetup(modelURL, project string) agent.OfflineSetup {
	return agent.OfflineSetup{
		Files: map[string]string{".claude.json": fmt.Sprintf(offlineState, agent.QuoteJSON(project)), ".claude/settings.json": offlineSettings},
		Env: []string{
			"ANTHROPIC_BASE_URL=" + modelURL,
			"ANTHROPIC_API_KEY=sk-ant-dummy-00000000000000000000",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_MAX_RETRIES=0",
			"DISABLE_AUTOUPDATER=1",
		},
	}
}

const (
	// maxHead exceeds the longest subagent task that a model can write.
	maxHead = 2 << 20
	// maxEnd exceeds the size of a reply and its tool results, unless they are images.
	maxEnd = 2 << 20
	// maxTail is how much of a background command's output is kept.
	maxTail = 16 << 10
)

func firstRows(path string) iter.Seq[row] {
	return func(yield func(row) bool) {
		for line := range bytes.Lines(readHead(path)) {
			if !yield(agent.Lenient[row](line)) {
				return
			}
		}
	}
}

func readHead(path string) []byte { return textfile.ReadStart(path, maxHead) }

func readEnd(path string) []byte { return textfile.ReadEnd(path, maxEnd) }

// readOutputTail drops a partial first line, because half a secret would escape masking.
func readOutputTail(path string) string {
	last := string(textfile.ReadEnd(path, maxTail))
	if fileSize(path) > maxTail {
		_, last, _ = strings.Cut(last, "\n")
	}
	return last
}

// fileSize returns -1 for anything but a regular file.
func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	return info.Size()
}

func firstFile(paths []string) string {
	for _, path := range paths {
		if fileSize(path) >= 0 {
			return path
		}
	}
	return ""
}
