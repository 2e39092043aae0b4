package recovery

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"reanchor/internal/brief"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
)

func TestMessagesNeverOverfillAnAnswer(t *testing.T) {
	s := newSession(t, nil)
	for _, message := range []string{"a", "b"} {
		s.record(event.Posted(strings.Repeat(message+" ", 2500)))
	}
	s.want(s.prompt("Go on.").Specific.Context, "a a", "!b b")
	s.want(s.begin("true").Specific.Context, "!a a", "b b")
}

func TestParallelHooksDeliverAMessageOnce(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("Go on.")
	s.record(event.Posted("MESSAGE"))
	synctest.Test(t, func(*testing.T) {
		second := make(chan string, 1)
		first := s.answerSlowly(func() {
			go func() { second <- s.answerSlowly(func() {}) }()
			synctest.Wait() // The second hook has finished, or waits for the first.
		})
		s.want(first, "MESSAGE")
		s.want(<-second, "!MESSAGE")
	})
}

func TestAMessageThatArrivesDuringADeliveryIsKept(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("Go on.")
	post := func(text string) { s.record(event.Posted(text)) }
	for range 16 { // The queue is full, so the next message pushes the oldest out.
		post("EARLY")
	}
	s.want(s.answerSlowly(func() { post("LATE") }), "EARLY", "!LATE")
	s.want(s.begin("true").Specific.Context, "LATE", "!EARLY")
}

func TestContextUseWarningsComeOncePerContext(t *testing.T) {
	s := newSession(t, map[string]string{".context/config.yaml": "context: {window: 1000}"})
	transcript := filepath.Join(t.TempDir(), "transcript.jsonl")
	at := func(tokens int) string {
		fixture.Write(t, transcript, fmt.Sprintf(`{"type":"assistant","message":{"model":"new","usage":{"input_tokens":%d}}}`+"\n", tokens))
		r := s.send(payload{Event: "PostToolUse", Tool: "Grep", Transcript: transcript})
		return r.Specific.Context + r.Notice
	}
	const asks, suggests = "save notes on what is done", "reanchor handoff"
	s.want(at(699), "!"+asks)
	s.want(at(700), asks, "70%", "!"+suggests)
	s.want(at(799), "!"+asks, "!"+suggests)
	s.want(at(800), "!"+asks, suggests)
	s.want(at(900), "!"+asks, "!"+suggests)
	s.compact()
	s.want(at(750), asks)
}

func TestMissedBriefComesOnceWithTheNextHook(t *testing.T) {
	s := newSession(t, nil)
	s.send(payload{Event: "PreCompact"})
	s.send(payload{Event: "PostCompact"})
	var briefs atomic.Int32
	var hooks sync.WaitGroup
	for range 8 {
		hooks.Go(func() {
			if strings.HasPrefix(s.try(s.toolCall("PreToolUse", "ls")).Specific.Context, brief.Heading) {
				briefs.Add(1)
			}
		})
	}
	hooks.Wait()
	if briefs.Load() != 1 {
		t.Errorf("got %d briefs, want 1", briefs.Load())
	}
}

func TestBriefArrivesWithoutAStateDirectory(t *testing.T) {
	s := newSession(t, nil)
	lost := compacted
	lost.Transcript = filepath.Join(t.TempDir(), "session.jsonl")
	fixture.Write(t, lost.Transcript, pastCall(s, "Write", toolInput{Path: filepath.Join(s.dir, "new.go")}, "echo 'package a' >new.go"))
	fixture.Must(t, os.RemoveAll(s.run.Store().Dir))
	r := s.try(lost)
	s.want(r.Specific.Context, "compacted", "untracked new.go", "Expired")
	s.want(r.Notice, "cannot find this launch's run")
}
