package link

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/self"
	"reanchor/internal/sys/spawn"
)

const (
	// A server sends these two lines before its frames. They are in the first protocol, JSON lines,
	// whose clients print the error and exit.
	versionLine = `{"Offer":{},"Protocol":2}` + "\n"
	refusalLine = `{"Outcome":{"Status":1,"Error":"a newer reanchor started this run, which is still running; attach with that version"}}` + "\n"

	// acceptRetry is the pause after a failure to accept, such as a lack of descriptors.
	acceptRetry = time.Second
)

// Listen opens a launch's socket. Its directory is owner-only from the start.
func Listen(launch store.Launch) (listener *net.UnixListener, err error) {
	err = inDir(launch.Dir, func(address *net.UnixAddr) error {
		listener, err = net.ListenUnix("unix", address)
		if err != nil {
			return err
		}
		listener.SetUnlinkOnClose(false) // By then the relative name means another file.
		return os.Chmod(store.SocketName, 0o600)
	})
	return listener, err
}

// Accept serves each connection from our own user in a goroutine, until the listener is closed.
func Accept(listener *net.UnixListener, serve func(*Conn)) {
	for {
		socket, err := listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(acceptRetry)
			continue
		}
		if _, sameUser := peerOf(socket); !sameUser {
			_ = socket.Close()
			continue
		}
		go func() {
			_, _ = io.WriteString(socket, versionLine+refusalLine) // serve notices a client that is gone.
			serve(NewConn(socket))
		}()
	}
}

// Dial connects to a launch's socket. If the server speaks another protocol, the error is an
// OtherBuildError. Dial sends nothing, so a client that is attached to that server stays attached.
func Dial(launch store.Launch) (*Conn, error) {
	var socket *net.UnixConn
	err := inDir(launch.Dir, func(address *net.UnixAddr) (err error) {
		socket, err = net.DialUnix("unix", nil, address)
		return err
	})
	if err != nil {
		return nil, err
	}
	reader := bufio.NewReader(socket)
	line, _ := reader.ReadSlice('\n') // If the server has hung up, the Conn reports that.
	if len(line) == 0 || string(line) == versionLine {
		_, _ = reader.Discard(len(refusalLine))
		return newConn(socket, reader), nil
	}
	defer socket.Close()
	pid, sameUser := peerOf(socket)
	if !sameUser {
		return nil, errors.New("it belongs to another user") // That user's executable must not be run.
	}
	return nil, OtherBuildError{pid}
}

// inDir names the socket from inside its directory, because an address holds only about 100 bytes.
// Nothing else in the process may depend on the working directory meanwhile.
func inDir(dir string, use func(*net.UnixAddr) error) error {
	if here, err := os.Open("."); err == nil {
		defer func() { _, _ = here.Chdir(), here.Close() }()
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	return use(&net.UnixAddr{Net: "unix", Name: store.SocketName})
}

func peerOf(socket *net.UnixConn) (pid int, sameUser bool) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid, sameUser = peerCredentials(int(fd)) })
	}
	return pid, sameUser
}

// OtherBuildError means that the server is of a build with another protocol.
type OtherBuildError struct{ pid int }

func (OtherBuildError) Error() string { return "another version of reanchor started it" }

// Run runs the server's executable, which is usually the run's kept copy, and returns its exit status.
func (e OtherBuildError) Run(args ...string) (status int, err error) {
	path, content := procs.Executable(e.pid)
	running, err := os.Stat(content)
	if err != nil || self.IsThisBuild(content) {
		return 0, errors.New("its executable cannot be found")
	}
	// A deleted or replaced executable is run from a copy, because it starts its helpers by its own path.
	if named, err := os.Stat(path); err != nil || !os.SameFile(named, running) {
		dir, err := os.MkdirTemp("", "reanchor-build-")
		if err != nil {
			return 0, err
		}
		defer os.RemoveAll(dir)
		path = filepath.Join(dir, "reanchor")
		data, err := os.ReadFile(content)
		if err := errors.Join(err, os.WriteFile(path, data, 0o700)); err != nil {
			return 0, err
		}
	}
	return runInOurJob(exec.Command(path, args...))
}

// runInOurJob runs cmd on our streams, and forwards our signals to it. It does not replace this
// process, because supervisor.Attach must return to its caller.
func runInOurJob(cmd *exec.Cmd) (status int, err error) {
	cmd.SysProcAttr = spawn.HangUpWithParent()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	runtime.LockOSThread() // The child gets SIGHUP when the thread that started it ends.
	defer runtime.UnlockOSThread()
	signals := process.CatchSignals()
	defer close(signals)
	defer signal.Stop(signals)
	wait, err := spawn.Start(cmd)
	if err != nil {
		return 0, err
	}
	var forwarded atomic.Bool
	go func() {
		for sig := range signals {
			forwarded.Store(true)
			_ = cmd.Process.Signal(sig)
		}
	}()
	exit, failed := errors.AsType[*exec.ExitError](wait())
	switch {
	case failed && exit.Exited():
		return exit.ExitCode(), nil
	case failed && !forwarded.Load():
		return process.ExitSignalBase + int(exit.Sys().(syscall.WaitStatus).Signal()), nil
	}
	return 0, nil // Ctrl-C reaches the child twice, and our copy may kill it while it exits.
}
