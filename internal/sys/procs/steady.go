package procs

import (
	"os"
	"sync"
	"time"
)

// settleTimeout bounds the wait for processes that are starting a program or ending.
const settleTimeout = 50 * time.Millisecond

// image tells one program of a process from the next. It is empty where the system does not say.
type image struct {
	code, stack string
	unloaded    bool // between two programs, or ending: it shows no arguments and no environment
}

// imagesUnavailable holds on an emulated kernel that shows every process as unloaded.
var imagesUnavailable = sync.OnceValue(func() bool {
	self, _ := readEntry(os.Getpid())
	return self.image.unloaded
})

// readWhileStable repeats read until the process ran one program from its start to its end, and reports
// whether it did. It gives up at the deadline, or when the process has ended.
func readWhileStable(e entry, deadline time.Time, read func(entry)) bool {
	for {
		read(e)
		after, alive := liveEntry(e.ProcessID)
		switch {
		case !alive:
			return false
		case after.image == e.image && (!e.image.unloaded || imagesUnavailable()):
			return true
		case time.Now().After(deadline):
			return false
		case after.image.unloaded:
			time.Sleep(200 * time.Microsecond)
		}
		e = after
	}
}
