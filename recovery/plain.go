package recovery

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/config"
	"reanchor/internal/store"
	"reanchor/internal/sys/procs"
	"reanchor/internal/sys/shell"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

// joinPlainSession enters the launch of a session that has no host, and begins it if need be.
func (c *call) joinPlainSession() bool {
	stateDir, err := store.DefaultStateDir()
	if err != nil {
		c.fault(err)
		return false
	}
	c.plain = true
	launch := stateDir.SessionLaunch(c.adapter.Name(), c.Session)
	open := func() bool { return c.enter(launch) == nil && c.now.Launch == launch.ID() && c.now.Exit == nil }
	if c.Point == agent.SessionEnd {
		return open() // The agent may not have waited for this hook.
	}
	underWay := func() bool { return open() && c.run.Live(c.now) }
	if underWay() {
		return true
	}
	err = launch.Begin(func() error {
		if underWay() {
			return nil // A hook beside us was first.
		}
		if err := c.beginPlainSession(stateDir, launch); err != nil {
			return err
		}
		return c.enter(launch)
	})
	c.fault(err)
	if err != nil {
		c.run, c.now = store.Run{}, nil // Whichever run was entered is another's by now.
	}
	return true
}

func (c *call) beginPlainSession(stateDir store.StateDir, launch store.Launch) error {
	worktree := store.Worktree(c.Dir)
	settings, warnings := config.Load(worktree)
	caller, args := procs.Caller()
	events := []protocol.Event{
		{Kind: protocol.Launched, Launch: &protocol.Launch{
			ID: launch.ID(), Agent: c.adapter.Name(), Command: c.ownCommand(args), Dir: c.Dir, Worktree: worktree, Starter: caller.ProcessID,
			Headless: c.adapter.Inspect(c.ownCommand(args)[1:]).Headless, Pins: settings.Pins, Config: settings.Freeze(), Plain: true,
		}},
		{Kind: protocol.AgentStarted, Process: &caller},
	}
	for _, warning := range warnings {
		events = append(events, protocol.Event{Kind: protocol.Warned, Text: warning})
	}
	take := func(run store.Run) error {
		return errors.Join(launch.SaveConfig(settings), launch.Bind(run), run.Record(events...))
	}
	if c.event(protocol.SessionStarted).Kind == "" || c.resetReason() != "" {
		if earlier, err := stateDir.Latest(func(e store.Entry) bool { return e.HasSession(c.Session) }); err == nil {
			if claimed, err := earlier.Claim(func() error { return take(earlier.Run) }); claimed || err != nil {
				return err
			}
		}
	}
	run, err := stateDir.NewRun()
	if err != nil {
		return err
	}
	return take(run)
}

// ownCommand is the agent's command line, from that of the process that runs its hooks. A server
// behind an editor has none that would start a conversation.
func (c *call) ownCommand(args []string) []string {
	name := c.adapter.Name()
	for i, arg := range args {
		if strings.TrimSuffix(filepath.Base(arg), ".js") == name && !c.adapter.Inspect(args[i+1:]).Passthrough {
			return append([]string{name}, args[i+1:]...)
		}
	}
	return []string{name}
}

// endPlainSession does what a host does at the end.
func (c *call) endPlainSession() {
	c.fault(handoff.AtEnd(c.ctx, c.subject(c.state())))
	c.fault(c.run.Record(protocol.Event{Kind: protocol.Ended, Exit: new(0)}))
	_ = os.RemoveAll(c.launch.Dir) // What is left is pruned.
}

// hookMayAnswer says whether, in a session with no host, a dialog's Yes might not be the person's.
func (c *call) hookMayAnswer() bool {
	answerer, ok := c.adapter.(agent.DialogHookDetector)
	return ok && c.plain && answerer.HookMayAnswer(agent.Setup{Args: c.state().Latest.Command, Env: os.Environ(), Dir: c.now.Dir})
}

// noteCommand is how the agent takes a note. Without a host it has no inbox of its own.
func (c *call) noteCommand() string {
	switch {
	case !c.plain:
		return probe.SelfCommand() + " note"
	case filepath.IsAbs(os.Args[0]): // The agent's permission for a note names the path that was installed.
		return shell.Join(os.Args[:1]) + " note --print"
	}
	return probe.SelfCommand() + " note --print"
}
