package attach

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/host/screen"
	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/text/redact"
)

// drainTimeout is how long a keeper waits for a viewer to take the end of the run.
const drainTimeout = time.Minute

// keepOrder starts a keeper.
type keepOrder struct {
	Start   *startOrder
	Parting host.ExitSummary
	Detach  bool
	// Lines is set when the output is to be logged.
	Lines bool
	// Size and Settings are those of the PTY, unless the start is piped.
	Size     terminal.Size
	Settings *unix.Termios
	// Stdout and Stderr are inherited descriptors of the starter's redirected streams, or 0.
	Stdout, Stderr int
	// Split is set when the agent's two streams must stay apart.
	Split bool
}

// attachServer stands where a client would, in a run that outlives its terminal: it holds the far end of
// the agent's streams, and lets viewers come and go.
type attachServer struct {
	outputHub
	hostProcess *helper
	agent       int
	// flushes each pass on what one of the agent's streams holds.
	flushes []func()
	// starterGone is closed when the process that started the run no longer waits for it.
	starterGone chan struct{}
}

// runServer is the keeper's life. It returns the run's status.
func runServer(starter *link, order *keepOrder) int {
	k := &attachServer{starterGone: make(chan struct{})}
	k.logOutput, k.log.launch = order.Lines, store.OpenLaunch(string(order.Start.Launch))
	signals := process.CatchSignals()
	first := k.setClient(starter, nil)
	first.noOutput = order.Detach

	result := outcome{Status: process.ExitFault}
	if err := k.start(order); err != nil {
		result.Error = err.Error()
	} else {
		go func() {
			defer close(k.starterGone)
			k.serveClient(starter, first)
		}()
		told := k.serveHost(signals)
		result = waitForHost(k.hostProcess, k.agent, told, k.flush)
		k.tap.Flush()
	}

	result.Farewell = order.Parting.Lines(k.log.launch, result.Status)
	k.catchUp()
	for _, line := range result.lines() {
		k.logOnly([]byte("reanchor: " + redact.Plain(line) + "\n"))
	}
	_ = os.RemoveAll(k.log.launch.Dir)
	if sent := k.end(result); sent != nil {
		select {
		case <-sent:
		case <-time.After(drainTimeout):
		}
	}
	return result.Status
}

func (k *attachServer) start(order *keepOrder) error {
	stdout, stderr := inherited(order.Stdout), inherited(order.Stderr)
	listener, err := listen(k.log.launch)
	if err != nil {
		return fmt.Errorf("cannot open a socket in the state directory: %w; set REANCHOR_STATE_DIR to a directory on a local disk", err)
	}
	cmd := &exec.Cmd{SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if order.Start.Piped {
		cmd.Stdout, err = k.pipe(stdout, k.show)
	} else if k.screen, err = terminal.OpenDetached(order.Settings, order.Size); err == nil {
		cmd.Stdout, cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = k.screen.TTY, true, syscall.Stdout
		k.pump(k.screen.Master, func(output []byte) { k.show(output, false) })
	}
	cmd.Stderr = cmd.Stdout
	switch {
	case err != nil || !order.Split:
	case order.Start.Piped:
		cmd.Stderr, err = k.pipe(stderr, k.show)
	default:
		cmd.Stderr, err = k.pipe(stderr, func(output []byte, _ bool) { k.logOnly(output) })
	}
	if err != nil {
		return err
	}
	_ = procs.Adopt() // the host's children come to us if it is killed
	k.hostProcess, err = startHelper(cmd)
	if err != nil {
		return err
	}
	_ = inherited(order.Start.Input).Close() // or its writer would not notice the agent's end
	k.host = k.hostProcess.link
	k.startTap(order)
	k.host.send(message{Start: order.Start})
	go accept(listener, k.serveNewClient)
	return nil
}

// startTap has the agent's output read, before there is any.
func (k *attachServer) startTap(order *keepOrder) {
	k.mu.Lock()
	defer k.mu.Unlock()
	p := order.Start.plan()
	if k.screen == nil {
		k.tap = newActivityTap(p, k.host, screen.Watch(p, nil, order.Size))
		return
	}
	k.tap = newActivityTap(p, k.host, screen.Watch(p, k.screen.Master, order.Size))
	k.screen.Tap = k.tap
}

// serveNewClient tells a new viewer what there is to see, and admits it once it has given its size.
func (k *attachServer) serveNewClient(l *link) {
	l.send(message{Offer: &offer{Screen: k.screen != nil}})
	if m := <-l.inbox; m.Size != nil {
		k.serveClient(l, k.setClient(l, m.Size))
	}
	l.close()
}

// pipe makes a stream for the agent, whose output goes to sink and, if it is not nil, to copyTo.
func (k *attachServer) pipe(copyTo *os.File, sink func(output []byte, mirrored bool)) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("cannot open a pipe for the output: %w", err)
	}
	write := mirror(copyTo, k.starterGone)
	k.pump(r, func(output []byte) {
		sink(output, copyTo != nil)
		write(output)
	})
	return w, nil
}

func (k *attachServer) pump(from *os.File, sink func([]byte)) {
	stop := terminal.Pump(from, sink)
	k.flushes = append(k.flushes, func() {
		stop()
		stop = terminal.Pump(from, sink)
	})
}

func (k *attachServer) flush() {
	for _, flush := range k.flushes {
		flush()
	}
}

// serveHost serves the host until it tells the outcome. It returns nil if the host is lost.
func (k *attachServer) serveHost(signals <-chan os.Signal) *outcome {
	for {
		select {
		case sig := <-signals:
			k.host.send(message{Signal: sig.(syscall.Signal)})
		case m, ok := <-k.host.inbox:
			switch {
			case !ok, m.Outcome != nil:
				return m.Outcome
			case m.Agent != 0:
				k.agent = m.Agent
				k.post(m)
			case m.Vacated:
				k.agent = 0
				if k.screen != nil {
					k.flush()
					k.screen.Reset()
					k.post(m)
				}
				k.tap.Flush()
				k.host.send(m)
			case m.Keys != "":
				k.screen.Type(m.Keys)
			case m.Owed:
				k.tap.NotifyBriefPending()
			case m.Stopped:
				k.agentStopped()
			}
		}
	}
}

// mirror returns what writes to one of the starter's redirected streams. A reader gets every byte,
// and so may hold the agent up as it would without us, but only while the starter is there.
// A file needs no reader, and gets the output to the end.
func mirror(to *os.File, starterGone <-chan struct{}) (write func([]byte)) {
	if info, err := to.Stat(); err != nil || info.Mode().IsRegular() {
		return func(output []byte) { _, _ = to.Write(output) } // a nil file refuses every call
	}
	pieces, written := make(chan []byte), make(chan struct{}, 1)
	go func() {
		defer to.Close()
		for {
			select {
			case piece := <-pieces:
				_, _ = to.Write(piece) // the run does not depend on a reader
				written <- struct{}{}
			case <-starterGone:
				return
			}
		}
	}()
	return func(output []byte) {
		select {
		case pieces <- append([]byte(nil), output...):
			select {
			case <-written:
			case <-starterGone:
			}
		case <-starterGone:
		}
	}
}
