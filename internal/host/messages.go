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

// ExitLines records the outcome of the run, and returns the warnings and its summary.
func ExitLines(launch store.Launch) []string {
	run, err := probe.OfLaunch(launch)
	if err != nil {
		return []string{err.Error()}
	}
	s, warnings := run.State, slices.Clone(run.State.Warnings)
	if s.Headless || s.Agent == "" { // It was printed at once, and no screen has covered it.
		warnings = slices.DeleteFunc(warnings, func(warning string) bool { return warning == s.Supervision.HooksOff })
	}
	return slices.Concat(warnings, report.Judge(run).ExitSummary(time.Now()))
}

// PrintExit tells the person what they must know once the terminal is theirs again, and removes the
// launch's directory.
func PrintExit(launchDir string) {
	if launchDir != "" {
		launch := store.OpenLaunch(launchDir)
		defer launch.Remove()
		Warn(ExitLines(launch)...)
	}
}
