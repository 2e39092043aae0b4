package host

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"reanchor/internal/report"
	"reanchor/internal/store"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/probe"
)

// Warn prints messages of ours on standard error, one on each line.
func Warn(messages ...string) {
	for _, message := range messages {
		fmt.Fprintln(os.Stderr, "reanchor: "+redact.Plain(message))
	}
}

func Warnf(format string, args ...any) { Warn(fmt.Sprintf(format, args...)) }

// noticeable is how long a wait may last before the person is told its reason.
const noticeable = 2 * time.Second

// AnnounceWait tells the person what we are waiting for and until when, unless done is called soon. It must not
// be called while an agent has the screen.
func AnnounceWait(ctx context.Context, what string, limit time.Duration) (done func()) {
	end, bounded := ctx.Deadline()
	if own := time.Now().Add(limit); limit > 0 && (!bounded || own.Before(end)) {
		end, bounded = own, true
	}
	if bounded {
		what += ", until " + end.Format(time.TimeOnly) + " at the latest"
	}
	printed := make(chan struct{})
	timer := time.AfterFunc(noticeable, func() {
		defer close(printed)
		Warnf("waiting for %s", what)
	})
	return func() {
		if !timer.Stop() {
			<-printed
		}
	}
}

// maxUnusedTime is how long a screen may be open without any hook before we suspect that hooks are off.
const maxUnusedTime = 30 * time.Second

// ExitSummary describes the launch for the lines that are printed after its end.
type ExitSummary struct {
	// HookedAgent names the agent, if our hooks are expected to run in it.
	HookedAgent string
	// ExpectsHooks is set if hooks run even when the person types nothing.
	ExpectsHooks bool
	// WithoutHooks says what the agent lacked if the hooks did not run.
	WithoutHooks string
}

// Lines records the outcome of the run, and returns the warnings and its summary.
func (e ExitSummary) Lines(launch store.Launch, status int) (lines []string) {
	run, err := probe.OfLaunch(launch)
	if err != nil {
		return []string{err.Error()}
	}
	s := run.State
	hooksWereDue := e.HookedAgent != "" && (e.ExpectsHooks || time.Since(s.Began) > maxUnusedTime)
	if hooksWereDue && !s.HookSeen && status == 0 {
		const advice = "Check that its settings do not turn hooks off, and that it is up to date"
		lines = append(lines, fmt.Sprintf("our hooks did not run in %s, so %s. %s", e.HookedAgent, e.WithoutHooks, advice))
	}
	return slices.Concat(lines, s.Warnings, report.Judge(run).ExitSummary(time.Now()))
}

// Print tells the person what they must know once the terminal is theirs again, and removes the
// launch's directory.
func (e ExitSummary) Print(launchDir string, status int) {
	if launchDir != "" {
		defer os.RemoveAll(launchDir)
		Warn(e.Lines(store.OpenLaunch(launchDir), status)...)
	}
}
