package demo

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// selfVariable holds our own path, and serverVariable the file in which the server is noted.
	selfVariable   = "DEMO_PROGRAM"
	serverVariable = "DEMO_SERVER_FILE"
	// serverLifetime outlasts the demo, and ends a server whose demo was killed.
	serverLifetime = 2 * timeLimit
)

// server is the story's development server.
type server struct{ pid, port int }

// startServer leaves a detached process that holds a listening port, as a daemon does.
func startServer(out io.Writer) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	cmd := exec.Command(os.Getenv(selfVariable), "stand-in", "listen")
	cmd.Args[0] = "dev-server"
	cmd.ExtraFiles = []*os.File{socket}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	fmt.Fprintln(out, "listening on port", port)
	return os.WriteFile(os.Getenv(serverVariable), fmt.Appendln(nil, cmd.Process.Pid, port), 0o600)
}

// holdPort is the server's whole life: it keeps the socket that it inherited open.
func holdPort() { time.Sleep(serverLifetime) }

func readServer(path string) (server, error) {
	var s server
	data, err := os.ReadFile(path)
	if err == nil {
		_, err = fmt.Sscan(string(data), &s.pid, &s.port)
	}
	return s, err
}
