package attach

import (
	"bytes"
	"io"
	"net"
	"os"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"reanchor/internal/host/link"
	"reanchor/internal/store"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/storetest"
	"reanchor/protocol"
)

// linkPair returns two connected ends in memory.
func linkPair(t *testing.T) (near, far *link.Conn) {
	a, b := net.Pipe()
	near, far = link.NewConn(a), link.NewConn(b)
	t.Cleanup(func() { near.Close(); far.Close() })
	return near, far
}

func wantMessage(t *testing.T, conn *link.Conn, want link.Message) {
	t.Helper()
	if got := <-conn.Inbox; !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

// serverTest is an attach server with pipes, with the test as its host.
type serverTest struct {
	*testing.T
	*attachServer
	hostEnd *link.Conn
	run     store.Run
}

func newServerTest(t *testing.T) serverTest {
	s := serverTest{T: t, attachServer: &attachServer{starterGone: make(chan struct{})}}
	s.logOutput = true
	s.log.launch, s.run = storetest.NewLaunch(t)
	s.host, s.hostEnd = linkPair(t)
	return s
}

// recordLaunch lets Attach find the run, and lockLaunch makes it live.
func (s serverTest) recordLaunch() {
	s.Setenv(store.StateDirVariable, s.run.Store().Dir)
	s.Setenv(store.LaunchVariable, "")
	fixture.Must(s, s.run.Record(protocol.Event{Kind: protocol.Launched, Launch: &protocol.Launch{ID: s.log.launch.ID()}}))
}

func (s serverTest) lockLaunch() {
	release, err := s.log.launch.Lock()
	fixture.Must(s, err)
	s.Cleanup(release)
}

func (s serverTest) listen() {
	listener, err := link.Listen(s.log.launch)
	fixture.Must(s, err)
	s.Cleanup(func() { _ = listener.Close() })
	go link.Accept(listener, s.serveNewClient)
}

// withScreen gives the agent a PTY in place of its pipes.
func (s serverTest) withScreen() serverTest {
	var err error
	s.screen, err = terminal.OpenDetached(nil, terminal.Size{Row: 24, Col: 80})
	fixture.Must(s, err)
	s.Cleanup(func() { _, _ = s.screen.Master.Close(), s.screen.TTY.Close() })
	return s
}

// attach connects a new client, and returns its end and the first output.
func (s serverTest) attach() (client *link.Conn, shown string) {
	client, far := linkPair(s.T)
	go s.serveNewClient(far)
	wantMessage(s.T, client, link.Offer{Screen: s.screen != nil})
	client.Send(terminal.Size{Row: 50, Col: 140})
	return client, string((<-client.Inbox).(link.Output))
}

func TestNewClientSeesRecentOutputAndReplacesTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServerTest(t)
		s.show([]byte("early\x1b[6n\r\n"), false)
		first, shown := s.attach()
		if shown != "early\n" {
			t.Errorf("the shown is %q", shown)
		}
		second, _ := s.attach()
		wantMessage(t, first, link.Replaced{})
		s.show([]byte("late"), false)
		wantMessage(t, second, link.Output("late"))

		sent := s.end(link.Outcome{Status: 4})
		wantMessage(t, second, link.Outcome{Status: 4})
		<-sent
		fixture.WantText(t, fixture.ReadFile(t, s.run.OutputLog()), "early", "late")
	})
}

func TestSlowClientMissesOutputAndDoesNotBlockTheAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServerTest(t)
		client, _ := s.attach()
		piece := []byte(strings.Repeat("x", 1<<20-1) + "\n")
		for range maxOutputLog/len(piece) + 2 {
			s.show(piece, false)
			synctest.Wait()
		}
		s.show([]byte("the end\n"), false)
		var seen []byte
		for !bytes.HasSuffix(seen, []byte("the end\n")) {
			output, _ := (<-client.Inbox).(link.Output)
			seen = append(seen, output...)
		}
		if !bytes.Contains(seen, []byte("some output was skipped")) {
			t.Errorf("the client saw %d bytes and no notice", len(seen))
		}
		older, latest := len(fixture.ReadFile(t, s.run.OlderOutputLog())), len(fixture.ReadFile(t, s.run.OutputLog()))
		if older != maxOutputLog || latest == 0 {
			t.Errorf("the logs hold %d and %d bytes", older, latest)
		}
	})
}

func TestOutputLogFollowsALaunchToAnEarlierRun(t *testing.T) {
	s := newServerTest(t)
	s.logOnly([]byte("before "))
	earlier, err := s.run.Store().NewRun()
	fixture.Must(t, err)
	fixture.Must(t, s.log.launch.Bind(earlier))
	s.logOnly([]byte("after"))
	fixture.WantText(t, fixture.ReadFile(t, earlier.OutputLog()), "before after")
}

func TestServerForwardsMessagesBetweenHostAndClient(t *testing.T) {
	s := newServerTest(t).withScreen()
	signals, reported := make(chan os.Signal), make(chan *link.Outcome)
	go func() { reported <- s.serveHost(signals) }()
	signals <- syscall.SIGTERM
	wantMessage(t, s.hostEnd, syscall.SIGTERM)
	s.hostEnd.Send(link.AgentStopped{})
	wantMessage(t, s.hostEnd, syscall.SIGCONT) // No client could continue the agent.

	client, _ := s.attach()
	client.Send(terminal.Size{Row: 20, Col: 90})
	client.Send(link.Keys("typed\n"))
	typed := make([]byte, len("typed\n"))
	_, err := io.ReadFull(s.screen.TTY, typed)
	if size := terminal.SizeOf(s.screen.TTY); err != nil || string(typed) != "typed\n" || size.Col != 90 {
		t.Errorf("the agent read %q in a window of %+v: %v", typed, size, err)
	}
	for _, m := range []link.Message{link.AgentStarted{PID: 7}, link.ResetTerminal{}, link.AgentStopped{}} {
		s.hostEnd.Send(m)
		wantMessage(t, client, m)
		if m == (link.ResetTerminal{}) {
			wantMessage(t, s.hostEnd, link.TerminalWasReset{})
		}
	}
	client.Close()
	wantMessage(t, s.hostEnd, syscall.SIGCONT) // The agent was still stopped.

	s.hostEnd.Send(link.Outcome{Status: 3})
	if got := <-reported; got.Status != 3 {
		t.Errorf("the outcome is %+v", got)
	}
}

func TestMirroredStreamBlocksTheAgentOnlyWhileTheStarterIsThere(t *testing.T) {
	s := newServerTest(t)
	reader, redirected, err := os.Pipe()
	fixture.Must(t, err)
	defer reader.Close()
	agentOutput, err := s.pipe(redirected, s.show)
	fixture.Must(t, err)
	defer agentOutput.Close()

	_, err = agentOutput.WriteString("one")
	fixture.Must(t, err)
	got := make([]byte, 3)
	if _, err := io.ReadFull(reader, got); err != nil || string(got) != "one" {
		t.Errorf("the reader got %q: %v", got, err)
	}
	close(s.starterGone)
	_, err = agentOutput.WriteString(strings.Repeat("x", 1<<20) + "two") // More than any pipe holds.
	fixture.Must(t, err)
	s.flush()
	if logged := fixture.ReadFile(t, s.run.OutputLog()); !strings.HasSuffix(logged, "two") {
		t.Errorf("the log has %d bytes", len(logged))
	}
}
