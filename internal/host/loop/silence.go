package loop

import (
	"slices"
	"time"

	"reanchor/internal/agent"
	"reanchor/internal/host/policy"
	"reanchor/internal/store"
	"reanchor/internal/store/event"
	"reanchor/protocol"
)

// silence notices that one process of the agent works while our hooks do not run. It needs evidence from the agent's own
// records, because a false alarm can stop a run.
type silence struct {
	process  agent.Process
	lastHook time.Time
	reported bool
	// settingReported is set while a setting that turns hooks off is in place.
	settingReported bool
}

// whyHooksAreOff returns a cause when our hooks are found to have stopped, and otherwise "".
func (o *observer) whyHooksAreOff(news []observedEvent, active bool) string {
	s := &o.silence
	wentSilent := o.hooksWentSilent(news)
	// A restricted agent must be stopped before its next prompt. For any other, an idle screen need cost nothing.
	if reloader, ok := o.launcher.(agent.SettingsReloader); ok && o.hasAgent() && (active || o.plan.HookedAgent.IsRestricted) {
		err := reloader.CheckHookSettings(agent.Setup{Args: o.plan.Given, Env: s.process.Env, Dir: s.process.Dir})
		isNew := err != nil && !s.settingReported
		s.settingReported = err != nil
		if isNew {
			return err.Error()
		}
	}
	if wentSilent && !s.settingReported {
		return policy.SilenceCause
	}
	return ""
}

// hooksWentSilent takes the news, and reports each silence once.
func (o *observer) hooksWentSilent(news []observedEvent) bool {
	s, silent := &o.silence, false
	for _, e := range news {
		switch {
		case !e.unrecorded && e.Session != "":
			s.lastHook, s.reported, silent = e.Time, false, false
		case e.Kind == event.KindCommandRan && !s.reported && s.lastHook.Before(e.Time):
			silent = silent || !o.wasRecorded(e.ID) // A command that ends late was recorded long ago.
		}
	}
	if s.reported || !silent && !o.repliedBeforeAnyHook() {
		return false
	}
	// Hooks that cannot write the journal look silent too, but they still guard.
	run, err := o.currentRun()
	s.reported = err == nil && run.Journal().Writable() == nil && !o.log.HasMissedEvents()
	return s.reported
}

// wasRecorded returns true in doubt.
func (o *observer) wasRecorded(command string) (found bool) {
	err := o.feed.run.Journal().ReadID(command, func(protocol.Event) { found = true })
	return found || err != nil
}

// repliedBeforeAnyHook relies on every agent running a hook of ours before its first request.
func (o *observer) repliedBeforeAnyHook() bool {
	finder, canFind := o.launcher.(agent.ReplyFinder)
	if !canFind || !o.silence.lastHook.IsZero() || !o.hasAgent() {
		return false
	}
	process := o.silence.process
	process.PIDs = o.Processes.Family(o.status.get().pid)
	return slices.ContainsFunc(finder.RepliedSessions(process), func(session string) bool {
		// The session may be another run's, or its first hook may have come since the journal was read.
		_, err := o.feed.run.Store().Latest(func(e store.Entry) bool {
			isHeard := e.Updated.After(process.Started) && (e.Run != o.feed.run || e.HookProcess.PID != 0)
			return e.HasSession(session) && isHeard
		})
		return err != nil
	})
}
