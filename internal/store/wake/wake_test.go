package wake

import (
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestPromptIsDeliveredAtMostOnce(t *testing.T) {
	dir, prompt := t.TempDir(), strings.Repeat("[reanchor] go on\n", 10_000)
	if Send(dir, "too early") {
		t.Error("sent to nobody")
	}
	waiting, taken := make(chan struct{}), make(chan string)
	announce := sync.OnceFunc(func() { close(waiting) })
	go func() {
		text, _ := Await(dir, func(bool) bool { announce(); return true })
		taken <- text
	}()
	<-waiting
	if _, sent := Await(dir, func(bool) bool { t.Error("a second hook waits"); return false }); sent {
		t.Error("a second hook took a prompt")
	}
	if !Send(dir, prompt) || <-taken != prompt {
		t.Error("the prompt did not arrive whole")
	}
	if Send(dir, "too late") {
		t.Error("sent to a hook that is gone")
	}
}

func TestUndeliveredPromptIsTakenBack(t *testing.T) {
	dir := t.TempDir()
	Await(dir, func(bool) bool {
		if Send(dir, "lost") {
			t.Error("sent to a hook that is leaving")
		}
		return false
	})
	calls := 0
	if text, sent := Await(dir, func(bool) bool { calls++; return calls == 1 }); sent {
		t.Errorf("the next hook got %q", text)
	}
}

func TestAReaderThatIsGoneIsNoticed(t *testing.T) {
	for name, open := range map[string]func() ([2]int, error){
		"pipe":   func() (fds [2]int, err error) { err = unix.Pipe(fds[:]); return fds, err },
		"socket": func() ([2]int, error) { return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0) },
	} {
		fds, err := open()
		if err != nil || !hasReader(fds[1]) {
			t.Fatalf("%s: no reader at first: %v", name, err)
		}
		_ = unix.Close(fds[0])
		if hasReader(fds[1]) {
			t.Errorf("%s: a reader after its end was closed", name)
		}
		_ = unix.Close(fds[1])
	}
}
