package wake

import (
	"os"
	"path/filepath"
	"syscall"
	"time"

	"reanchor/internal/sys/fsutil"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

const (
	tick = 10 * time.Millisecond
	// recheck is how often a hook that nobody rings for asks whether it is still wanted.
	recheck = 2 * time.Second
	// patience is how long one side waits for the other, which may be just coming or going.
	patience = time.Second
)

func wordFile(dir string) string { return filepath.Join(dir, "wake") }
func bellFile(dir string) string { return filepath.Join(dir, "wake.bell") }
func lockFile(dir string) string { return filepath.Join(dir, "wake.lock") }

// Send hands text to the hook that waits in the launch's directory, and says whether one took it.
// It returns within about two seconds.
func Send(dir, text string) bool {
	if !soon(func() bool { return fsutil.Locked(lockFile(dir)) }) || renameio.WriteFile(wordFile(dir), []byte(text), 0o600) != nil {
		return false
	}
	soon(func() bool {
		if bell, err := os.OpenFile(bellFile(dir), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			_, _ = bell.WriteString("\n")
			_ = bell.Close()
		}
		_, err := os.Stat(wordFile(dir))
		return err != nil
	})
	return os.IsNotExist(os.Remove(wordFile(dir)))
}

func soon(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(tick) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Await waits for the host's word while wanted holds. It gives up if another hook already waits.
func Await(dir string, wanted func() bool) (text string, sent bool) {
	release, err := fsutil.Lock(lockFile(dir), patience)
	if err != nil {
		return "", false
	}
	defer release()
	_ = syscall.Mkfifo(bellFile(dir), 0o600) // An earlier hook may have made it.
	bell, err := unix.Open(bellFile(dir), unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", false
	}
	defer unix.Close(bell)
	for wanted() {
		if word, err := os.ReadFile(wordFile(dir)); err == nil && os.Remove(wordFile(dir)) == nil {
			return string(word), true
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(bell), Events: unix.POLLIN}}, int(recheck.Milliseconds()))
		_, _ = unix.Read(bell, make([]byte, 256))
	}
	return "", false
}
