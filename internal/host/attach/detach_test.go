package attach

import (
	"os"
	"slices"
	"testing"
	"testing/synctest"

	"reanchor/internal/host"
	"reanchor/internal/host/process"
	"reanchor/internal/testkit/fixture"
)

func TestADetachedStartWaitsForTheAgentOrTheReasonWhyNot(t *testing.T) {
	for name, c := range map[string]struct {
		keeper  func(*link)
		status  int
		printed string
	}{
		"it starts":          {func(k *link) { k.send(message{Agent: 7}) }, 0, "night\n"},
		"it is put off":      {func(*link) {}, 0, "night\n"},
		"it cannot run":      {func(k *link) { k.send(message{Outcome: &outcome{Status: process.ExitNotFound, Error: "cannot run"}}) }, process.ExitNotFound, "cannot run"},
		"the keeper is lost": {(*link).close, process.ExitFault, "try again without -d"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, keeper := linkPair(t)
				go c.keeper(keeper)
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

func TestWhatAKeeperIsOrderedToDo(t *testing.T) {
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
		order, lent := c.options.serverConfig(given, c.options.wantsScreen(given), keys)
		lent.close()
		p := order.Start.plan()
		if order.Start.Piped == c.screen || order.Lines != c.lines || slices.Contains(p.Env, "TERM=dumb") == c.screen || p.Args[0] != "caf\xe9" {
			t.Errorf("%s: the order is %+v, with the plan %+v", name, order, p)
		}
	}
}

func TestAWrongDetachKeyIsNamedAndReplaced(t *testing.T) {
	said := fixture.StderrOf(t, func() {
		key := detachKey("hyper-space")
		if _, pressed := key.Filter([]byte("\x1c")); !pressed {
			t.Error("the default key does not detach")
		}
	})
	fixture.WantText(t, said, "detach_key", "hyper-space")
}
