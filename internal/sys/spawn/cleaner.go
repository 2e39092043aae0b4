package spawn

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// TokenVariable holds a Child's Token in its environment.
	TokenVariable = "REANCHOR_CHILD"
	// abandonedVariable holds the list with which the cleaner runs our program.
	abandonedVariable = "REANCHOR_ABANDONED"

	// cleanerScript waits in a shell, which is small, starts at once, and is spared by `pkill reanchor`.
	cleanerScript = `while read -r line; do list=$line; done; [ -z "$list" ] || ` + abandonedVariable + `=$list exec "$PROGRAM" host`
)

// Child is a command that is starting or running.
type Child struct {
	// PID is 0 until the start has returned. We may be killed before that, so the next three identify it too.
	PID     int
	Token   string
	Since   time.Time
	Session int // ours

	IsAgent bool
}

// cleaner is the state of this process's one cleaner.
var cleaner struct {
	sync.Mutex
	program  func() (string, error)
	watchers int
	children []*Child
	input    io.WriteCloser // nil if none is running
	wait     func() error
}

// EnableCleaner names a program that has the subcommand `host`. Until then Watch does nothing.
func EnableCleaner(program func() (string, error)) {
	cleaner.Lock()
	defer cleaner.Unlock()
	cleaner.program = program
}

// Watch makes the commands that are started before stop is called end with this process.
func Watch() (stop func()) {
	cleaner.Lock()
	defer cleaner.Unlock()
	cleaner.watchers++
	return func() {
		cleaner.Lock()
		defer cleaner.Unlock()
		cleaner.watchers--
		updateCleaner()
	}
}

// StartAgent is like Start for the agent, whose status the caller collects itself. It then calls ended.
func StartAgent(cmd *exec.Cmd) (ended func(), err error) {
	return startListed(cmd, &Child{IsAgent: true}, cmd.Start)
}

// startListed lists the command before it exists, so that it is never running and unknown to the cleaner.
func startListed(cmd *exec.Cmd, child *Child, start func() error) (unlist func(), err error) {
	cleaner.Lock()
	watched := cleaner.watchers > 0 && cleaner.program != nil
	cleaner.Unlock()
	if !watched {
		return func() {}, start()
	}
	child.Since = time.Now()
	child.Token = fmt.Sprintf("%d.%d.%p", os.Getpid(), child.Since.UnixNano(), child)
	child.Session, _ = unix.Getsid(0) // It cannot fail for the caller.
	cmd.Env = append(cmd.Environ(), TokenVariable+"="+child.Token)
	changeList(func() { cleaner.children = append(cleaner.children, child) })
	unlist = func() {
		changeList(func() {
			cleaner.children = slices.DeleteFunc(cleaner.children, func(c *Child) bool { return c == child })
		})
	}
	if err := start(); err != nil {
		unlist()
		return nil, err
	}
	changeList(func() { child.PID = cmd.Process.Pid })
	return unlist, nil
}

func changeList(change func()) {
	cleaner.Lock()
	defer cleaner.Unlock()
	change()
	updateCleaner()
}

// updateCleaner sends the list. It starts the cleaner when one is first needed, and again if that was killed.
func updateCleaner() {
	var list []byte
	if len(cleaner.children) > 0 {
		list, _ = json.Marshal(cleaner.children) // No field can fail.
	}
	list = append(list, '\n')
	if cleaner.input != nil {
		_, err := cleaner.input.Write(list)
		if err != nil || cleaner.watchers == 0 && len(cleaner.children) == 0 {
			_, _, cleaner.input = cleaner.input.Close(), cleaner.wait(), nil
		}
	}
	if cleaner.input == nil && len(cleaner.children) > 0 && startCleaner() == nil { // A command also works without one.
		_, _ = cleaner.input.Write(list)
	}
}

func startCleaner() error {
	program, err := cleaner.program()
	if err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", cleanerScript)
	cmd.Dir, cmd.Env = "/", []string{"PROGRAM=" + program}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // A signal to our group or from our terminal must miss it.
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	cleaner.wait, err = startAwaited(cmd)
	if err == nil {
		cleaner.input = input
	}
	return err
}

// IsOurToken reports whether this process gave out the token.
func IsOurToken(token string) bool { return strings.HasPrefix(token, strconv.Itoa(os.Getpid())+".") }

// IsCleaner recognizes a cleaner by its arguments.
func IsCleaner(args []string) bool { return len(args) == 3 && args[2] == cleanerScript }

// Abandoned returns the commands to end, if a cleaner has started this process.
func Abandoned() (children []Child) {
	_ = json.Unmarshal([]byte(os.Getenv(abandonedVariable)), &children) // Any other process has no list.
	return children
}
