package attach

import (
	"errors"
	"net"
	"os"
	"time"

	"reanchor/internal/store"
)

const (
	socketName = "attach.sock"
	// acceptRetry is the pause after a failure to accept, such as a lack of descriptors.
	acceptRetry = time.Second
)

// listen opens a launch's socket. Its directory is owner-only from the start.
func listen(launch store.Launch) (listener *net.UnixListener, err error) {
	err = within(launch.Dir, func(address *net.UnixAddr) error {
		listener, err = net.ListenUnix("unix", address)
		if err != nil {
			return err
		}
		listener.SetUnlinkOnClose(false) // by then the name means another file
		return os.Chmod(socketName, 0o600)
	})
	return listener, err
}

func dial(launch store.Launch) (conn *net.UnixConn, err error) {
	err = within(launch.Dir, func(address *net.UnixAddr) error {
		conn, err = net.DialUnix("unix", nil, address)
		return err
	})
	return conn, err
}

// within names the socket from inside its directory, since an address holds only about 100 bytes.
// Nothing else in the process may depend on the working directory meanwhile.
func within(dir string, use func(*net.UnixAddr) error) error {
	if here, err := os.Open("."); err == nil {
		defer func() { _, _ = here.Chdir(), here.Close() }()
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	return use(&net.UnixAddr{Net: "unix", Name: socketName})
}

// accept serves each connection of our own user, until the listener is closed.
func accept(listener *net.UnixListener, serve func(*link)) {
	for {
		conn, err := listener.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptRetry)
		case isOurs(conn):
			go serve(newLink(conn))
		default:
			_ = conn.Close()
		}
	}
}

func isOurs(conn *net.UnixConn) (ours bool) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			uid, err := peerUser(int(fd))
			ours = err == nil && uid == os.Geteuid()
		})
	}
	return ours
}
