package attach

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/sys/terminal"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/testkit/storetest"
	"reanchor/protocol"
)

// linkPair joins two links in memory.
func linkPair(t *testing.T) (near, far *link) {
	a, b := net.Pipe()
	near, far = newLink(a), newLink(b)
	t.Cleanup(func() { near.close(); far.close() })
	return near, far
}

// serverTest is a keeper of piped output, with the test as its host.
type serverTest struct {
	*testing.T
	*attachServer
	hostEnd *link
	run     store.Run
}

func newServerTest(t *testing.T) serverTest {
	k := serverTest{T: t, attachServer: &attachServer{starterGone: make(chan struct{})}}
	k.logOutput = true
	k.log.launch, k.run = storetest.NewLaunch(t)
	k.host, k.hostEnd = linkPair(t)
	return k
}

// withScreen gives the agent a PTY in place of its pipes.
func (k serverTest) withScreen() serverTest {
	var err error
	k.screen, err = terminal.OpenDetached(nil, terminal.Size{Row: 24, Col: 80})
	fixture.Must(k, err)
	k.Cleanup(func() { _, _ = k.screen.Master.Close(), k.screen.TTY.Close() })
	return k
}

// attach returns a new viewer's end, with the first output that it was shown.
func (k serverTest) attach() (viewer *link, greeting string) {
	viewer, far := linkPair(k.T)
	go k.serveNewClient(far)
	if offered := (<-viewer.inbox).Offer; offered.Screen != (k.screen != nil) {
		k.Errorf("the offer is %+v", offered)
	}
	viewer.send(message{Size: &terminal.Size{Row: 50, Col: 140}})
	return viewer, string((<-viewer.inbox).Output)
}

func TestANewViewerSeesRecentOutputAndReplacesTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newServerTest(t)
		k.show([]byte("early\x1b[6n\r\n"), false)
		first, greeting := k.attach()
		if greeting != "early\n" {
			t.Errorf("the greeting is %q", greeting)
		}
		second, _ := k.attach()
		if !(<-first.inbox).Replaced {
			t.Error("the first viewer was not told")
		}
		k.show([]byte("late"), false)
		fixture.WantText(t, string((<-second.inbox).Output), "late")

		sent := k.end(outcome{Status: 4})
		if m := <-second.inbox; m.Outcome.Status != 4 {
			t.Errorf("the viewer got %+v", m)
		}
		<-sent
		fixture.WantText(t, fixture.ReadFile(t, k.run.File(outputLog)), "early", "late")
	})
}

func TestAViewerThatFallsBehindMissesOutputAndHoldsNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newServerTest(t)
		viewer, _ := k.attach()
		piece := []byte(strings.Repeat("x", 1<<20-1) + "\n")
		for range maxOutputLog/len(piece) + 2 {
			k.show(piece, false)
			synctest.Wait()
		}
		k.show([]byte("the end\n"), false)
		var seen []byte
		for !bytes.HasSuffix(seen, []byte("the end\n")) {
			seen = append(seen, (<-viewer.inbox).Output...)
		}
		if !bytes.Contains(seen, []byte("some output was skipped")) {
			t.Errorf("the viewer saw %d bytes and no notice", len(seen))
		}
		if older, latest := host.FileSize(k.run.File(outputLog+".1")), host.FileSize(k.run.File(outputLog)); older != maxOutputLog || latest == 0 {
			t.Errorf("the logs hold %d and %d bytes", older, latest)
		}
	})
}

func TestTheOutputLogFollowsALaunchToAnEarlierRun(t *testing.T) {
	k := newServerTest(t)
	k.logOnly([]byte("before "))
	earlier, err := k.run.Store().NewRun()
	fixture.Must(t, err)
	fixture.Must(t, k.log.launch.Bind(earlier))
	k.logOnly([]byte("after"))
	fixture.WantText(t, fixture.ReadFile(t, earlier.File(outputLog)), "before after")
}

func TestAKeeperPassesMessagesBetweenTheHostAndAScreensViewer(t *testing.T) {
	k := newServerTest(t).withScreen()
	signals, told := make(chan os.Signal), make(chan *outcome)
	go func() { told <- k.serveHost(signals) }()
	wantSignal := func(why string, want syscall.Signal) {
		if m := <-k.hostEnd.inbox; m.Signal != want {
			t.Errorf("%s, the host got %+v", why, m)
		}
	}
	signals <- syscall.SIGTERM
	wantSignal("after a signal", syscall.SIGTERM)
	k.hostEnd.send(message{Stopped: true})
	wantSignal("with nobody to continue a stopped agent", syscall.SIGCONT)

	viewer, _ := k.attach()
	viewer.send(message{Size: &terminal.Size{Row: 20, Col: 90}})
	viewer.send(message{Input: []byte("typed\n")})
	typed := make([]byte, len("typed\n"))
	_, err := io.ReadFull(k.screen.TTY, typed)
	if size := terminal.SizeOf(k.screen.TTY); err != nil || string(typed) != "typed\n" || size.Col != 90 {
		t.Errorf("the agent read %q in a window of %+v: %v", typed, size, err)
	}
	for _, m := range []message{{Agent: 7}, {Vacated: true}, {Stopped: true}} {
		k.hostEnd.send(m)
		if got := <-viewer.inbox; got.Agent != m.Agent || got.Vacated != m.Vacated || got.Stopped != m.Stopped {
			t.Errorf("the viewer got %+v for %+v", got, m)
		}
		if m.Vacated && !(<-k.hostEnd.inbox).Vacated {
			t.Error("the host got no answer")
		}
	}
	viewer.close()
	wantSignal("when the viewer of a stopped agent leaves", syscall.SIGCONT)

	k.hostEnd.send(message{Outcome: &outcome{Status: 3}})
	if got := <-told; got.Status != 3 {
		t.Errorf("the outcome is %+v", got)
	}
}

func TestAMirroredStreamHoldsTheAgentUpOnlyWhileItsReaderIsThere(t *testing.T) {
	k := newServerTest(t)
	reader, redirected, err := os.Pipe()
	fixture.Must(t, err)
	defer reader.Close()
	agentOutput, err := k.pipe(redirected, k.show)
	fixture.Must(t, err)
	defer agentOutput.Close()

	_, err = agentOutput.WriteString("one")
	fixture.Must(t, err)
	got := make([]byte, 3)
	if _, err := io.ReadFull(reader, got); err != nil || string(got) != "one" {
		t.Errorf("the reader got %q: %v", got, err)
	}
	close(k.starterGone)
	_, err = agentOutput.WriteString(strings.Repeat("x", 1<<20) + "two") // More than any pipe holds.
	fixture.Must(t, err)
	k.flush()
	if logged := fixture.ReadFile(t, k.run.File(outputLog)); !strings.HasSuffix(logged, "two") {
		t.Errorf("the log has %d bytes", len(logged))
	}
}

func TestAttachFollowsARunOverItsSocket(t *testing.T) {
	k := newServerTest(t)
	t.Setenv("REANCHOR_STATE_DIR", k.run.Store().Dir)
	t.Setenv(store.LaunchVariable, "")
	fixture.Must(t, k.run.Record(protocol.Event{Kind: protocol.Launched, Launch: &protocol.Launch{ID: k.log.launch.ID()}}))
	wantRefusal := func(cause string) {
		if _, err := Attach(k.run.ID()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("the error is %v, want %q", err, cause)
		}
	}
	wantRefusal("is not live")
	defer host.NewRecorder(k.log.launch.Dir).Lock()()
	wantRefusal("-d or --unattended")

	listener, err := listen(k.log.launch)
	fixture.Must(t, err)
	defer listener.Close()
	go accept(listener, k.serveNewClient)
	k.end(outcome{Status: 4, Farewell: []string{"the last word"}})
	said := fixture.StderrOf(t, func() {
		if status, err := Attach(k.run.ID()); status != 4 || err != nil {
			t.Errorf("the status is %d: %v", status, err)
		}
	})
	fixture.WantText(t, said, "the last word")
}

func TestHowAViewerEnds(t *testing.T) {
	for name, c := range map[string]struct {
		last   func(keeper *link, signals chan<- os.Signal)
		status int
		said   string
	}{
		"the run ends":   {func(k *link, _ chan<- os.Signal) { k.send(message{Outcome: &outcome{Status: 9, Error: "a fault"}}) }, 9, "a fault"},
		"it is replaced": {func(k *link, _ chan<- os.Signal) { k.send(message{Replaced: true}) }, 0, "another terminal"},
		"a hangup":       {func(_ *link, signals chan<- os.Signal) { signals <- syscall.SIGHUP }, 0, "goes on"},
		"a lost keeper":  {func(k *link, _ chan<- os.Signal) { k.close() }, process.ExitFault, "lost the link"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				out, err := os.Create(filepath.Join(t.TempDir(), "out"))
				fixture.Must(t, err)
				defer out.Close()
				near, keeper := linkPair(t)
				v := &attachClient{server: near, runID: "night", in: out, out: out, starter: true, signals: make(chan os.Signal)}
				go func() {
					<-keeper.inbox // its size
					keeper.send(message{Output: []byte("shown")})
					synctest.Wait()
					v.signals <- syscall.SIGCONT
					v.signals <- syscall.SIGINT
					if m := <-keeper.inbox; m.Signal != syscall.SIGINT {
						t.Errorf("the keeper got %+v for Ctrl-C", m)
					}
					c.last(keeper, v.signals)
				}()
				var status int
				said := fixture.StderrOf(t, func() { status, _ = v.show() })
				if status != c.status {
					t.Errorf("the status is %d, want %d", status, c.status)
				}
				fixture.WantText(t, said, c.said)
				fixture.WantText(t, fixture.ReadFile(t, out.Name()), "shown")
			})
		})
	}
}
