package gemini

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"reanchor/internal/testkit/fixture"
)

func TestAPromptWaitsUntilTheResumedConversationIsLoaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, began := t.TempDir(), time.Now()
		write := func(name, content string, at time.Time) string {
			path := filepath.Join(dir, name)
			fixture.Write(t, path, content)
			fixture.Must(t, os.Chtimes(path, at, at))
			return path
		}
		const name, past = "session-2026-01-05T06-10-e51709b5.jsonl", "a long conversation"
		resumed := write(name, past, began.Add(-time.Hour))
		empty, other := write("session-2026-01-05T07-10-e51709b5.jsonl", "{}", began), write("session-2026-01-05T07-10-0000aaaa.jsonl", "{}", began)
		want := func(from, to string, at time.Duration) {
			t.Helper()
			if got := awaitResume(from, began); got != to || time.Since(began).Round(time.Second) != at {
				t.Errorf("from %s got %s at %s, want %s at %s", from, got, time.Since(began), to, at)
			}
		}
		want(resumed, resumed, 0)
		want(other, other, 0)
		want(empty, empty, resumeTimeout)
		time.AfterFunc(time.Second+resumePollInterval/2, func() { write(name, past, time.Now()) }) // between two polls
		want(empty, resumed, resumeTimeout+time.Second)
	})
}
