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

// Adapter is the agent.Adapter for Claude Code.
type Adapter struct{}

var _ agent.Adapter = Adapter{}

// Name implements agent.Adapter.
func (Adapter) Name() string { return "claude" }

// ProcessSignature implements agent.Adapter.
func (Adapter) ProcessSignature() procs.ProcessSignature {
	return procs.ProcessSignature{
		Program: "claude", CommandVar: "CLAUDE_CODE_EXECPATH", HelperVar: "CLAUDE_PROJECT_DIR",
		Sandbox: []string{"bwrap"}, Preamble: "pwd -P >|",
	}
}

// offlineState gets Claude Code past its first-run screens, which would call the real API.
// It knows a key by its last 20 characters.
const offlineState = `{
  "hasCompletedOnboarding": true,
  "hasSeenAutoDefaultNudge": true,
  "theme": "dark",
  "customApiKeyResponses": {"approved": ["00000000000000000000"], "rejected": []},
  "projects": {%s: {"hasTrustDialogAccepted": true}}
}
`

// offlineSettings leaves the automatic permission mode, whose classifier no script plays.
const offlineSettings = `{"permissions": {"defaultMode": "default", "allow": ["Bash", "Read", "Edit", "Write", "Agent", "Skill"]}}
`

// OfflineSetup implements agent.Adapter.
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
	// maxHead bounds a read from the start of a file. It is above the longest task that a model can write.
	maxHead = 2 << 20
	// maxEnd bounds the search for the last reply. It is above a reply's results, images aside.
	maxEnd = 2 << 20
	// maxTail bounds what is kept of a background command's output.
	maxTail = 16 << 10
)

// firstRows gives the rows at the start of a transcript.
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

// readOutputTail gives the end of a file, from the start of a line: half a secret would escape masking.
func readOutputTail(path string) string {
	last := string(textfile.ReadEnd(path, maxTail))
	if fileSize(path) > maxTail {
		_, last, _ = strings.Cut(last, "\n")
	}
	return last
}

// fileSize is -1 for anything but a regular file.
func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	return info.Size()
}

// firstFile is the first of the paths that is a file.
func firstFile(paths []string) string {
	for _, path := range paths {
		if fileSize(path) >= 0 {
			return path
		}
	}
	return ""
}
