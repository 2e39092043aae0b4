package recovery

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/config"
	"reanchor/internal/guard/protect"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/internal/store/inbox"
	"reanchor/internal/store/state"
	"reanchor/internal/store/wake"
	"reanchor/internal/sys/procs"
	"reanchor/protocol"
)

// locateWorker is locate for a process that reanchor did not start. The launch's own conversation stays in its run, without
// a host once that has ended. Any other session that has the launch's hooks gets a run of its own, with the launch's settings.
func locateWorker(c call, installed bool) (call, error) {
	hasLaunch, parent := c.Worker.Scratch != "", store.OpenLaunch(c.Worker.Scratch)
	if hasLaunch == installed {
		return c, nil // Only one of the two hooks acts.
	}
	if !hasLaunch {
		return withoutHost(c, sessionOrigin{})
	}
	origin := sessionOrigin{parent: parent}
	c.log, _ = openLog(parent) // Its run may have been pruned.
	if !c.Worker.IsTeammate && (c.Point == agent.SessionStart || c.Point == agent.Prompt) {
		_ = parent.Keep(os.Args[0]) // The host does it too.
	}
	if c.Point == agent.SessionStart && !c.Worker.IsTeammate || c.Point == agent.SubagentStart {
		// The worker has the environment of whichever launch started the daemon.
		env := []string{parent.Marker(), store.InboxVariable + "=" + string(inbox.Of(parent.ID()))}
		_ = c.adapter.(agent.WorkerRunner).SetCommandEnv(env) // Without it, only a note may go astray.
	}
	if c.log.current != nil {
		c = followMove(c)
		origin.movedFrom, origin.isLaunched = launchedConversation(c)
	}
	var err error
	if !origin.isLaunched || !c.log.launchIsLive() {
		c, err = withoutHost(c, origin)
	}
	if c.log != nil && c.log.current != nil {
		c = recordMove(c, origin.movedFrom)
	}
	return c, err
}

// launchedConversation reports whether the hook is from the conversation of the launch in c.log, and from which session
// that has just moved, if it has.
func launchedConversation(c call) (movedFrom string, isLaunched bool) {
	current := c.log.current
	if current.HasSession(c.Session) {
		return "", true
	}
	if caller, _ := procs.Caller(); caller.ProcessID == current.HookProcess {
		return "", true // It has begun or resumed another session.
	}
	if c.adapter.(agent.WorkerRunner).Continues(c.Session, current.Context(current.Session, "").Transcript) {
		return current.Session, true
	}
	return "", false
}

// recordMove records that the conversation is now in the worker. The agent reports that as a fork, but nothing was lost.
func recordMove(c call, from string) call {
	caller, _ := procs.Caller()
	current := c.log.current
	switch {
	case from != "" && !current.HasSession(c.Session):
		syncTranscript(call{agent.Hook{Session: from, Transcript: current.Context(from, "").Transcript}, c.ctx, c.adapter, c.log, c.trace})
		c.log.record(c.Session, "", event.List(event.SessionMoved(from, c.Transcript, caller.ProcessID)))
		if c.Point == agent.SessionStart {
			c.Point, c.CanInjectContext, c.Events = agent.Other, false, c.Events[:1]
		}
	case c.Point == agent.SessionStart && c.Subagent == "" && current.HookProcess.PID != 0 && caller.ProcessID != current.HookProcess: // The daemon has restarted it.
		c.record(event.SessionMoved("", "", caller.ProcessID))
	default:
		return c
	}
	wake.Ring(c.log.launch.Dir) // The hook that waits in the old process must make way.
	return c
}

// followMove gives a teammate the session that its lead has moved to.
func followMove(c call) call {
	if c.Subagent != "" {
		c.Session = cmp.Or(c.log.current.Context(c.Session, "").MovedTo, c.Session)
	}
	return c
}

// isLeftBehind reports whether the hook is from the process that a conversation has left, which now only shows it.
func isLeftBehind(c call) bool {
	return c.log.current != nil && c.Subagent == "" && c.Point != agent.SessionStart && c.own().MovedTo != ""
}

// withoutHost opens a worker's run. The daemon starts sessions in advance, so a new one gets its run only with its first prompt.
func withoutHost(c call, origin sessionOrigin) (_ call, err error) {
	if c.Point == agent.SessionStart && c.resetReason() == "" && !origin.isLaunched {
		c.log = nil
		return c, nil
	}
	c.log, err = locateUnsupervised(c, origin)
	if c.log == nil || c.log.current == nil {
		return c, err
	}
	if c.Point == agent.Prompt && origin.movedFrom == "" && !c.log.current.HasSession(c.Session) {
		start := call{agent.Hook{Point: agent.SessionStart, Session: c.Session, Transcript: c.Transcript, Dir: c.Dir}, c.ctx, c.adapter, c.log, c.trace}
		start.Events = event.List(event.SessionStarted(c.Transcript))
		c.record(event.Posted(strings.TrimPrefix(onSessionStart(start).answer.Context, agent.OwnPrefix+" ")))
	}
	return c, err
}

// sessionOrigin says where a session without a host came from. It is zero for one that has only installed hooks.
type sessionOrigin struct {
	parent store.Launch
	// isLaunched is set for the parent's own conversation, and movedFrom if no event has recorded its move yet.
	isLaunched bool
	movedFrom  string
}

// inherit gives a launch the parent's settings and the person's rules. What the parent was to achieve stays with its own conversation.
func (o sessionOrigin) inherit(launch *protocol.Launch) (settings config.Config, err error) {
	settings, err = o.parent.Config()
	if err != nil {
		return settings, err
	}
	settings.Detach, settings.Until, settings.Tasks, settings.Review = false, "", "", false // These need a host.
	s := &state.State{}
	if run, err := o.parent.Run(); err == nil {
		if found, err := run.State(); err == nil {
			s = found
		}
	}
	launch.Pins, launch.Protected = slices.Clone(s.Latest.Pins), s.Latest.Protected
	if len(launch.Protected) == 0 {
		launch.Protected = protect.PlaceOf(context.Background(), launch.Dir).OfLaunch(settings.Protect, nil)
	}
	if o.isLaunched {
		launch.Goal, launch.Command = s.Latest.Goal, s.Latest.Command
	}
	return settings, nil
}
