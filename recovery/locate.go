package recovery

import (
	"errors"
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/config"
	"reanchor/internal/guard/protect"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/sys/procs"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/checkpoint"
	"reanchor/protocol"
)

// locate gives the call the run that it belongs to. Its log is nil if the hook is to do nothing. An
// agent may run both an installed hook and the launch's own for one event, and only one may act.
func locate(c call, installed bool) (_ call, err error) {
	if c.Worker != nil {
		return locateWorker(c, installed)
	}
	wrapped := locateWrapped(c, installed)
	switch {
	case wrapped != nil && (!installed || c.AnyLaunchMode):
		c.log = wrapped
	case wrapped == nil && (installed || c.AnyLaunchMode):
		c.log, err = locateUnsupervised(c, sessionOrigin{})
	}
	return c, err
}

// locateWrapped opens the launch that the environment names, if the hook is part of it. An agent
// that another agent has started inherits that environment, but is not part of the run.
func locateWrapped(c call, installed bool) *runLog {
	launch, inside := store.CurrentLaunch()
	if c.Scratch != "" { // Under a tmux server that was already running, the agent has that server's environment.
		launch, inside = store.OpenLaunch(c.Scratch), true
	}
	if !inside {
		return nil
	}
	log, err := openLog(launch)
	if err != nil {
		// The variable outlives its launch in the programs that it started, such as an editor or tmux.
		if installed && !launch.Locked() {
			return nil
		}
		log.degradeOn(err)
		return log
	}
	if installed && !log.launchIsOpen() {
		return nil
	}
	c.log = log
	if log.current.HasSession(c.Session) || isLaunchedAgent(c) || missedSessionStart(c) {
		return log
	}
	return nil
}

// isLaunchedAgent reports whether a session that is new to the run comes from the launch's own agent.
func isLaunchedAgent(c call) bool {
	current := c.log.current
	if current.Launch != "" && current.Agent != c.adapter.Name() && !c.AnyLaunchMode {
		return false // It is another kind of agent.
	}
	caller, _ := procs.Caller()
	if caller.ProcessID == current.HookProcess {
		return true
	}
	if current.HookProcess.PID == 0 && isOrWasStartedBy(caller, current.AgentProcess) {
		return true // No session has started, as in a review of Codex's.
	}
	if procs.Alive(current.HookProcess) {
		return false // The launch's agent is another process.
	}
	if !current.HookSeen || c.AnyLaunchMode {
		return true
	}
	// The agent has died. An agent that is starting replaces it; one that it left running does not.
	return c.Point == agent.SessionStart && c.resetReason() != protocol.Compaction
}

// isOrWasStartedBy allows for a launcher, whose child is the real program.
func isOrWasStartedBy(caller protocol.Process, started protocol.ProcessID) bool {
	return procs.Alive(started) && (caller.ProcessID == started || caller.Parent == started.PID)
}

// locateUnsupervised opens the launch of a session that has no host, and creates it if necessary.
func locateUnsupervised(c call, origin sessionOrigin) (*runLog, error) {
	stateDir, err := store.DefaultStateDir()
	if origin.parent.Dir != "" {
		stateDir, err = origin.parent.Store(), nil
	}
	if err != nil {
		return nil, err
	}
	launch := stateDir.SessionLaunch(c.adapter.Name(), c.Session+origin.parent.Dir)
	log, _ := openLog(launch) // The session's first hook finds no launch.
	if c.Point == agent.SessionEnd {
		// The agent may have exited without waiting for this hook, so the run need not be live.
		if !log.launchIsOpen() {
			return nil, nil
		}
	} else if !log.launchIsLive() {
		err = launch.Begin(func() (err error) {
			log, _ = openLog(launch)
			if log.launchIsLive() {
				return nil // A parallel hook has created it.
			}
			warnings, err := createUnsupervised(c, launch, origin)
			if err != nil {
				return err
			}
			log, err = openLog(launch)
			log.notices = text.Map(warnings, func(warning string) string { return "reanchor: " + redact.Line(warning) })
			return err
		})
	}
	log.unsupervised, log.isInstalled = true, origin.parent.Dir == ""
	if err != nil {
		log.degradeOn(err)
		log.run, log.current = store.Run{}, nil // Any run that was opened belongs to another launch.
	}
	return log, nil
}

// createUnsupervised records a launch without a host. A conversation that has a past continues the
// run that it was in, if that is free. The warnings are about its configuration.
func createUnsupervised(c call, launch store.Launch, origin sessionOrigin) (warnings []string, err error) {
	stateDir := launch.Store()
	caller, args := procs.Caller()
	command := agentCommand(c, args)
	launched := &protocol.Launch{
		ID: launch.ID(), Agent: c.adapter.Name(), Command: command, Dir: c.Dir, Worktree: store.Worktree(c.Dir), Starter: caller.ProcessID,
		Headless: c.adapter.Inspect(command[1:]).Headless, Plain: true,
	}
	var settings config.Config
	if origin.parent.Dir == "" {
		settings, warnings = config.Load(launched.Worktree)
		launched.Pins, launched.Protected = settings.Pins, protect.PlaceOf(c.ctx, c.Dir).OfLaunch(settings.Protect, settings.Pins)
	} else {
		settings, err = origin.inherit(launched)
		if err != nil {
			return nil, err
		}
	}
	launched.Config = settings.Freeze()
	events := event.List(event.Launched(launched), event.AgentStarted(caller))
	for _, warning := range warnings {
		events = append(events, event.Warned(warning))
	}
	take := func(run store.Run) error {
		return errors.Join(launch.SaveConfig(settings), launch.Bind(run), run.Record(events...))
	}
	if earlier, err := earlierRun(c, stateDir, origin); err == nil {
		claimed, err := earlier.Claim(func() error { return take(earlier) })
		if claimed || err != nil {
			return warnings, err
		}
	}
	run, err := stateDir.NewRun()
	if err != nil {
		return nil, err
	}
	return warnings, take(run)
}

// earlierRun returns the run in which a conversation has been.
func earlierRun(c call, stateDir store.StateDir, origin sessionOrigin) (store.Run, error) {
	switch {
	case origin.isLaunched:
		return origin.parent.Run()
	case c.reports(protocol.SessionStarted) && c.resetReason() == "":
		return store.Run{}, store.ErrNone
	}
	entry, err := runOfSession(stateDir, c.Session)
	return entry.Run, err
}

func runOfSession(stateDir store.StateDir, session string) (store.Entry, error) {
	return stateDir.Latest(func(e store.Entry) bool { return e.HasSession(session) })
}

// agentCommand extracts the agent's command line from that of the process that runs its hooks. For
// an editor's server, whose arguments would not start a conversation, it is only the agent's name.
func agentCommand(c call, args []string) []string {
	name := c.adapter.Name()
	for i, arg := range args {
		if strings.TrimSuffix(filepath.Base(arg), ".js") == name && !c.adapter.Inspect(args[i+1:]).Passthrough {
			return append([]string{name}, args[i+1:]...)
		}
	}
	return []string{name}
}

// endUnsupervised does what a host would do at the end of a launch.
func endUnsupervised(c call) {
	c.log.degradeOn(handoff.AtEnd(c.ctx, c.prober(c.log.state())))
	c.log.degradeOn(c.log.run.Record(event.Ended(0, "", "")))
	c.takeCheckpoint(c.ctx, checkpoint.AtExit) // It comes after the end, because the agent gives this hook little time.
	recordOutcome(c.log.run)
	c.log.run.RemoveEmptyScratch()
	c.log.launch.Remove()
}
