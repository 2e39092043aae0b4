package gemini

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	resumeTimeout      = 10 * time.Second
	resumePollInterval = 10 * time.Millisecond
	// fileTimeSlack allows for a file's time, which comes from a coarser clock.
	fileTimeSlack = 20 * time.Millisecond
)

// awaitResume holds a prompt until Gemini has loaded the conversation that it is resuming, and returns that one's
// transcript. Its screen submits a first prompt to an empty conversation while the real one loads, so the model would
// answer without the past, and the prompt would then be dropped. The loading ends with a write to the transcript.
func awaitResume(transcript string, prompted time.Time) string {
	resumed := longestTranscriptOfSession(transcript)
	if resumed == transcript {
		return transcript
	}
	for began := time.Now(); time.Since(began) < resumeTimeout; time.Sleep(resumePollInterval) {
		if info, err := os.Stat(resumed); err != nil || info.ModTime().After(prompted.Add(-fileTimeSlack)) {
			return resumed
		}
	}
	return transcript
}

// longestTranscriptOfSession relies on the names, session-TIME-ID.jsonl. The empty conversation has the same ID.
func longestTranscriptOfSession(transcript string) string {
	dir, name := filepath.Split(transcript)
	if !strings.HasPrefix(name, "session-") {
		return transcript
	}
	longest, size := transcript, int64(0)
	entries, _ := os.ReadDir(dir) // Without the list, nothing is awaited.
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), name[strings.LastIndexByte(name, '-'):]) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Size() > size {
			longest, size = dir+entry.Name(), info.Size()
		}
	}
	return longest
}
