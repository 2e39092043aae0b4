package attach

import (
	"os"
	"slices"
	"testing"
	"testing/synctest"

	"reanchor/internal/host"
	"reanchor/internal/host/link"
	"reanchor/internal/host/process"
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
		if got.Host.Piped == c.screen || got.LogOutput != c.lines || slices.Contains(p.Env, "TERM=dumb") == c.screen || p.Args[0] != "caf\xe9" {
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
