package attach

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"reanchor/internal/host"
	"reanchor/internal/host/link"
	"reanchor/internal/host/process"
	"reanchor/internal/store"
	"reanchor/internal/sys/platform"
	"reanchor/internal/testkit/fixture"
)

func TestDetachedStartWaitsForTheAgentOrAnError(t *testing.T) {
	for name, c := range map[string]struct {
		server  func(*link.Conn)
		status  int
		printed string
	}{
		"it starts":          {func(s *link.Conn) { s.Send(link.AgentStarted{PID: 7}) }, 0, "night\n"},
		"it is delayed":      {func(*link.Conn) {}, 0, "night\n"},
		"it cannot run":      {func(s *link.Conn) { s.Send(link.Outcome{Status: 127, Error: "cannot run"}) }, 127, "cannot run"},
		"the server is lost": {(*link.Conn).Close, process.ExitFault, "try again without -d"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, server := linkPair(t)
				go c.server(server)
				var status int
				said := fixture.StderrOf(t, func() {
					defer func(own *os.File) { os.Stdout = own }(os.Stdout)
					os.Stdout = os.Stderr
					status, _ = (&attachClient{server: near, runID: "night"}).waitForStart()
				})
				if status != c.status {
					t.Errorf("the status is %d, want %d", status, c.status)
				}
				fixture.WantText(t, said, c.printed)
			})
		})
	}
}

func TestServerConfig(t *testing.T) {
	keys, err := os.Open(os.DevNull)
	fixture.Must(t, err)
	defer keys.Close()
	for name, c := range map[string]struct {
		options       Options
		pty           string
		screen, lines bool
	}{
		"a detached screen":  {Options{Detach: true, Interactive: true}, "auto", true, false},
		"a headless agent":   {Options{Detach: true}, "auto", false, true},
		"--pty=always":       {Options{Detach: true}, "always", true, true},
		"an unattended pipe": {Options{}, "never", false, true},
	} {
		given := host.Plan{PTY: c.pty, Args: []string{"caf\xe9"}, Env: []string{"TERM=dumb"}}
		got, fds := c.options.serverConfig(given, c.options.wantsScreen(given), keys)
		fds.Close()
		p := got.Host.Plan
		termIsSet := !slices.Contains(p.Env, "TERM=dumb")
		if got.Host.Piped == c.screen || got.LogOutput != c.lines || termIsSet != c.screen || p.Args[0] != "caf\xe9" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestInvalidDetachKeyFallsBackToTheDefault(t *testing.T) {
	said := fixture.StderrOf(t, func() {
		key := detachKey("hyper-space")
		if _, pressed := key.Filter([]byte("\x1c")); !pressed {
			t.Error("the default key does not detach")
		}
	})
	fixture.WantText(t, said, "detach_key", "hyper-space")
}

func TestAttachFollowsARunOverItsSocket(t *testing.T) {
	s := newServerTest(t)
	s.recordLaunch()
	wantRefusal := func(cause string) {
		if _, err := Attach(s.run.ID()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("the error is %v, want %q", err, cause)
		}
	}
	wantRefusal("is not running")
	s.lockLaunch()
	wantRefusal("-d or --unattended")

	s.listen()
	s.end(link.Outcome{Status: 4, Summary: []string{"the summary"}})
	said := fixture.StderrOf(t, func() {
		if status, err := Attach(s.run.ID()); status != 4 || err != nil {
			t.Errorf("the status is %d: %v", status, err)
		}
	})
	fixture.WantText(t, said, "the summary")
}

func TestHowAnAttachClientEnds(t *testing.T) {
	for name, c := range map[string]struct {
		last   func(server *link.Conn, signals chan<- os.Signal)
		status int
		said   string
	}{
		"the run ends":   {func(s *link.Conn, _ chan<- os.Signal) { s.Send(link.Outcome{Status: 9, Error: "a fault"}) }, 9, "a fault"},
		"it is replaced": {func(s *link.Conn, _ chan<- os.Signal) { s.Send(link.Replaced{}) }, 0, "another terminal"},
		"a hangup":       {func(_ *link.Conn, signals chan<- os.Signal) { signals <- syscall.SIGHUP }, 0, "is still running"},
		"a lost server":  {func(s *link.Conn, _ chan<- os.Signal) { s.Close() }, process.ExitFault, "lost the connection"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				out, err := os.Create(filepath.Join(t.TempDir(), "out"))
				fixture.Must(t, err)
				defer out.Close()
				near, server := linkPair(t)
				attached := &attachClient{server: near, runID: "night", in: out, out: out, starter: true, signals: make(chan os.Signal)}
				go func() {
					<-server.Inbox // its size
					server.Send(link.Output("shown"))
					synctest.Wait()
					attached.signals <- syscall.SIGCONT
					attached.signals <- syscall.SIGINT
					wantMessage(t, server, syscall.SIGINT)
					c.last(server, attached.signals)
				}()
				var status int
				said := fixture.StderrOf(t, func() { status, _ = attached.show() })
				if status != c.status {
					t.Errorf("the status is %d, want %d", status, c.status)
				}
				fixture.WantText(t, said, c.said)
				fixture.WantText(t, fixture.ReadFile(t, out.Name()), "shown")
			})
		})
	}
}

// These are the first lines that the released build's server and client send.
const (
	oldOffer = `{"Offer":{"Screen":true}}` + "\n"
	oldSize  = `{"Size":{"Row":24,"Col":80,"Xpixel":0,"Ypixel":0}}` + "\n"
)

// runOldServer serves one connection as the released build does, and prints what it was sent.
func runOldServer(launchDir string) {
	_ = os.Chdir(launchDir)
	listener, _ := net.Listen("unix", store.SocketName)
	fmt.Println("listening")
	conn, _ := listener.Accept()
	_, _ = io.WriteString(conn, oldOffer)
	sent, _ := io.ReadAll(conn)
	fmt.Printf("got %q\n", sent)
	_, _ = io.ReadAll(os.Stdin)
	os.Exit(0)
}

// runOldAttach needs its own file, as the released build does to start its rescuer.
func runOldAttach(runID string) {
	path, _ := os.Executable()
	_, err := os.Stat(path)
	fmt.Fprintln(os.Stderr, "old attach", runID, err, path)
	os.Exit(7)
}

func TestAttachRunsTheBuildOfAnOldServer(t *testing.T) {
	for _, fate := range []string{"kept", "deleted", "replaced"} {
		t.Run(fate, func(t *testing.T) {
			s := newServerTest(t)
			s.recordLaunch()
			s.lockLaunch()
			oldBuild := filepath.Join(fixture.Dir(t), "reanchor")
			fixture.Must(t, exec.Command("cp", os.Args[0], oldBuild).Run())
			server := exec.Command(oldBuild, "old-server", s.log.launch.Dir)
			stdin, _ := server.StdinPipe()
			stdout, _ := server.StdoutPipe()
			fixture.Must(t, server.Start())
			defer func() { _, _ = stdin.Close(), server.Wait() }()
			lines := bufio.NewScanner(stdout)
			lines.Scan()

			wantPath := oldBuild
			if fate != "kept" {
				fixture.Must(t, os.Remove(oldBuild))
				wantPath = "!" + oldBuild
			}
			if fate == "replaced" {
				fixture.Write(t, oldBuild, "another build")
			}
			if fate != "kept" && platform.Portable { // It cannot read a deleted executable.
				_, err := Attach(s.run.ID())
				fixture.WantText(t, fmt.Sprint(err), "another version of reanchor started it", "reanchor log -f")
				return
			}
			said := fixture.StderrOf(t, func() {
				if status, err := Attach(s.run.ID()); status != 7 || err != nil {
					t.Errorf("got %d, %v; want the old attach's status", status, err)
				}
			})
			fixture.WantText(t, said, "old attach "+s.run.ID()+" <nil>", wantPath)
			lines.Scan()
			fixture.WantText(t, lines.Text(), `got ""`) // A size would have replaced the attached client.
		})
	}
}

func TestOldAttachIsRefusedAndReplacesNoClient(t *testing.T) {
	s := newServerTest(t)
	s.listen()
	attached, _ := s.attach()
	t.Chdir(s.log.launch.Dir)
	old, err := net.Dial("unix", store.SocketName)
	fixture.Must(t, err)
	defer old.Close()
	var first, second struct{ Offer, Outcome map[string]any }
	lines := json.NewDecoder(old)
	fixture.Must(t, lines.Decode(&first))
	_, _ = io.WriteString(old, oldSize)
	fixture.Must(t, lines.Decode(&second))
	if first.Offer == nil || second.Outcome["Status"] != 1.0 {
		t.Errorf("got %v and %v, want an offer and status 1", first, second)
	}
	fixture.WantText(t, fmt.Sprint(second.Outcome["Error"]), "a newer reanchor")
	_, _ = io.ReadAll(old) // The server hangs up.
	s.show([]byte("later"), false)
	wantMessage(t, attached, link.Output("later"))
}
