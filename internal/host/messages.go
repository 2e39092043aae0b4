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

// Warnf prints a message of ours.
func Warnf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "reanchor: "+redact.Plain(fmt.Sprintf(format, args...)))
}

// noticeable is how long a wait may last before the person is told what it is for.
const noticeable = 2 * time.Second

// AnnounceWait tells the person what is awaited and until when, unless done is called soon.
// No agent may have the screen meanwhile.
func AnnounceWait(ctx context.Context, what string, limit time.Duration) (done func()) {
	end, bounded := ctx.Deadline()
	if own := time.Now().Add(limit); limit > 0 && (!bounded || own.Before(end)) {
		end, bounded = own, true
	}
	if bounded {
		what += ", until " + end.Format(time.TimeOnly) + " at the latest"
	}
	said := make(chan struct{})
	timer := time.AfterFunc(noticeable, func() {
		defer close(said)
		Warnf("waiting for %s", what)
	})
	return func() {
		if !timer.Stop() {
			<-said
		}
	}
}

// maxUnusedTime is how long a screen may have been open, with no hook run, and simply not been used.
const maxUnusedTime = 30 * time.Second

// ExitSummary is what a farewell must know of the launch.
type ExitSummary struct {
	// HookedAgent names the agent, if our hooks are expected to run in it.
	HookedAgent string
	// ExpectsHooks is set if they run without the person typing anything.
	ExpectsHooks bool
	// WithoutHooks is what it went without, if they did not.
	WithoutHooks string
}

func (p ExitSummary) Lines(launch store.Launch, status int) (lines []string) {
	subject, err := probe.OfLaunch(launch)
	if err != nil {
		return []string{err.Error()}
	}
	s := subject.State
	if p.HookedAgent != "" && !s.HookSeen && (p.ExpectsHooks || time.Since(s.Began) > maxUnusedTime) && status == 0 {
		lines = append(lines, "our hooks did not run in "+p.HookedAgent+", so "+p.WithoutHooks+". Check that its settings do not turn hooks off, and that it is up to date")
	}
	return slices.Concat(lines, s.Warnings, report.FinalOf(subject).ExitSummary(time.Now()))
}

// Print tells the person what they must know once the terminal is theirs again, and removes the
// launch's directory.
func (p ExitSummary) Print(launchDir string, status int) {
	if launchDir == "" {
		return
	}
	defer os.RemoveAll(launchDir)
	for _, line := range p.Lines(store.OpenLaunch(launchDir), status) {
		Warnf("%s", line)
	}
}
