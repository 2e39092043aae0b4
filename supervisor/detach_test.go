package supervisor

import (
	"os"
	"slices"
	"testing"
	"testing/synctest"

	"reanchor/internal/agent"
	"reanchor/internal/agent/claude"
	"reanchor/internal/config"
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
				end := ending{T: t}
				end.said = fixture.StderrOf(t, func() {
					defer func(own *os.File) { os.Stdout = own }(os.Stdout)
					os.Stdout = os.Stderr
					end.status, _ = (&attachClient{keeper: near, run: "night"}).announce()
				})
				end.wants(c.status, c.printed)
			})
		})
	}
}

func TestWhatAKeeperIsOrderedToDo(t *testing.T) {
	keys, err := os.Open(os.DevNull)
	fixture.Must(t, err)
	defer keys.Close()
	detached := config.Config{Detach: true, PTY: "auto"}
	for name, c := range map[string]struct {
		job           job
		screen, lines bool
	}{
		"a detached screen":  {job{config: detached, adapter: claude.Adapter{}}, true, false},
		"a headless agent":   {job{config: detached, adapter: claude.Adapter{}, invocation: agent.Invocation{Headless: true}}, false, true},
		"any other command":  {job{config: detached}, false, true},
		"--pty=always":       {job{config: config.Config{Detach: true, PTY: "always"}}, true, true},
		"an unattended pipe": {job{config: config.Config{PTY: "never"}}, false, true},
	} {
		order, lent := c.job.keepOrder(host.Plan{Args: []string{"caf\xe9"}, Env: []string{"TERM=dumb"}}, c.job.wantsScreen(), keys)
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
