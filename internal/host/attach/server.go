package attach

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"reanchor/internal/host"
	"reanchor/internal/host/link"
	"reanchor/internal/host/process"
	"reanchor/internal/host/screen"
	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/text/redact"
)

// drainTimeout is how long the server waits for a client to read the end of the run.
const drainTimeout = time.Minute

type attachServer struct {
	outputHub
	hostProcess *link.Helper
	agent       int
	// flushes has a function for each of the agent's streams, which passes on its unread output.
	flushes []func()
	// starterGone is closed when the process that started the run has disconnected.
	starterGone chan struct{}
}

// runServer is the attach server's process. It returns the run's status.
func runServer(starter *link.Conn) int {
	config, ok := (<-starter.Inbox).(link.ServerConfig)
	if !ok {
		return refuseToRun()
	}
	s := &attachServer{starterGone: make(chan struct{})}
	s.logOutput, s.log.launch = config.LogOutput, store.OpenLaunch(config.Host.Plan.Launch)
	logged := s.log.launch.MarkLogging()
	signals := process.CatchSignals()
	first := s.setClient(starter, nil)
	first.noOutput = config.Detach

	result := link.Outcome{Status: process.ExitFault}
	if err := s.start(config); err != nil {
		result.Error = err.Error()
	} else {
		go func() {
			defer close(s.starterGone)
			s.serveClient(starter, first)
		}()
		reported := s.serveHost(signals)
		result = waitForHost(s.hostProcess, s.agent, reported, s.flush)
		s.tap.Flush()
	}

	result.Summary = host.ExitLines(s.log.launch)
	s.catchUp()
	for _, line := range result.Lines() {
		s.logOnly([]byte("reanchor: " + redact.Plain(line) + "\n"))
	}
	s.log.launch.Remove()
	logged()
	sent := s.end(result)
	if sent != nil {
		select {
		case <-sent:
		case <-time.After(drainTimeout):
		}
	}
	return result.Status
}

func (s *attachServer) start(config link.ServerConfig) error {
	stdout, stderr := link.Inherited(config.Stdout), link.Inherited(config.Stderr)
	listener, err := link.Listen(s.log.launch)
	if err != nil {
		return fmt.Errorf("cannot open a socket in the state directory: %w; set REANCHOR_STATE_DIR to a directory on a local disk", err)
	}
	cmd := &exec.Cmd{SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	sinkForStderr := s.show
	if config.Host.Piped {
		cmd.Stdout, err = s.pipe(stdout, s.show)
	} else {
		err = s.openScreen(cmd, config)
		sinkForStderr = func(output []byte, _ bool) { s.logOnly(output) }
	}
	cmd.Stderr = cmd.Stdout
	if err == nil && config.Split {
		cmd.Stderr, err = s.pipe(stderr, sinkForStderr)
	}
	if err != nil {
		return err
	}
	_ = procs.Adopt() // The host's children become ours if it is killed.
	s.hostProcess, err = link.StartHelper(link.RoleHost, cmd)
	if err != nil {
		return err
	}
	_ = link.Inherited(config.Host.Input).Close() // Otherwise its writer would not notice the agent's exit.
	s.host = s.hostProcess.Conn
	s.startTap(host.Plan(config.Host.Plan), config.Size)
	s.host.Send(config.Host)
	go link.Accept(listener, s.serveNewClient)
	return nil
}

// openScreen opens a PTY, and makes it the output and the controlling terminal of cmd.
func (s *attachServer) openScreen(cmd *exec.Cmd, config link.ServerConfig) (err error) {
	s.screen, err = terminal.OpenDetached(config.Settings, config.Size)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = s.screen.TTY, true, syscall.Stdout
	s.pump(s.screen.Master, func(output []byte) { s.show(output, false) })
	return nil
}

// startTap must be called before the agent starts, so that the tap misses no output.
func (s *attachServer) startTap(p host.Plan, size terminal.Size) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.screen == nil {
		s.tap = newActivityTap(p, s.host, screen.Watch(p, nil, size))
		return
	}
	s.tap = newActivityTap(p, s.host, screen.Watch(p, s.screen.Master, size))
	s.screen.Tap = s.tap
}

// serveNewClient sends the Offer. The client replaces the current one only when it answers with its size.
func (s *attachServer) serveNewClient(conn *link.Conn) {
	defer conn.Close()
	conn.Send(link.Offer{Screen: s.screen != nil})
	if size, ok := (<-conn.Inbox).(terminal.Size); ok {
		s.serveClient(conn, s.setClient(conn, &size))
	}
}

// pipe returns a stream for the agent, whose output goes to sink and, if it is not nil, to copyTo.
func (s *attachServer) pipe(copyTo *os.File, sink func(output []byte, mirrored bool)) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("cannot open a pipe for the output: %w", err)
	}
	write := mirror(copyTo, s.starterGone)
	s.pump(r, func(output []byte) {
		sink(output, copyTo != nil)
		write(output)
	})
	return w, nil
}

func (s *attachServer) pump(from *os.File, sink func([]byte)) {
	stop := terminal.Pump(from, sink)
	s.flushes = append(s.flushes, func() {
		stop()
		stop = terminal.Pump(from, sink)
	})
}

func (s *attachServer) flush() {
	for _, flush := range s.flushes {
		flush()
	}
}

// serveHost handles messages and signals until the host reports the outcome. It returns nil if the host is lost.
func (s *attachServer) serveHost(signals <-chan os.Signal) *link.Outcome {
	for {
		select {
		case sig := <-signals:
			s.host.Send(sig)
		case m := <-s.host.Inbox:
			switch m := m.(type) {
			case nil:
				return nil
			case link.Outcome:
				return &m
			case link.AgentStarted:
				s.agent = m.PID
				s.post(m)
			case link.ResetTerminal:
				s.agent = 0
				if s.screen != nil {
					s.flush()
					s.screen.Reset()
					s.post(m)
				}
				s.tap.Flush()
				s.host.Send(link.TerminalWasReset{})
			case link.Keys:
				s.screen.Type(string(m))
			case link.BriefPending:
				s.tap.NotifyBriefPending()
			case link.AgentStopped:
				s.agentStopped()
			}
		}
	}
}

// mirror returns a function that writes to one of the starter's redirected streams. A pipe gets every
// byte, so a slow reader blocks the agent as it would without us, but only until the starter is gone.
// A file gets the output to the end.
func mirror(to *os.File, starterGone <-chan struct{}) (write func([]byte)) {
	if info, err := to.Stat(); err != nil || info.Mode().IsRegular() {
		return func(output []byte) { _, _ = to.Write(output) } // A nil file only returns errors.
	}
	pieces, written := make(chan []byte), make(chan struct{}, 1)
	go func() {
		defer to.Close()
		for {
			select {
			case piece := <-pieces:
				_, _ = to.Write(piece) // The run continues without a reader.
				written <- struct{}{}
			case <-starterGone:
				return
			}
		}
	}()
	return func(output []byte) {
		select {
		case pieces <- bytes.Clone(output):
			select {
			case <-written:
			case <-starterGone:
			}
		case <-starterGone:
		}
	}
}
