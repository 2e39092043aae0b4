package wake

import (
	"os"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"reanchor/internal/store"
	"reanchor/internal/sys/fsutil"
)

const (
	pollInterval = 10 * time.Millisecond
	// recheckInterval is how often a waiting hook checks that it is still wanted.
	recheckInterval = 2 * time.Second
	// peerTimeout is how long one side waits for the other, which may be just starting or exiting.
	peerTimeout = time.Second
)

// Send passes text to the hook that waits in the launch's directory, and reports whether one took it. It
// returns within about two seconds.
func Send(dir, text string) bool {
	launch := store.OpenLaunch(dir)
	hookWaits := waitFor(func() bool { return fsutil.Locked(launch.WakeLock()) })
	if !hookWaits {
		return false
	}
	if err := renameio.WriteFile(launch.WakeFile(), []byte(text), 0o600); err != nil {
		return false
	}
	waitFor(func() bool {
		Ring(dir)
		_, err := os.Stat(launch.WakeFile())
		return err != nil
	})
	return os.IsNotExist(os.Remove(launch.WakeFile()))
}

// Ring makes the waiting hook look for a prompt, and ask again whether it is wanted.
func Ring(dir string) {
	if fifo, err := os.OpenFile(store.OpenLaunch(dir).WakeFIFO(), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		_, _ = fifo.WriteString("\n")
		_ = fifo.Close()
	}
}

func waitFor(done func() bool) bool {
	for deadline := time.Now().Add(peerTimeout); !done(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Await waits for the host's prompt while wanted returns true. It is told whether a Ring has come since it was last asked,
// so that it can leave out a costly check otherwise. Await gives up if another hook is waiting.
func Await(dir string, wanted func(rung bool) bool) (text string, sent bool) {
	launch := store.OpenLaunch(dir)
	release, err := fsutil.Lock(launch.WakeLock(), peerTimeout)
	if err != nil {
		return "", false
	}
	defer release()
	_ = syscall.Mkfifo(launch.WakeFIFO(), 0o600) // An earlier hook may have made it.
	fifo, err := unix.Open(launch.WakeFIFO(), unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", false
	}
	defer unix.Close(fifo)
	for rung := true; wanted(rung); {
		prompt, err := os.ReadFile(launch.WakeFile())
		if err == nil {
			err = os.Remove(launch.WakeFile())
		}
		if err == nil {
			return string(prompt), true
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fifo), Events: unix.POLLIN}}, int(recheckInterval.Milliseconds()))
		n, _ := unix.Read(fifo, make([]byte, 256))
		rung = n > 0
	}
	return "", false
}

// ParentAlive returns a function that reports whether the parent can still read our standard error. The pipe
// also reveals a parent that died before this call, which the parent's PID cannot.
func ParentAlive() func() bool {
	parent := os.Getppid()
	return func() bool { return hasReader(unix.Stderr) && os.Getppid() == parent }
}

// hasReader has to ask for an event, because the poll of macOS otherwise watches nothing.
func hasReader(fd int) bool {
	watched := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
	_, _ = unix.Poll(watched, 0) // An interrupted poll proves nothing.
	return watched[0].Revents&(unix.POLLHUP|unix.POLLERR) == 0
}
